"""A probe's scores against a gallery, with the quality measures that calibration reads beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Bools, Floats, Ints
from speakerid.features.mfcc import log_mel
from speakerid.features.speech import TELEPHONE_BANDS, Speech

QUALITY_MEASURES = ("degradation", "shared_blur", "both_narrowband", "one_narrowband", "enrolled_brevity")
"""For each speaker: how much more blurred the probe is than their speech, how blurred the clearer of the two is,
whether both or only one came by telephone, and how little speech they enrolled. Impostors score highest where the two
sides share a channel."""
ENROLLED_SECONDS = (1.0, 40.0)
"""Outside this range, the amount of enrolled speech makes no further difference."""
CONTRAST_LAG_FRAMES = 3
CLEAR_CONTRAST = 2.5


class Scores(NamedTuple):
    raw: Floats
    """[speakers], the classifier's."""
    quality: Floats
    """[measures, speakers], as `QUALITY_MEASURES` names them."""
    speech_seconds: float
    crowding: float = 0.0
    """What the gallery's speakers score against their nearest rival, on average, if the classifier can tell."""

    def among(self, columns: Ints) -> "Scores":
        return self._replace(raw=self.raw[columns], quality=self.quality[:, columns])

    def joined(self, later: "Scores") -> "Scores":
        """Those of two stretches of speech together: the mean, by their length."""
        seconds = self.speech_seconds + later.speech_seconds
        share = np.float64(later.speech_seconds / seconds)
        raw, quality = self.raw + share * (later.raw - self.raw), self.quality + share * (later.quality - self.quality)
        return Scores(raw, quality, seconds, self.crowding)


def describe_enrollment(windows: Sequence[Speech]) -> Floats:
    """[2]: what `quality_measures` needs of one speaker, the brevity and the contrast of their speech."""
    seconds = [window.seconds for window in windows]
    brevity = np.log(ENROLLED_SECONDS[1] / np.clip(sum(seconds), *ENROLLED_SECONDS))
    return np.array([brevity, np.average([contrast(window) for window in windows], weights=seconds)], np.float32)


def quality_measures(window: Speech, enrollments: Floats, telephone_only: Bools) -> Floats:
    """[measures, speakers], from [speakers, 2] of `describe_enrollment` and who enrolled by telephone."""
    degradation = np.maximum(enrollments[:, 1] - contrast(window), 0)
    blur = np.maximum(CLEAR_CONTRAST - contrast(window) - degradation, 0)
    both, one = telephone_only & window.narrowband, telephone_only ^ window.narrowband
    return np.array([degradation, blur, both, one, enrollments[:, 0]], np.float32)


def contrast(window: Speech) -> float:
    """How far the log spectrum moves in 60 ms: about 2.6 nats when clean, and 1.5 where noise or echo fill the gaps."""
    if contrast not in window.memo:
        rows = log_mel(window.power[:, TELEPHONE_BANDS])
        changes = np.abs(rows[CONTRAST_LAG_FRAMES:] - rows[:-CONTRAST_LAG_FRAMES])
        window.memo[contrast] = changes.sum() / max(changes.size, 1)
    return float(window.memo[contrast])


def crowding(similarities: Floats | None) -> float:
    """From [speakers, speakers] of their scores against each other."""
    if similarities is None or len(similarities) < 2:
        return 0.0
    return float(np.where(np.eye(len(similarities), dtype=bool), -np.inf, similarities).max(axis=1).mean())
