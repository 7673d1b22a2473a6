"""Resampling to 16 kHz, a block at a time."""

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.errors import SettingError
from speakerid.settings import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE, SAMPLE_RATE


class Resampler:
    """Turns one mono stream into 16 kHz float32. How the stream is cut into blocks does not change the result."""

    def __init__(self, sample_rate: int) -> None:
        if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
            raise SettingError(f"sample rate {sample_rate}: give one from {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz")
        self.sample_rate = sample_rate
        self._stream = None
        if sample_rate != SAMPLE_RATE:
            import soxr

            self._stream = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1, dtype="float32", quality="HQ")

    def push(self, samples: Floats) -> Floats:
        """The output that is ready, which may be empty, after [frames] more floats."""
        samples = np.ascontiguousarray(samples, dtype=np.float32)
        return samples if self._stream is None else self._stream.resample_chunk(samples)

    def finish(self) -> Floats:
        """The samples still held in the filter. Call it once, at the end."""
        nothing = np.empty(0, np.float32)
        return nothing if self._stream is None else self._stream.resample_chunk(nothing, last=True)
