"""Fitting a calibration to scores whose speakers are known."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from speakerid._support.arrays import Floats, Ints
from speakerid.decision.calibration import (
    LEVEL_TERMS,
    PROBE_SECONDS,
    TERMS,
    THRESHOLD_NATS,
    Calibration,
    shared_terms,
    size_nats,
)
from speakerid.decision.scores import Scores

STRANGER = -1
STRANGERS_PASSING = 0.074
"""The share of simulated strangers whose best score is to pass the level. Close rivals keep some of those unnamed."""
LENIENCE = {"degradation": 0.82, "brevity": 0.66, "one_narrowband": 0.3, "both_narrowband": -0.6, "any_rivals": 0.5}
"""How the logarithm of that share moves with a term. More may pass where the speech is poor or short, as many of the
enrolled then lie near the level. Fewer may where a shared channel is hard to see: between calls, or with no rivals."""
LEAST_NAMED, MOST_OFFSET_NATS = 0.56, 2.5
"""A weak method would name hardly anyone. It gets the offset that names this share of the enrolled, within a limit."""
FRAME_TERMS = ("rivals", "spread", "shared_blur")
"""Signs of a shared channel. Embeddings have `crowding`, which is steadier and spares those with a close neighbour."""
FRAME_BREVITY_GAIN = 1.4
"""Where frames are compared, real readers' impostors rise more with the enrolled speech than simulated ones do."""
SHARPNESS = 6.0
"""Of the smooth maximum, for scores in standard deviations."""
LEVEL_PENALTY = 2e-5
"""On the squared weights, so that a term which the cases hardly vary stays near 0."""
HOLDING_CASES = 8.0
"""An adjustment is held to its start as by this many cases, so that a few recordings cannot overturn it."""


class Case(NamedTuple):
    """One probe against one store."""

    scores: Scores
    truth: int
    """Which of the scores is the speaker's own, or `STRANGER`."""

    def drawn(self, size: int, random: np.random.Generator, *, among: Ints | None = None) -> Ints:
        """The columns of a random store of up to `size`: the speaker's own first, if there is one, then others."""
        others = np.arange(len(self.scores.raw)) if among is None else among
        others = random.permutation(others[others != self.truth])
        return (others if self.truth == STRANGER else np.append(self.truth, others))[:size]


def fit_calibration(cases: Sequence[Case], *, like: Calibration | None = None) -> Calibration:
    """From as many cases of strangers as of enrolled speakers, in each condition and size of store.

    Cases that lack some of those sizes can only raise or lower the level of a calibration that they are `like`.
    """
    if like is None:
        level = Calibration.of(**dict(zip(LEVEL_TERMS, _fit_level(cases).round(5), strict=True)))
    else:
        level = Calibration.of(**{name: like.weights[TERMS.index(name)] for name in LEVEL_TERMS})
        best = [level.margins(case.scores).max() for case in cases if case.truth == STRANGER]
        level = level.plus(constant=round(np.quantile(best, 1 - STRANGERS_PASSING), 5))
    slope, growth = minimize(_cross_entropy(cases, level, lambda free: (np.exp(free[0]), free[1], 0)), [0, 0]).x
    fitted = level.plus(slope=round(math.exp(slope), 5), slope_growth=round(growth, 5))
    fitted = fitted.plus(offset=round(_naming_offset(fitted, cases), 5))
    if not (pairs := [case for case in cases if len(case.scores.raw) == 1]):
        return fitted
    slope, _, offset = np.subtract(adjust_calibration(fitted, pairs).weights, fitted.weights)[:3]
    return fitted.plus(pair_slope=slope, pair_offset=offset)


def adjust_calibration(start: Calibration, cases: Sequence[Case]) -> Calibration:
    """`start` with the slope and the offset under which the right answers are likeliest.

    How the level moves with the length of speech and the size of the store stays, as few corpora could show that.
    """
    slope, growth, offset = start.weights[:3]
    loss = _cross_entropy(cases, start, lambda free: (slope * np.exp(free[0]), growth, offset + free[1]))
    scale, shift = minimize(lambda free: loss(free) + HOLDING_CASES / len(cases) * (free @ free) / 8, [0, 0]).x
    return start.plus(slope=round(slope * math.expm1(scale), 5), offset=round(shift, 5))


