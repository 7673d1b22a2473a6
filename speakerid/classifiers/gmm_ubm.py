"""The default: each speaker's mixture adapted from the background's, compared after channel compensation."""

from collections.abc import Sequence

import numpy as np

from speakerid.arrays import Arrays, Floats
from speakerid.background.quantised import quantise
from speakerid.classifiers.base import Classifier, Scorer
from speakerid.features.speech import Speech

CLOSEST_SHARE = 0.2
"""A speaker's scores are normalised against this share of the cohort, the voices most like theirs."""
BLOCK_SPEAKERS = 64
UNPACKED_SPEAKERS = 1024
"""Up to this many speakers' weights are kept as floats between probes; the rest stay at a quarter of the memory."""


class AdaptedMixture(Classifier):
    description = (
        "Gaussian mixtures adapted from a background model, with channel compensation. "
        "The best choice without a download: holds on another day, in noise and on the phone."
    )

    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        frames = [len(window.frames) for window in speech]
        statistics = np.average([self.band.statistics(window) for window in speech], axis=0, weights=frames)
        statistics = statistics.astype(np.float32)
        weights, length = self.band.scoring_weights(statistics)
        impostors = np.sort(self.band.cohort @ statistics / length)
        closest = impostors[-max(2, int(CLOSEST_SHARE * len(impostors))) :]
        spread = max(float(closest.std()), 1e-3)
        return quantise(weights / spread, "weights") | {"offset": np.array([-closest.mean() / spread], np.float32)}

    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        return {name: np.array([summary[name] for summary in summaries]) for name in summaries[0]}

    def scorer(self, model: Arrays) -> Scorer:
        weights, steps, offsets = model["weights"], model["weights_step"][:, 0], model["offset"][:, 0]
        blocks = [
            weights[start : start + BLOCK_SPEAKERS].astype(
                np.float32 if start < UNPACKED_SPEAKERS else np.int8, copy=False
            )
            for start in range(0, len(weights), BLOCK_SPEAKERS)
        ]

        def score(speech: Speech) -> Floats:
            statistics = self.band.statistics(speech)
            return (
                np.concatenate([block.astype(np.float32, copy=False) @ statistics for block in blocks]) * steps
                + offsets
            )

        return score
