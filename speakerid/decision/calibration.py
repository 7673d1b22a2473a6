"""Turning scores into log-likelihood ratios of "this speaker" against "a stranger".

A score is measured from the level that a stranger's best score seldom passes, on this channel and in this store. The
level is a weighted sum of what the store and the probe reveal about impostors.
"""

import math
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.decision.scores import QUALITY_MEASURES, Scores
from speakerid.settings import DEFAULT_THRESHOLD

PROBE_SECONDS = (0.5, 10.0)
"""Shorter speech gets no lower level. Longer speech removes little doubt: what is left is the day and the channel."""
LARGEST_SIMULATED_STORE = 24
"""The level allows for the best of up to this many speakers. Beyond that, each one's smaller prior does."""
RIVALS = 3
ORDINARY_RIVALS = 2.5
"""In standard deviations: what the runners-up score by chance."""
SHARED_CHANNEL_CROWDING = (5.0, 10.0)
"""In standard deviations. Unrelated speakers reach the first, and by the second they surely share a channel."""
STORE_TERMS = ("size", "any_rivals", "rivals", "high_rivals", "impostors", "spread", "crowding")
LEVEL_TERMS = ("constant", "brevity", *STORE_TERMS, *QUALITY_MEASURES)
TERMS = ("slope", "slope_growth", "offset", "pair_slope", "pair_offset", *LEVEL_TERMS)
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

    def for_pairs(self) -> "Calibration":
        """For two recordings alone: the likeliest probabilities, whatever share of strangers passes."""
        return self.plus(slope=self.weights[TERMS.index("pair_slope")], offset=self.weights[TERMS.index("pair_offset")])

    def ratios(self, scores: Scores) -> Floats:
        """[speakers] of log-likelihood ratios, in nats."""
        slope, growth, offset = self.weights[:3]
        slope *= min(scores.speech_seconds, PROBE_SECONDS[1]) ** growth
        return slope * self.margins(scores) + (offset + THRESHOLD_NATS + size_nats(len(scores.raw)))

    def margins(self, scores: Scores) -> Floats:
        """[speakers]: how far each score lies above its level."""
        *shared, own = self.weights[-len(LEVEL_TERMS) :]
        level = sum(weight * term for weight, term in zip(shared, shared_terms(scores), strict=True))
        return scores.raw - np.float64(own) * scores.quality[-1] - level


def shared_terms(scores: Scores) -> tuple[float, ...]:
    """The values of `LEVEL_TERMS` but the last, which alone differs between speakers and can change their order.

    The speakers other than the best are a sample of impostors on this channel, and their scores against each other
    are another. Each counts for more the more speakers there are. The channel is judged by the best speaker's.
    """
    count, order = len(scores.raw) - 1, scores.raw.argsort()
    others = scores.raw[order[:-1]]
    rivals, impostors = (float(each.sum()) / max(len(each), 1) for each in (others[-RIVALS:], others))
    spread = math.sqrt(max(float(others @ others) / max(count, 1) - impostors**2, 0))
    trust, (ordinary, crowded) = count / (count + 1), SHARED_CHANNEL_CROWDING
    return (
        1,
        _clipped(scores.speech_seconds, *PROBE_SECONDS) ** -0.5,
        size_nats(count + 1),
        trust,
        trust * rivals,
        trust * max(rivals - ORDINARY_RIVALS, 0),
        trust * max(impostors, 0),
        count / (count + 3) * spread,
        count / (count + 3) * _clipped(scores.crowding - ordinary, 0, crowded - ordinary),
        *scores.quality[:-1, order[-1]].tolist(),
    )


def size_nats(speakers: int) -> float:
    return math.log(min(speakers, LARGEST_SIMULATED_STORE))


def _clipped(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
