"""An evaluation as data: a JSON object a classifier, and a CSV row a trial."""

import os
from collections.abc import Iterator
from typing import Any

from speakerid._support.cells import csv_line
from speakerid.evaluation.results import Evaluation, Figures, Result
from speakerid.output.files import OutputFile

SCORE_COLUMNS = ("classifier", "condition", "enrolled", "file", "target", "score")
SCORES_SIGNATURE = rb"\A" + csv_line(SCORE_COLUMNS).encode()


def as_fields(evaluation: Evaluation, result: Result) -> dict[str, Any]:
    """The clean condition's figures at the top, the others' under "conditions"."""
    clean = result.clean
    return {
        "classifier": result.classifier,
        **_figures(clean),
        "enroll_seconds": round(result.enroll_seconds, 5),
        "identify_seconds": round(result.identify_seconds, 5),
        "conditions": [{"condition": each.condition, **_figures(each)} for each in result.conditions[1:]],
        **{key: getattr(evaluation, key) for key in ("split", "folds", "seed", "enrolled", "tests")},
        "stranger_speakers": evaluation.strangers,
        **{key: getattr(evaluation, key) for key in ("untested", "identical", "bad_files", "warnings")},
        "speakers": [vars(each) for each in clean.speakers],
        "confusion": [{"speaker": true, "taken_for": said, "count": n} for (true, said), n in clean.confusion.items()],
    }


def _figures(figures: Figures) -> dict[str, Any]:
    keys = "accuracy", "accuracy_interval", "top5", "top5_interval", "eer", "min_dcf", "cllr", "no_speech"
    rates = {key: getattr(figures.open_set, key, None) for key in ("named", "misnamed", "strangers")}
    return {key: getattr(figures, key) for key in keys} | rates


def write_scores(evaluation: Evaluation, path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Every trial as CSV. The score is a log-likelihood ratio, and empty where no speech was found.

    `force` replaces a file that does not hold earlier scores.
    """
    with OutputFile(path, SCORES_SIGNATURE, force=force).open() as file:
        file.writelines(f"{csv_line(row)}\n".encode() for row in _score_rows(evaluation))


def _score_rows(evaluation: Evaluation) -> Iterator[tuple[str | float | None, ...]]:
    yield SCORE_COLUMNS
    for result in evaluation.results:
        for figures in result.conditions:
            for enrolled, test, target, score in figures.scores:
                shown = score if score > float("-inf") else None
                yield result.classifier, figures.condition, enrolled, test, int(target), shown
