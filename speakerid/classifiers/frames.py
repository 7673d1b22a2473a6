"""What the classic methods share, so that each is only an algorithm over a table of frames."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, TypeAlias

import numpy as np

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid.background.model import Background
from speakerid.background.quantised import dequantise, quantise
from speakerid.classifiers.base import Classifier, Scorer, Setting, Value
from speakerid.classifiers.normalisation import impostor_statistics
from speakerid.classifiers.reduction import Reduction, reduction_options
from speakerid.classifiers.voices import count_voices, draw_voices
from speakerid.errors import SettingError
from speakerid.features.mfcc import feature_names
from speakerid.features.speech import Speech
from speakerid.learning.tables import evenly

FrameScorer: TypeAlias = Callable[[Floats], Floats]
"""From [frames, features] to [frames, classes], higher for a closer match."""

SPEAKER_FRAMES = 2000
"""The most frames of one speaker that are learned from: 40 s, drawn evenly from all their speech."""
TOTAL_FRAMES = 60_000
"""The most frames of all speakers together, which bounds the time and memory of that training."""
MOST_SPEAKERS = 300
VOICE_FRAMES = 400


class FrameClassifier(Classifier):
    """A method that learns from labelled frames. Subclasses write `fit` and `frame_scorer`.

    The frames come reduced and scaled. Background voices follow the speakers as extra classes, so there is always
    someone to be told from. A window's score is the mean of its frames', in standard deviations above those voices.
    """

    options: ClassVar[Mapping[str, Setting]] = reduction_options()
    curve_label: ClassVar[str] = ""
    """What the model's "curve" measures, if it has one."""

    def __init__(self, settings: Mapping[str, Value], background: Background, *, narrowband: bool) -> None:
        super().__init__(settings, background, narrowband=narrowband)
        self.reduction = Reduction(self.settings, self.band)

    @abstractmethod
    def fit(self, rows: Floats, labels: Ints) -> Arrays:
        """A model from [frames, features] and their classes, counted from 0. Every class must count the same."""

    @abstractmethod
    def frame_scorer(self, model: Arrays) -> FrameScorer:
        """The function that scores frames under what `fit` returned."""

    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        return self._digest(_evenly(self._frames(speech), SPEAKER_FRAMES))

    def check_speakers(self, count: int) -> None:
        if count > MOST_SPEAKERS:
            raise SettingError(
                f"this classifier, as set, trains on everyone at once and takes at most {MOST_SPEAKERS} speakers,"
                f" not {count}; `speakerid use gmm-ubm` has no limit, nor do gmm, gaussian and vq with reduce=pca"
            )

    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        self.check_speakers(len(summaries))
        each = TOTAL_FRAMES // len(summaries)
        tables = [_evenly(dequantise(summary, "frames").T, each) for summary in summaries] + self._voices()
        rows, labels = np.concatenate(tables), np.repeat(np.arange(len(tables)), list(map(len, tables)))
        columns = self.reduction.select(rows, labels)
        return self.fit(rows.take(columns, axis=1), labels) | {"kept_columns": columns}

    def scorer(self, model: Arrays) -> Scorer:
        score_frames, columns, voices = self.frame_scorer(model), model["kept_columns"], count_voices(self.band)

        def score(speech: Speech) -> Floats:
            means = _pooled(score_frames(self._frames([speech]).take(columns, axis=1)), voices)
            return _normalised(means[:-voices], means[-voices:])

        return score

    def remarks(self, model: Callable[[], Arrays]) -> list[str]:
        if not self.reduction.selects:
            return []
        names = feature_names(len(self.band.pca.mean) // 2)
        kept = [names[column] for column in model()["kept_columns"]]
        return [f"Kept {len(kept)} of {len(names)} features, the most useful first: {', '.join(kept)}."]

    def _digest(self, rows: Floats) -> Arrays:
        return quantise(rows.T, "frames")

    def _frames(self, speech: Sequence[Speech]) -> Floats:
        return self.reduction.project(np.concatenate([self.band.cepstra(window) for window in speech]))

    def _voices(self, frames: int = VOICE_FRAMES) -> list[Floats]:
        return [self.reduction.project(cepstra) for cepstra in draw_voices(self.band, frames)]


def _evenly(rows: Floats, most: int) -> Floats:
    return rows[evenly(len(rows), most)]


def _pooled(scores: Floats, voices: int) -> Floats:
    """[frames, classes] to [classes]. Each frame counts inversely to its spread over the voices, so none dominates."""
    spreads = scores[:, -voices:].std(axis=1, dtype=np.float64)
    return np.average(scores, axis=0, weights=1 / (spreads + 0.1 * spreads.mean() + 1e-12))


def _normalised(speakers: Floats, voices: Floats) -> Floats:
    """Test normalisation (Auckenthaler, Carey and Lloyd-Thomas, 2000), with scores under the voices' drawn in.

    How far under says little, and one model that fits nothing would drag down the level that calibration sees.
    """
    mean, spread = impostor_statistics(voices)
    deviations = (speakers - mean) / spread
    return np.where(deviations > 0, deviations, 2 * np.arcsinh(deviations / 2))
