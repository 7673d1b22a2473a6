"""Turning scores into log-likelihood ratios of "this speaker" against "a stranger"."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.settings import DEFAULT_THRESHOLD

BUNDLED_FILE = os.path.join(os.path.dirname(__file__), "calibrations.json")  # noqa: PTH118, PTH120
UNMEASURED = "unmeasured"
LONGEST_SECONDS = 10.0
"""Beyond this, more speech removes little doubt: what is left is the day and the microphone."""
SLOPE_TERMS = 2
TERMS = 9


@dataclass(frozen=True)
class Calibration:
    """Weights on `terms`. The first two give the slope on a speaker's score and the rest give the offset."""

    weights: tuple[float, ...]
    threshold: float = DEFAULT_THRESHOLD
    """The probability from which a name is given, unless the user says otherwise."""

    @classmethod
    def linear(cls, *, midpoint: float, slope: float, crowd: float = 0.0) -> "Calibration":
        """Even odds at a score of `midpoint`, plus `crowd` times the mean score of the other speakers."""
        return cls((slope, 0, -slope * midpoint, 0, 0, -slope * crowd, 0, 0, 0))

    def ratios(self, scores: Floats, speech_seconds: float) -> Floats:
        """[speakers] of log-likelihood ratios, in the order of the scores."""
        weighted = [weight * term for weight, term in zip(self.weights, terms(scores, speech_seconds), strict=True)]
        return scores.astype(np.float64) * max(sum(weighted[:SLOPE_TERMS]), 1e-6) + sum(weighted[SLOPE_TERMS:])


def terms(scores: Floats, speech_seconds: float) -> tuple[float, ...]:
    """What calibration knows besides a speaker's own score: how much speech there is, and how the others scored.

    When everyone shares a microphone, a language or an age, all score high, strangers too. The speakers other than
    the best are a sample of such strangers, and count for more the more of them there are.
    """
    brevity = min(speech_seconds, LONGEST_SECONDS) ** -0.5
    others = sorted(scores.tolist())[:-1]
    count = len(others)
    mean = sum(others) / max(count, 1)
    spread = (sum((score - mean) ** 2 for score in others) / max(count - 1, 1)) ** 0.5
    trust, trust_in_spread = count / (count + 1), max(count - 1, 0) / (count + 5)
    level = trust * mean
    return 1, brevity, 1, brevity, trust, level, level * brevity, trust_in_spread, trust_in_spread * spread


def bundled_calibration(keys: Iterable[str]) -> Calibration:
    """The first of `keys` that has been measured, or a cautious one for scores in standard deviations."""
    with open(BUNDLED_FILE, encoding="utf-8") as file:  # noqa: PTH123
        table = json.load(file)
    return Calibration(tuple(next(table[key] for key in (*keys, UNMEASURED) if key in table)))