def _fit_level(cases: Sequence[Case]) -> Floats:
    """The lowest level for enrolled speakers that only `STRANGERS_PASSING` of strangers pass, give or take `LENIENCE`.

    This is quantile regression (Koenker and Bassett, 1978) on each stranger's best score. How high enrolled speakers
    score plays no part, since that depends on how they were recorded far more than a corpus can show.
    """
    strangers = [case.scores for case in cases if case.truth == STRANGER]
    enrolled = np.array([_level_terms(case.scores)[case.truth] for case in cases if case.truth != STRANGER])
    own = np.average(enrolled, axis=0, weights=np.exp(enrolled @ [LENIENCE.get(term, 0) for term in LEVEL_TERMS]))
    design, raw = np.concatenate(list(map(_level_terms, strangers))), np.concatenate([each.raw for each in strangers])
    sizes = np.array([len(each.raw) for each in strangers])
    unused = np.isin(LEVEL_TERMS, FRAME_TERMS) & any(each.crowding for each in strangers)
    design[:, unused] = own[unused] = 0
    # In whitened coordinates the optimiser needs a few dozen steps.
    basis = np.linalg.inv(np.linalg.cholesky(design.T @ design / len(design) + 1e-3 * np.eye(len(own)))).T

    def loss(free: Floats) -> tuple[float, Floats]:
        weights = basis @ free
        excess = SHARPNESS * (raw - design @ weights)
        totals = _log_totals(excess, sizes)
        passing = np.exp(excess - totals.repeat(sizes)) @ design / len(sizes)
        value = totals.mean() / SHARPNESS + STRANGERS_PASSING * own @ weights + LEVEL_PENALTY * weights @ weights
        return value, (STRANGERS_PASSING * own - passing + 2 * LEVEL_PENALTY * weights) @ basis

    weights = basis @ minimize(loss, np.zeros(len(own)), jac=True, method="BFGS").x
    if not unused.any():  # The constant keeps the level of a speaker with enough speech, whose brevity is about 1.
        weights[[0, -1]] += np.array([-1, 1]) * (FRAME_BREVITY_GAIN - 1) * weights[-1]
    return weights


def _naming_offset(calibration: Calibration, cases: Sequence[Case]) -> float:
    needed = []
    for scores, truth in (case for case in cases if case.truth != STRANGER):
        odds = np.exp(np.minimum(calibration.ratios(scores), 100)) / len(scores.raw)
        lead = odds[truth] / math.exp(THRESHOLD_NATS) - (odds.sum() - odds[truth])
        needed.append(-math.log(lead) if lead > 0 else MOST_OFFSET_NATS)
    return float(np.clip(np.quantile(needed, LEAST_NAMED), 0, MOST_OFFSET_NATS))


def _level_terms(scores: Scores) -> Floats:
    """[speakers, terms]"""
    return np.column_stack([np.tile(shared_terms(scores), (len(scores.raw), 1)), scores.quality[-1]])


def _cross_entropy(
    cases: Sequence[Case], level: Calibration, weights_of: Callable[[Floats], tuple[float, float, float]]
) -> Callable[[Floats], float]:
    """The loss of the right answers, strangers and the enrolled weighing the same.

    It is a function of free numbers, from which `weights_of` gives the slope, its growth and the offset.
    """
    margins = np.concatenate([level.margins(case.scores) for case in cases])
    sizes, truths = np.array([(len(case.scores.raw), case.truth) for case in cases]).T
    seconds = np.minimum([case.scores.speech_seconds for case in cases], PROBE_SECONDS[1])
    priors = np.array([THRESHOLD_NATS + size_nats(size) - math.log(size) for size in sizes])
    known = truths != STRANGER
    right = (sizes.cumsum() - sizes + truths)[known]
    shares = np.where(known, 0.5 / max(known.sum(), 1), 0.5 / max((~known).sum(), 1))

    def loss(free: Floats) -> float:
        slope, growth, offset = weights_of(free)
        odds = (slope * seconds**growth).repeat(sizes) * margins + (priors + offset).repeat(sizes)
        return float(shares @ _log_totals(odds, sizes) - shares[known] @ odds[right])

    return loss


def _log_totals(logs: Floats, sizes: Ints) -> Floats:
    """[cases]: the logarithm of 1 plus the exponentials of each case's run of `logs`."""
    return np.logaddexp(0, np.logaddexp.reduceat(logs, sizes.cumsum() - sizes))
