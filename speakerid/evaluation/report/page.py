"""An evaluation as one HTML page that needs no network, script or other file."""

from __future__ import annotations

import base64
import html
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from speakerid._support.names import printable
from speakerid.evaluation.report import wording
from speakerid.evaluation.results import Evaluation
from speakerid.evaluation.scores import ScoreTable
from speakerid.output.files import OutputFile

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LISTED_MISTAKES = 20
CLOSE_UP_SPEAKERS = 15
REPORT_SIGNATURE = rb"\A<!doctype html>.*<title>speakerid evaluation</title>"
HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>speakerid evaluation</title>
<style>
body { font: 16px/1.45 system-ui, sans-serif; color: #1c2430; background: white; max-width: 68rem; margin: 0 auto;
  padding: 1rem 1rem 3rem; overflow-wrap: anywhere }
h1 { font-size: clamp(1.2rem, 3vw, 1.6rem); line-height: 1.25; margin: .6rem 0 }
h2 { font-size: 1.1rem; margin: 1.6rem 0 .2rem }
p { margin: .2rem 0; color: #4a5565; font-size: .9rem }
.caution { color: #1c2430; background: #fff4e0; border-left: 3px solid #e69f00; padding: .3rem .6rem }
.scroll { overflow-x: auto; margin: .8rem 0 }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .5rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #e2e6ec }
th { border-bottom: 2px solid #1c2430; white-space: normal; overflow-wrap: normal; vertical-align: bottom }
.files td:first-child { white-space: normal; min-width: 9rem }
.text { text-align: left; unicode-bidi: plaintext }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); gap: 0 2.5rem }
img { display: block; width: 100%; max-width: 34rem; margin-top: .4rem }
summary { cursor: pointer; margin-top: .6rem; font-size: .9rem }
dt { font-weight: 600; margin-top: .4rem } dd { margin: 0 } dl { font-size: .9rem }
</style>
"""
MEANINGS = {
    "Accuracy": "How often the first candidate is the speaker, with everyone enrolled.",
    "95% interval": "Where the accuracy on other such speakers and recordings is likely to lie.",
    "Top 5": "How often the speaker is among the first five candidates.",
    "EER": "Equal error rate: the share of errors at the threshold that misses as often as it raises a false alarm.",
    "minDCF": "The least cost of errors if one claim in a hundred is true. 0 is perfect; 1 is as bad as refusing all.",
    "Cllr": "How well the scores serve as evidence, in bits. 0 is perfect; from 1 up they are useless or misleading.",
    "Named": "Enrolled speakers' recordings that got the right name, when unknown is an answer too.",
    "Misnamed": "Enrolled speakers' recordings that got another's name.",
    "Strangers in": "Recordings of people who are not enrolled that got a name.",
    "Enroll": "Processor time for one speaker.",
    "Identify": "Processor time for the median test recording.",
}


def write_report(evaluation: Evaluation, path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write what `evaluate` returned as an HTML page, with its tables, pictures and worst mistakes.

    Raises SettingError if `path` cannot be written, or holds something other than an earlier report. `force` replaces
    such a file, unless it is a store or a recording.
    """
    output = OutputFile(path, REPORT_SIGNATURE, force=force)
    output.write((HEAD + "\n".join(_body(evaluation)) + "\n</html>\n").encode())


def _body(evaluation: Evaluation) -> Iterator[str]:
    best, table = evaluation.best, wording.comparison(evaluation)
    yield f"<h1>{_text(wording.verdict(evaluation))}</h1>"
    yield f"<p>{_text(' '.join(wording.method(evaluation)))}</p>"
    unread = [f"Left out {fault}" for fault in evaluation.bad_files[: wording.LISTED]]
    if len(evaluation.bad_files) > len(unread):
        unread.append(f"Left out {len(evaluation.bad_files) - len(unread):,} more files that could not be read.")
    yield from (f'<p class="caution">{_text(line)}</p>' for line in wording.cautions(evaluation) + unread)
    yield _table(table)
    terms = "".join(f"<dt>{each}</dt><dd>{_text(MEANINGS[each])}</dd>" for each in table.headings if each in MEANINGS)
    yield f"<details><summary>What the columns mean</summary><dl>{terms}</dl></details>"
    yield '<div class="pictures">'
    yield from (_picture(title, caption, figure) for title, caption, figure in _pictures(evaluation) if figure)
    yield f"</div><h2>The worst mistakes of {_text(best.classifier)}</h2>"
    rows = [
        (each.file, each.truth, each.taken_for, f"{each.score:.1f}" if each.score > float("-inf") else "no speech")
        for each in best.clean.scores.mistakes(LISTED_MISTAKES)
    ]
    if rows:
        yield "<p>The surest first. Listen to them: a sure mistake is often a wrong label.</p>"
        yield f'<div class="files">{_table(wording.Table(("File", "Speaker", "Taken for", "Score"), rows, 3))}</div>'
    else:
        yield "<p>None.</p>"
    if best.clean.speakers:
        yield "<h2>Each speaker</h2>"
        yield "<p>Recall: their recordings with them first. Precision: how often that answer is right.</p>"
        speakers = wording.speaker_table(best.clean)
        state = " open" if len(speakers.rows) <= LISTED_MISTAKES else ""
        yield f"<details{state}><summary>Hardest first</summary>{_table(speakers)}</details>"


def _pictures(evaluation: Evaluation) -> Iterator[tuple[str, str, Figure | None]]:
    from speakerid.evaluation.report import plots

    results, name, figures = evaluation.results, evaluation.best.classifier, evaluation.best.clean
    table = figures.scores if isinstance(figures.scores, ScoreTable) and figures.speakers else None
    if table:
        caption = f"First candidates of {name}: right in blue, wrong in orange, stronger for more of a speaker's tests."
        yield "Confusion matrix", caption, plots.confusion_matrix(table, list(range(len(table.names))))
        if len(table.names) > plots.NAMED_SPEAKERS and (confused := plots.most_confused(table, CLOSE_UP_SPEAKERS)):
            yield (
                "The most confused",
                "The same, for the pairs most often mixed up.",
                plots.confusion_matrix(table, confused),
            )
        caption = f"PCA of each test recording's scores from {name}. Voices that lie close are easily confused."
        yield "Map of the speakers", caption, plots.speaker_map(table)
    caption = "What each threshold costs. Lower left is better; the dot is the equal error rate."
    yield "Detection error tradeoff", caption, plots.det_curves(results)
    if table:
        yield "Rank of the right speaker", "What listing more candidates gains.", plots.rank_curves(results)
    caption = f"The less they overlap, the better {name} does. The threshold is for a candidate with no close rival."
    yield "Score distributions", caption, plots.score_distributions(figures, evaluation.best.threshold_score)
    if len(results[0].conditions) > 1:
        caption = "Only the test recordings are degraded. Fewer decibels mean louder noise."
        yield "In noise and on the phone", caption, plots.degradation(results)
    for result in results:
        if result.curve:
            caption = "On the enrollment speech. A curve that ends flat has converged."
            yield f"Learning curve of {result.classifier}", caption, plots.learning_curve(result)


def _picture(title: str, caption: str, figure: Figure) -> str:
    from speakerid.output.pictures import render

    source = "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()
    return f'<section><h2>{_text(title)}</h2><p>{_text(caption)}</p><img alt="{_text(title)}" src="{source}"></section>'


def _table(table: wording.Table) -> str:
    kinds = [' class="text"' * (column < table.text_columns) for column in range(len(table.headings))]
    lines = (
        "".join(f"<{tag}{kind}>{_text(cell)}</{tag}>" for kind, cell in zip(kinds, row, strict=True))
        for tag, rows in (("th", [table.headings]), ("td", table.rows))
        for row in rows
    )
    return '<div class="scroll"><table>\n' + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table></div>"


def _text(text: str) -> str:
    return html.escape(printable(text))
