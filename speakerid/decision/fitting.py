"""Fitting a calibration to labelled scores, by drawing stores of many sizes from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.decision.calibration import SLOPE_TERMS, TERMS, Calibration, terms

STORE_SIZES = (1, 2, 3, 5, 8, 12, 16, 24, 32, 64)
STRANGER = -1


@dataclass(frozen=True, eq=False)
class Case:
    """One recording scored against one store."""

    scores: Floats
    speech_seconds: float
    truth: int
    """Which of the scores is the speaker's own, or `STRANGER`."""


def draw_cases(
    whole: Case, sizes: Iterable[int], random: np.random.Generator, *, among: Ints | None = None
) -> Iterator[Case]:
    """For each size, a store of others (taken from `among`, if given) without the speaker, and one with them."""
    others = np.setdiff1d(np.arange(len(whole.scores)) if among is None else among, whole.truth)
    for size in sizes:
        scores = whole.scores[random.permutation(others)[:size]]
        if len(scores):
            yield Case(scores, whole.speech_seconds, STRANGER)
        if whole.truth != STRANGER:
            yield Case(np.append(whole.scores[whole.truth], scores[: size - 1]), whole.speech_seconds, 0)


def fit_calibration(cases: Sequence[Case], *, start: Calibration | None = None, strength: float = 1e-3) -> Calibration:
    """The weights under which the right answers are likeliest, with strangers and the enrolled weighing the same.

    The ratios are held near those of `start` as by `strength` cases, so that a few recordings cannot overturn it.
    """
    design, logs, right, firsts = _hypotheses(cases)
    sizes = np.diff(firsts, append=len(design))
    strangers = np.array([case.truth == STRANGER for case in cases])
    shares = np.where(strangers, 0.5 / max(strangers.sum(), 1), 0.5 / max((~strangers).sum(), 1))
    anchor = np.array(start.weights if start else np.zeros(TERMS), dtype=float)
    pull = design.T @ design / len(design) * (strength / len(cases)) + 1e-9 * np.eye(TERMS)

    def assess(weights: Floats) -> tuple[float, Floats]:
        joint = design @ weights + logs
        joint -= np.repeat(np.logaddexp.reduceat(joint, firsts), sizes)
        return float((weights - anchor) @ pull @ (weights - anchor) / 2 - shares @ joint[right]), np.exp(joint)

    weights = anchor
    loss, posteriors = assess(weights)
    for _ in range(100):  # Newton's method; the loss is convex.
        expected = np.add.reduceat(design * posteriors[:, None], firsts)
        gradient = shares @ (expected - design[right]) + pull @ (weights - anchor)
        curvature = (design.T * (posteriors * np.repeat(shares, sizes))) @ design - (expected.T * shares) @ expected
        step = np.linalg.solve(curvature + pull, gradient)
        while (trial := assess(weights - step))[0] > loss + 1e-12:
            step /= 2
        weights, gain, (loss, posteriors) = weights - step, loss - trial[0], trial
        if gain < 1e-9:
            break
    return Calibration(tuple(float(f"{weight:.6g}") for weight in weights))


def _hypotheses(cases: Sequence[Case]) -> tuple[Floats, Floats, Ints, Ints]:
    """A row of terms and a log prior for each speaker and for the stranger of each case; the true and first rows."""
    sizes = np.array([len(case.scores) + 1 for case in cases])
    firsts = sizes.cumsum() - sizes
    design, logs = np.zeros((sizes.sum(), TERMS)), np.zeros(sizes.sum())
    for case, first in zip(cases, firsts, strict=True):
        rows = slice(first, first + len(case.scores))
        design[rows] = terms(case.scores, case.speech_seconds)
        design[rows, :SLOPE_TERMS] *= case.scores[:, None]
        logs[rows] = -np.log(len(case.scores))
    return design, logs, firsts + np.array([case.truth for case in cases]) % sizes, firsts
