"""What the classic methods share, so that each is only an algorithm over a table of frames."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, TypeAlias

import numpy as np

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid.background.model import Background
from speakerid.background.quantised import dequantise, quantise
from speakerid.classifiers.base import Classifier, Scorer, Setting, Value
from speakerid.classifiers.reduction import Reduction, reduction_options
from speakerid.classifiers.voices import count_voices, draw_voices
from speakerid.decision.calibration import Calibration, bundled_calibration
from speakerid.errors import SettingError
from speakerid.features.mfcc import feature_names
from speakerid.features.speech import Speech

FrameScorer: TypeAlias = Callable[[Floats], Floats]
"""From [frames, features] to [frames, classes], higher for a closer match."""

SPEAKER_FRAMES = 2000
"""The most frames of one speaker that are learned from: 40 s, drawn evenly from all their speech."""
HEAD_START_FRAMES = tuple(SPEAKER_FRAMES >> halvings for halvings in range(5, -1, -1))
TOTAL_FRAMES = 60_000
"""The most frames of all speakers together, which bounds the time and memory of that training."""
MOST_SPEAKERS = 300
VOICE_FRAMES = 400
CLOSEST_SHARE = 0.5
"""Scores are normalised against this share of the background voices, those most like the recording."""


class FrameClassifier(Classifier):
    """A method that learns from labelled frames. Subclasses write `fit` and `frame_scorer`.

    The frames come reduced and scaled. Background voices follow the speakers as extra classes, so there is always
    someone to be told from. A window's score is the mean of its frames', in standard deviations above those voices.
    """

    options: ClassVar[Mapping[str, Setting]] = reduction_options()
    curve_label: ClassVar[str] = ""
    """What the model's "curve" measures, if it has one."""
    same_calibration: ClassVar[tuple[str, ...]] = ()
    """Settings, such as the optimiser, that leave the scores close enough for the method's own calibration."""
    head_starts: ClassVar[tuple[float, ...]] = (0.0,) * len(HEAD_START_FRAMES)
    """What a model learned from each of `HEAD_START_FRAMES` gains on other people's speech, in standard deviations.

    More speech makes a model fit everybody better. This is taken off, so that the best enrolled do not win
    every doubtful recording. `scripts/measure_head_starts.py` measures it.
    """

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
        rows = _evenly(self._frames(speech), SPEAKER_FRAMES)
        return self._digest(rows) | {"frame_count": np.array(len(rows))}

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
        counts = np.array([len(table) for table in tables[: len(summaries)]])
        rows, labels = np.concatenate(tables), np.repeat(np.arange(len(tables)), list(map(len, tables)))
        columns = self.reduction.select(rows, labels)
        return self.fit(rows.take(columns, axis=1), labels) | {"kept_columns": columns, "frame_count": counts}

    def scorer(self, model: Arrays) -> Scorer:
        score_frames, columns, voices = self.frame_scorer(model), model["kept_columns"], count_voices(self.band)
        head_starts = np.interp(np.log(model["frame_count"]), np.log(HEAD_START_FRAMES), self.head_starts)

        def score(speech: Speech) -> Floats:
            means = _pooled(score_frames(self._frames([speech]).take(columns, axis=1)), voices)
            return _normalised(means[:-voices], means[-voices:]) - head_starts

        return score

    def calibration(self, name: str) -> Calibration:
        changed = {key for key, value in self.settings.items() if value != self.options[key].default}
        return bundled_calibration([name] if changed <= set(self.same_calibration) else [])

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
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _pooled(scores: Floats, voices: int) -> Floats:
    """[frames, classes] to [classes]. Each frame counts inversely to its spread over the voices, so none dominates."""
    spreads = scores[:, -voices:].std(axis=1, dtype=np.float64)
    return np.average(scores, axis=0, weights=1 / (spreads + 0.1 * spreads.mean() + 1e-12))


def _normalised(speakers: Floats, voices: Floats) -> Floats:
    """Test normalisation (Auckenthaler, Carey and Lloyd-Thomas, 2000), with scores under the voices' drawn in.

    How far under says little, and one model that fits nothing would drag down the level that calibration sees.
    """
    closest = np.sort(voices)[-max(2, int(CLOSEST_SHARE * len(voices))) :]
    deviations = (speakers - closest.mean()) / max(float(closest.std()), 1e-6)
    return np.where(deviations > 0, deviations, 2 * np.arcsinh(deviations / 2))
