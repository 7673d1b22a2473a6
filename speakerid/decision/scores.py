"""A probe's scores against a gallery, with the quality measures that calibration reads beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Bools, Floats, Ints
from speakerid.features.mfcc import log_mel
from speakerid.features.speech import TELEPHONE_BANDS, Speech

QUALITY_MEASURES = ("enrolled_brevity", "degradation", "both_narrowband", "one_narrowband")
"""For each speaker: how little speech they enrolled, how much more blurred the probe is than that speech, and whether
both or only one of the two came by telephone. Impostors score highest where the two sides share a channel."""
ENROLLED_SECONDS = (1.0, 40.0)
"""Outside this range, the amount of enrolled speech makes no further difference."""
CONTRAST_LAG_FRAMES = 3
NEAREST_RIVALS = 3


class Scores(NamedTuple):
    raw: Floats
    """[speakers], the classifier's."""
    quality: Floats
    """[measures, speakers], as `QUALITY_MEASURES` names them."""
    speech_seconds: float
    crowding: float = 0.0
    """What the gallery's speakers score against their nearest rivals, if the classifier can tell."""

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
    brevity = np.clip(sum(seconds), *ENROLLED_SECONDS) ** -0.5
    return np.array([brevity, np.average([contrast(window) for window in windows], weights=seconds)], np.float32)


def quality_measures(window: Speech, enrollments: Floats, telephone_only: Bools) -> Floats:
    """[measures, speakers], from [speakers, 2] of `describe_enrollment` and who enrolled by telephone."""
    degradation = np.maximum(enrollments[:, 1] - contrast(window), 0)
    both, one = telephone_only & window.narrowband, telephone_only ^ window.narrowband
    return np.array([enrollments[:, 0], degradation, both, one], np.float32)


def contrast(window: Speech) -> float:
    """How far the log spectrum moves in 60 ms: about 2.6 nats when clean, and 1.5 where noise or echo fill the gaps."""
    if contrast not in window.memo:
        rows = log_mel(window.power[:, TELEPHONE_BANDS])
        changes = np.abs(rows[CONTRAST_LAG_FRAMES:] - rows[:-CONTRAST_LAG_FRAMES])
        window.memo[contrast] = changes.sum() / max(changes.size, 1)
    return float(window.memo[contrast])


def crowding(similarities: Floats | None) -> float:
    """From [speakers, speakers] of their scores against each other."""
    if similarities is None or (count := len(similarities)) < 2:
        return 0.0
    rivals = similarities[~np.eye(count, dtype=bool)].reshape(count, -1)
    return float(np.sort(rivals)[:, -NEAREST_RIVALS:].mean())
