"""Turning scores into log-likelihood ratios of "this speaker" against "a stranger".

A score is measured from the level that a stranger's best score seldom passes, on this channel and in this store. The
level is a weighted sum of what the store and the probe reveal about impostors.
"""

import math
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.decision.scores import NEAREST_RIVALS, QUALITY_MEASURES, Scores
from speakerid.settings import DEFAULT_THRESHOLD

PROBE_SECONDS = (0.5, 10.0)
"""Shorter speech gets no lower level. Longer speech removes little doubt: what is left is the day and the channel."""
LARGEST_SIMULATED_STORE = 24
"""The level allows for the best of up to this many speakers. Beyond that, each one's smaller prior does."""
PROBE_TERMS = ("constant", "brevity", "size", "any_rivals", "rivals", "any_crowding", "crowding")
LEVEL_TERMS = (*PROBE_TERMS, *QUALITY_MEASURES)
TERMS = ("slope", "slope_growth", "offset", *LEVEL_TERMS)
THRESHOLD_NATS = math.log(DEFAULT_THRESHOLD / (1 - DEFAULT_THRESHOLD))


@dataclass(frozen=True)
class Calibration:
    """A ratio is `slope` * seconds ** `slope_growth` * (score - level) + `offset`.

    With no offset, a speaker whose score is at the level reaches the default threshold under the default priors.
    """

    weights: tuple[float, ...]
    """In the order of `TERMS`."""

    @classmethod
    def of(cls, **weights: float) -> "Calibration":
        """From weights by the names in `TERMS`. The others are 0."""
        return cls((0.0,) * len(TERMS)).plus(**weights)

    def plus(self, **changes: float) -> "Calibration":
        weights = list(self.weights)
        for name, change in changes.items():
            weights[TERMS.index(name)] += float(change)
        return Calibration(tuple(weights))

    def ratios(self, scores: Scores) -> Floats:
        """[speakers] of log-likelihood ratios, in nats."""
        slope, growth, offset = self.weights[:3]
        slope *= min(scores.speech_seconds, PROBE_SECONDS[1]) ** growth
        return slope * self.margins(scores) + (offset + THRESHOLD_NATS + size_nats(len(scores.raw)))

    def margins(self, scores: Scores) -> Floats:
        """[speakers]: how far each score lies above its level."""
        shared, own = self.weights[3 : -len(QUALITY_MEASURES)], self.weights[-len(QUALITY_MEASURES) :]
        level = sum(weight * term for weight, term in zip(shared, probe_terms(scores), strict=True))
        return scores.raw - np.dot(own, scores.quality) - level


def probe_terms(scores: Scores) -> tuple[float, ...]:
    """The values of `PROBE_TERMS`.

    The runners-up are a sample of impostors on this channel, and the speakers' scores against each other are another.
    Each counts for more the more speakers there are.
    """
    count = len(scores.raw) - 1
    rivals = np.sort(scores.raw)[-1 - NEAREST_RIVALS : -1].tolist()
    brevity = min(max(scores.speech_seconds, PROBE_SECONDS[0]), PROBE_SECONDS[1]) ** -0.5
    any_rivals, any_crowding = count / (count + 1), count / (count + 3)
    mean = sum(rivals) / max(len(rivals), 1)
    return 1, brevity, size_nats(count + 1), any_rivals, any_rivals * mean, any_crowding, any_crowding * scores.crowding


def size_nats(speakers: int) -> float:
    return math.log(min(speakers, LARGEST_SIMULATED_STORE))
