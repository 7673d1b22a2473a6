"""Error measures, as pure functions of scores. A higher score says "target"; minus infinity is "no speech"."""

import math

import numpy as np

from speakerid._support.arrays import Bools, Floats, Ints
from speakerid.errors import SettingError

TARGET_PRIOR = 0.01
NORMAL_95 = 1.959964


def error_tradeoff(targets: Floats, nontargets: Floats) -> tuple[Floats, Floats]:
    """The miss and false-alarm rates at every distinct threshold, from accepting everything to accepting nothing."""
    _check(targets, nontargets)
    thresholds = np.unique(np.concatenate([targets, nontargets]))
    misses = np.sort(targets).searchsorted(thresholds) / len(targets)
    false_alarms = 1 - np.sort(nontargets).searchsorted(thresholds) / len(nontargets)
    return np.append(misses, 1), np.append(false_alarms, 0)


def equal_error_rate(targets: Floats, nontargets: Floats) -> float:
    """The mean of the two rates, at the threshold where they are closest."""
    misses, false_alarms = error_tradeoff(targets, nontargets)
    closest = np.abs(misses - false_alarms).argmin()
    return float(misses[closest] + false_alarms[closest]) / 2


def min_detection_cost(targets: Floats, nontargets: Floats) -> float:
    """The lowest cost over all thresholds, with unit costs, over that of the better trivial system."""
    misses, false_alarms = error_tradeoff(targets, nontargets)
    costs = TARGET_PRIOR * misses + (1 - TARGET_PRIOR) * false_alarms
    return float(costs.min()) / min(TARGET_PRIOR, 1 - TARGET_PRIOR)


def cllr(targets: Floats, nontargets: Floats) -> float:
    """The cost of natural log-likelihood ratios, in bits. "No speech" is no evidence: a ratio of 0, at one bit."""
    _check(targets, nontargets)
    costs = (np.logaddexp(0, np.where(np.isfinite(side), side, 0)).mean(dtype=float) for side in (-targets, nontargets))
    return float(sum(costs)) / (2 * math.log(2))


def share_interval(right: Bools, speakers: Ints) -> tuple[float, float]:
    """The 95% Wilson interval of a share, widened by as much as errors gather in some speakers.

    One speaker's recordings are not independent, so the count is divided by the design effect (Kish, 1965).
    """
    if not len(right):
        raise SettingError("a share of no recordings has no meaning; give at least one")
    count, share = float(len(right)), float(right.mean())
    residuals = np.bincount(np.unique(speakers, return_inverse=True)[1], right - share)
    if len(residuals) > 1 and (spread := float(residuals @ residuals)) > 1e-12:
        variance = spread * len(residuals) / (len(residuals) - 1) / count**2
        count = min(count, share * (1 - share) / variance)
    z_squared = NORMAL_95**2
    centre = (count * share + z_squared / 2) / (count + z_squared)
    half = NORMAL_95 * math.sqrt(count * share * (1 - share) + z_squared / 4) / (count + z_squared)
    return max(min(centre - half, share), 0), min(max(centre + half, share), 1)


def _check(targets: Floats, nontargets: Floats) -> None:
    if not len(targets) or not len(nontargets):
        raise SettingError("an error rate needs both target and non-target scores; test at least two speakers")
    if np.isnan(targets).any() or np.isnan(nontargets).any():
        raise SettingError("a score is not a number; leave its trial out")
