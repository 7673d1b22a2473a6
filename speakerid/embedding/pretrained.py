"""A pretrained encoder as an `Embedder`: which samples it is given of a window of speech."""

from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.degrade import telephone
from speakerid.embedding.base import Embedder
from speakerid.embedding.encoder import Encoder
from speakerid.features.filterbank import LENGTH_SAMPLES, STEP_SAMPLES
from speakerid.features.mfcc import BAND_HERTZ
from speakerid.features.speech import Speech
from speakerid.learning.tables import evenly
from speakerid.settings import HOP_SAMPLES, SAMPLE_RATE

MARGIN_SAMPLES = 12 * HOP_SAMPLES
"""Encoders were trained on speech with its pauses, so 240 ms is kept on either side of any speech."""
LEVEL = 0.05
"""Speech is brought to this RMS, or a quiet recording would sink into the filterbank's fixed floor."""
BASS_HZ, CALL_BASS_SHARE = 200, 10 ** (-22 / 10)
"""A telephone line leaves about -31 dB of a voice's power this low; a mere 8 kHz sample rate leaves about -10 dB."""
MOST_PARTS = 72
"""About three minutes of a speaker's speech are embedded."""
DECOY_SPEEDS = (0.8, 1.25)


class Pretrained(Embedder):
    """Nothing is known of the encoder's space, so the store's own voices whiten it, and decoys set its zero."""

    whitening = 1.0

    def __init__(self, encoder: Encoder, *, narrowband: bool) -> None:
        self._encoder, self._narrowband = encoder, narrowband

    def embed(self, window: Speech, *, speed: float = 1.0) -> Floats:
        """[size] of unit length. At another `speed`, pitch and formants move together, as in another person."""
        starts = window.frames * HOP_SAMPLES
        first = max(0, starts[0] - MARGIN_SAMPLES)
        samples = window.samples[first : starts[-1] + HOP_SAMPLES + MARGIN_SAMPLES + LENGTH_SAMPLES - STEP_SAMPLES]
        if speed != 1:
            import soxr

            samples = soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)
        if self._narrowband and (speed != 1 or not _is_call(window)):
            samples = telephone(samples)
        near = (starts - first)[:, None] + np.arange(-MARGIN_SAMPLES, HOP_SAMPLES + MARGIN_SAMPLES, STEP_SAMPLES)
        at = np.unique((near / speed).astype(int) // STEP_SAMPLES)
        at = at[(at >= 0) & (at * STEP_SAMPLES + LENGTH_SAMPLES <= len(samples))]
        return self._encoder.embed(samples * np.float32(LEVEL / max(float(samples.std()), 1e-20)), at=at)

    def parts(self, windows: Sequence[Speech]) -> list[Speech]:
        parts = super().parts(windows)
        return [parts[index] for index in evenly(len(parts), MOST_PARTS)]

    def decoys(self, windows: Sequence[Speech]) -> list[Floats]:
        longest = max(self.parts(windows), key=lambda part: part.seconds)
        return [self.embed(longest, speed=speed) for speed in DECOY_SPEEDS]


def _is_call(window: Speech) -> bool:
    """Whether it has lost both ends of the spectrum already, so that filtering it again would only do harm."""
    bass = window.power[:, BAND_HERTZ < BASS_HZ].sum()
    return window.narrowband and bool(bass < CALL_BASS_SHARE * window.power.sum())
