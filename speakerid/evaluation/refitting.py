"""Fitting a calibration to a user's scored recordings, and measuring it on those it was not fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.decision.calibration import Calibration
from speakerid.decision.evidence import gather
from speakerid.decision.fitting import STORE_SIZES, STRANGER, Case, draw_cases, fit_calibration
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.evaluation.results import OpenSet, open_set_rates

STRENGTH_RECORDINGS = 2.0
"""How hard the fit is held to its start, as `fit_calibration` counts cases but in recordings."""
MOST_FOLDS = 5
MOST_SCORES = 1_000_000
"""In all the cases of a fit. So few weights need no more, and a larger corpus is sampled."""
EVENNESS = 0.2
EVENED_CASES = 200
OTHER_SECONDS = (0.5, 1.5, 10.0)
GROWN_SIZE = 32


class Probe(NamedTuple):
    speaker: str
    case: Case


def count_known(probes: Sequence[Probe]) -> int:
    return sum(probe.case.truth != STRANGER for probe in probes)


def sampled(probes: Sequence[Probe], size: int) -> list[Probe]:
    """An even sample, of the enrolled and of strangers apart, that stays near `MOST_SCORES`."""
    most = max(MOST_SCORES // (2 * sum(_sizes(probes[0].case, size))), 100)
    sides = [[probe for probe in probes if (probe.case.truth == STRANGER) == side] for side in (False, True)]
    return [probe for side in sides for probe in side[:: len(side) // most + 1]]


def refit(probes: Sequence[Probe], size: int, start: Calibration) -> Calibration:
    """For a store of `size` speakers."""
    random = np.random.default_rng(0)
    cases = [case for probe in probes for case in draw_cases(probe.case, _sizes(probe.case, size), random)]
    fitted = fit_calibration(cases, start=start, strength=STRENGTH_RECORDINGS * len(cases) / len(probes))
    return _evened(fitted, start, [cases[index] for index in random.permutation(len(cases))[:EVENED_CASES]])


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
        for case in draw_cases(probe.case, [size], random):
            if (count := len(case.scores)) not in judges:
                judges[count] = Judge([str(number) for number in range(count)], Policy(), top=1)
            said = judges[count].answer("", gather([(case.scores, case.speech_seconds)], calibration)).speaker
            answers.append((None if case.truth == STRANGER else str(case.truth), said))
    rates = open_set_rates(answers)
    assert rates is not None  # Callers give enrolled speakers' recordings, and someone to keep out.
    return rates


def _sizes(case: Case, size: int) -> list[int]:
    """The stores to draw: the present one's size and, as a store grows and shrinks, the usual ones."""
    return sorted({min(each, len(case.scores)) for each in (*STORE_SIZES, size)})


def _evened(fitted: Calibration, start: Calibration, cases: Sequence[Case]) -> Calibration:
    """Nearly the same correction on these cases, carried evenly to other lengths of speech and to larger stores.

    Recordings of 2.5 to 3 s say nothing about 1 s or 10 s, and the bare fit would extrapolate their chance trend.
    This is least squares, with a penalty on how much the correction changes when only the length or the size does.
    """
    count, largest = len(start.weights), max(len(case.scores) for case in cases)
    seen, changes = [], []
    for case in cases:
        scores, seconds = np.sort(case.scores)[::-1], case.speech_seconds
        variants = [(scores, other) for other in OTHER_SECONDS]
        if 1 < len(scores) == largest < GROWN_SIZE:
            variants.append((np.append(scores[0], np.resize(scores[1:], GROWN_SIZE - 1)), seconds))
        seen.append(_effects(scores, seconds, count))
        changes += [_effects(*variant, count) - seen[-1] for variant in variants]
    fit, penalty = (np.transpose(rows) @ np.array(rows) / len(rows) for rows in (seen, changes))
    correction = np.subtract(fitted.weights, start.weights)
    evened = np.linalg.solve(fit + EVENNESS * penalty + 1e-6 * np.eye(count), fit @ correction)
    return Calibration(tuple(float(f"{weight:.6g}") for weight in evened + start.weights), start.threshold)


def _effects(scores: Floats, seconds: float, count: int) -> Floats:
    """[count], what each weight adds to the first score's ratio, which is linear in them."""
    return np.array([Calibration(tuple(unit)).ratios(scores, seconds)[0] for unit in np.eye(count).tolist()])
