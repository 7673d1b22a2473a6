"""Classic methods that model each speaker alone, so that enrolling one changes nobody else's model."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid.classifiers.frames import FrameClassifier
from speakerid.classifiers.voices import count_voices


class SeparateClassifier(FrameClassifier):
    """Subclasses write `fit_one` and `frame_scorer`, which gets the arrays stacked along a first axis of classes.

    The store caches each speaker's model, or their frames if features are selected, since that depends on everyone.
    """

    @abstractmethod
    def fit_one(self, rows: Floats) -> Arrays:
        """One voice's model from its [frames, features]. Every array but "curve" has the same shape for all voices."""

    def fit(self, rows: Floats, labels: Ints) -> Arrays:
        return self._stacked([self.fit_one(rows[labels == label]) for label in range(labels.max() + 1)])

    def check_speakers(self, count: int) -> None:
        if self.reduction.selects:
            super().check_speakers(count)

    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        if self.reduction.selects:
            return super().combine(summaries)
        model = self._stacked([*summaries, *map(self.fit_one, self._voices())])
        return model | {"kept_columns": np.arange(self.reduction.width)}

    def _digest(self, rows: Floats) -> Arrays:
        return super()._digest(rows) if self.reduction.selects else self.fit_one(rows)

    def _stacked(self, models: Sequence[Arrays]) -> Arrays:
        stacked = {name: np.stack([model[name] for model in models]) for name in models[-1] if name != "curve"}
        if "curve" in models[0]:
            stacked["curve"] = _mean_curve([model["curve"] for model in models[: -count_voices(self.band)]])
        return stacked


def _mean_curve(curves: Sequence[Floats]) -> Floats:
    """A curve that ends early stays at its last value."""
    steps = np.arange(max(map(len, curves)))
    return np.mean([curve.take(steps, mode="clip") for curve in curves], axis=0)
