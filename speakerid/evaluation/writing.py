"""An evaluation as data: a JSON object a classifier, and a CSV row a trial."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from speakerid.corpus.cells import as_text
from speakerid.errors import SettingError
from speakerid.evaluation.results import Evaluation, Figures, Result

SCORE_COLUMNS = ("classifier", "condition", "enrolled", "file", "target", "score")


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


def write_scores(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Every trial as CSV. The score is a log-likelihood ratio, and empty where no speech was heard."""
    text = cache(as_text)
    with created(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(SCORE_COLUMNS)
        for result in evaluation.results:
            for figures in result.conditions:
                start = text(result.classifier), figures.condition
                writer.writerows(
                    (*start, text(enrolled), text(test), int(target), score if score > float("-inf") else "")
                    for enrolled, test, target, score in figures.scores
                )


def check_output(path: str | os.PathLike[str]) -> None:
    """Refuse, before any long work, a path that could not be written."""
    target = Path(path)
    if (
        target.is_dir()
        or not target.parent.is_dir()
        or not os.access(target if target.exists() else target.parent, os.W_OK)
    ):
        raise SettingError(f"{os.fspath(path)}: cannot be written; name a file in a folder that you can write to")


@contextmanager
def created(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    try:
        with Path(path).open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
    except OSError as error:
        raise SettingError(f"{os.fspath(path)}: cannot be written ({error.strerror}); choose another path") from error
