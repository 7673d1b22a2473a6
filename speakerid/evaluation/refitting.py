"""Fitting a calibration to a user's scored recordings, and measuring it on those it was not fitted to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from speakerid.decision.calibration import Calibration
from speakerid.decision.evidence import gather
from speakerid.decision.fitting import STRANGER, Case, adjust_calibration
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.evaluation.results import OpenSet, open_set_rates

MOST_FOLDS = 5
MOST_SCORES = 1_000_000
"""In all the cases of a fit. Two weights need no more, and a larger corpus is sampled."""


class Probe(NamedTuple):
    speaker: str
    case: Case


def count_known(probes: Sequence[Probe]) -> int:
    return sum(probe.case.truth != STRANGER for probe in probes)


def sampled(probes: Sequence[Probe], size: int) -> list[Probe]:
    """An even sample, of the enrolled and of strangers apart, that stays near `MOST_SCORES`."""
    most = max(MOST_SCORES // (2 * size), 100)
    sides = [[probe for probe in probes if (probe.case.truth == STRANGER) == side] for side in (False, True)]
    return [probe for side in sides for probe in side[:: len(side) // most + 1]]


def refit(probes: Sequence[Probe], size: int, start: Calibration) -> Calibration:
    """For a store of `size` speakers."""
    random = np.random.default_rng(0)
    return adjust_calibration(start, [case for probe in probes for case in _with_and_without(probe.case, size, random)])


def cross_validated(probes: Sequence[Probe], size: int, start: Calibration) -> OpenSet:
    """Folds hold whole speakers or, with too few of those to leave any out, recordings."""
    by_speaker = len({probe.speaker for probe in probes if probe.case.truth != STRANGER}) >= MOST_FOLDS
    numbers: dict[str, int] = {}
    folds = [
        (numbers.setdefault(probe.speaker, len(numbers)) if by_speaker else index) % MOST_FOLDS
        for index, probe in enumerate(probes)
    ]
    fits = {
        held: refit([probe for probe, fold in zip(probes, folds, strict=True) if fold != held], size, start)
        for held in set(folds)
    }
    return error_rates(probes, size, [fits[fold] for fold in folds])


def error_rates(probes: Sequence[Probe], size: int, calibrations: Sequence[Calibration]) -> OpenSet:
    """In a store of `size`, each recording judged with its speaker enrolled and again with them left out."""
    random, judges, answers = np.random.default_rng(1), {}, []
    for probe, calibration in zip(probes, calibrations, strict=True):
        for case in _with_and_without(probe.case, size, random):
            if (count := len(case.scores.raw)) not in judges:
                judges[count] = Judge([str(number) for number in range(count)], Policy(), top=1)
            said = judges[count].answer("", gather([case.scores], calibration)).speaker
            answers.append((None if case.truth == STRANGER else str(case.truth), said))
    rates = open_set_rates(answers)
    assert rates is not None  # Callers give enrolled speakers' recordings, and someone to keep out.
    return rates


def _with_and_without(case: Case, size: int, random: np.random.Generator) -> Iterator[Case]:
    """A store of up to `size` that has the probe's speaker, if they are enrolled, and one that has only others."""
    columns = case.drawn(size + 1, random)
    if case.truth != STRANGER:
        yield Case(case.scores.among(columns[:size]), 0)
        columns = columns[1:]
    if len(columns):
        yield Case(case.scores.among(columns[:size]), STRANGER)
