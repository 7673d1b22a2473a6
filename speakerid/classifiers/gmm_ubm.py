"""The default: each speaker's mixture adapted from the background's, compared after channel compensation."""

from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.background.quantised import quantise
from speakerid.classifiers.base import Classifier, Scorer
from speakerid.features.speech import Speech
from speakerid.learning.tables import unit
from speakerid.settings import CAUTIOUS_THRESHOLD

CLOSEST_SHARE = 0.5
"""Scores are normalised against this share of a cohort: the voices most like the speaker's, or the probe's."""
CLARITY_EXPONENT = 0.3
"""Noise and echo shrink all scores. Undoing this much of it keeps strangers' highest scores level."""
ORDINARY_LIKENESS, CROWDING = 0.05, 4.0
"""Between unrelated background speakers; and how much scores swell for each unit of likeness above that."""
SURE_VOICE_ODDS = 5.0
"""Under this, scores shrink: an engine that passes for a voice must not match someone enrolled beside it."""
BLOCK_SPEAKERS = 64
UNPACKED_SPEAKERS = 1024
"""Up to this many speakers' weights are kept as floats between probes; the rest stay at a quarter of the memory."""


class AdaptedMixture(Classifier):
    description = (
        "Gaussian mixtures adapted from a background model, with channel compensation. "
        "The best choice without a download: holds on another day, in noise and on the phone."
    )
    threshold = CAUTIOUS_THRESHOLD

    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        statistics = self.band.mean_statistics(speech)
        weights, length = self.band.scoring_weights(statistics)
        impostors = _closest(self.band.cohort_of_probes @ statistics / length)
        return quantise(weights, "weights") | {"impostors": np.array(impostors, np.float32)}

    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        model = {name: np.array([summary[name] for summary in summaries]) for name in summaries[0]}
        return model | {"swell": np.array(_swell(model["weights"][:BLOCK_SPEAKERS].astype(np.float32)))}

    def scorer(self, model: Arrays) -> Scorer:
        weights, steps, swell = model["weights"], model["weights_step"][:, 0], float(model["swell"])
        speaker_means, speaker_spreads = model["impostors"].T
        cohort = self.band.cohort_of_speakers
        blocks = [weights[start : start + BLOCK_SPEAKERS] for start in range(0, len(weights), BLOCK_SPEAKERS)]
        unpacked = UNPACKED_SPEAKERS // BLOCK_SPEAKERS
        blocks[:unpacked] = [block.astype(np.float32) for block in blocks[:unpacked]]

        def score(speech: Speech) -> Floats:
            """Adaptive symmetric normalisation (Matějka and others, 2017), in standard deviations."""
            statistics = self.band.statistics(speech)
            raw = np.concatenate([block.astype(np.float32, copy=False) @ statistics for block in blocks]) * steps
            probe_mean, probe_spread = _closest(cohort @ statistics)
            both = (raw - speaker_means) / speaker_spreads + (raw - probe_mean) / probe_spread
            belief = min(max(self.band.voice_odds(speech) / SURE_VOICE_ODDS, 0.1), 1)
            return both * belief / (2 * swell * self.band.clarity(speech) ** CLARITY_EXPONENT)

        return score


def _closest(cohort_scores: Floats) -> tuple[float, float]:
    """The mean and the deviation of the highest scores. A small cohort is used more fully."""
    closest = np.sort(cohort_scores)[-max(20, int(CLOSEST_SHARE * len(cohort_scores))) :]
    mean = float(closest.sum()) / len(closest)
    closest -= mean
    return mean, max(float(closest @ closest) / len(closest), 1e-6) ** 0.5


def _swell(weights: Floats) -> float:
    """How much wider scores spread because these speakers share something, such as a microphone.

    It is read from how alike each is to the closer half of the others, and trusted more the more there are.
    """
    others = len(weights) - 1
    if not others:
        return 1.0
    directions = unit(weights)
    likeness = np.sort(directions @ directions.T, axis=1)[:, -1 - (others + 1) // 2 : -1].mean()
    return 1 + CROWDING * others / (others + 3) * max(float(likeness) - ORDINARY_LIKENESS, 0)
