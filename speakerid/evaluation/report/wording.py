"""An evaluation in sentences and tables of plain text, the same for the terminal and the report."""

from collections.abc import Sequence
from typing import NamedTuple

from speakerid._support.names import first_few
from speakerid.evaluation.results import Evaluation, Figures, Result

LISTED = 8
SPLITS = {
    "test corpus": "one corpus enrolls and another tests",
    "corpus's own": "the corpus's own training and test parts",
    "by group": "by group (chapter, video or sitting)",
    "by file": "by file",
    "trial list": "a trial list, each enrollment judged alone",
}


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """How many columns, from the left, are not numbers."""

    def parted_at(self, heading: str | None) -> list["Table"]:
        """The columns before a heading and those from it on, each with the columns of text."""
        if heading is None:
            return [self]
        place, text = self.headings.index(heading), self.text_columns
        lines = [self.headings, *self.rows]
        parts = [line[:place] for line in lines], [[*line[:text], *line[place:]] for line in lines]
        return [Table(part[0], part[1:], text) for part in parts]


def share(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.1%}"


def verdict(evaluation: Evaluation) -> str:
    best = evaluation.best
    figures = best.clean
    subject = best.classifier + (
        f", the best of {len(evaluation.results)} here," if len(evaluation.results) > 1 else ""
    )
    if figures.accuracy_interval is None:
        tests = "trials" if evaluation.split == "trial list" else "test recordings"
        return f"{subject} has an equal error rate of {share(figures.eer)} on {evaluation.tests:,} {tests}."
    low, high = figures.accuracy_interval
    return (
        f"{subject} picks the right one of {evaluation.enrolled:,} speakers for {share(figures.accuracy)} "
        f"of {evaluation.tests - _stranger_tests(figures):,} test recordings (95% interval: {low:.0%} to {high:.0%})."
    )


def _stranger_tests(figures: Figures) -> int:
    return len(figures.scores.files) - sum(figures.confusion.values())


def method(evaluation: Evaluation) -> list[str]:
    """How the figures came about."""
    folds = f", {evaluation.folds} fold{'s' * (evaluation.folds > 1)}, seed {evaluation.seed}"
    lines = [f"Split: {SPLITS[evaluation.split]}{folds if evaluation.split.startswith('by') else ''}."]
    if evaluation.best.clean.open_set and evaluation.strangers:
        lines.append(f"Strangers: the test speakers who are not enrolled ({first_few(evaluation.strangers, LISTED)}).")
    elif evaluation.best.clean.open_set:
        lines.append("Strangers: each half of the speakers in turn, with the other half enrolled.")
    return lines


def cautions(evaluation: Evaluation) -> list[str]:
    """What was left out, and what makes the figures look better than they are."""
    lines = [f"Warning: {warning}." for warning in evaluation.warnings]
    for reason in dict.fromkeys(evaluation.untested.values()):
        names = (name for name, why in evaluation.untested.items() if why == reason)
        lines.append(f"Not tested ({reason}): {first_few(names, LISTED)}.")
    if evaluation.identical:
        lines.append(f"Left out, as the same audio is enrolled: {first_few(evaluation.identical, 3)}.")
    if silent := evaluation.best.clean.no_speech:
        lines.append(f"No speech was found in {silent:,} of the tests, which count as rejected or wrong.")
    return lines


def comparison(evaluation: Evaluation) -> Table:
    """A row for each classifier in each condition. Columns with nothing in them are dropped."""
    rows = [_cells(result, figures) for result in evaluation.results for figures in result.conditions]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return Table(headings, [[row[heading] for heading in headings] for row in rows], 1 + ("Condition" in headings))


def _cells(result: Result, figures: Figures) -> dict[str, str]:
    rates, interval, timed = figures.open_set, figures.accuracy_interval, figures is result.clean
    return {
        "Classifier": result.classifier,
        "Condition": figures.condition if len(result.conditions) > 1 else "",
        "Accuracy": share(figures.accuracy),
        "95% interval": f"{interval[0] * 100:.0f}-{interval[1]:.0%}" if interval else "",
        "Top 5": share(figures.top5),
        "EER": share(figures.eer),
        "minDCF": f"{figures.min_dcf:.2f}",
        "Cllr": f"{figures.cllr:.2f}",
        "Named": share(rates.named if rates else None),
        "Misnamed": share(rates.misnamed if rates else None),
        "Strangers in": share(rates.strangers if rates else None),
        "Enroll": _duration(result.enroll_seconds) if timed else "",
        "Identify": _duration(result.identify_seconds) if timed else "",
    }


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"


def speaker_table(figures: Figures) -> Table:
    """The tested speakers, hardest first."""
    tested = sorted((each for each in figures.speakers if each.tests), key=lambda each: each.recall or 0)
    rows = [(each.speaker, str(each.tests), share(each.recall), share(each.precision)) for each in tested]
    return Table(("Speaker", "Tests", "Recall", "Precision"), rows)
