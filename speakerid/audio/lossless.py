"""The form in which enrolled audio is kept: 16 kHz, mono, 16-bit FLAC.

libsndfile reaches memory through callbacks, where Ctrl-C would be swallowed and lose bytes, so it is held back.
"""

import hashlib
import io
import math
from collections.abc import Iterator

import numpy as np
import soundfile

from speakerid._support.arrays import Floats, Ints
from speakerid._support.interrupts import uninterrupted
from speakerid.audio.pieces import PIECE_SAMPLES
from speakerid.settings import SAMPLE_RATE

FULL_SCALE = 32768
QUIETEST_PEAK = 2.0**-6


class FlacWriter:
    """Collects a recording piece by piece."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._hash = hashlib.sha256()
        with uninterrupted():
            self._file = soundfile.SoundFile(self._buffer, "w", SAMPLE_RATE, 1, "PCM_16", format="FLAC")
        self.seconds = 0.0

    def add(self, piece: Floats) -> Floats:
        """Keep a piece, and return it exactly as it will be read back."""
        integers = _quantised(piece)
        with uninterrupted():
            self._file.write(integers)
        self._hash.update(integers.astype("<i2", copy=False).tobytes())
        self.seconds += len(piece) / SAMPLE_RATE
        return integers * np.float32(1 / FULL_SCALE)

    def finish(self) -> tuple[bytes, str]:
        """The FLAC file, and a digest of its samples."""
        with uninterrupted():
            self._file.close()
        return self._buffer.getvalue(), self._hash.hexdigest()


def read_flac(flac: bytes) -> Iterator[Floats]:
    """Blocks of what a `FlacWriter` kept."""
    with uninterrupted():
        file = soundfile.SoundFile(io.BytesIO(flac))
    with file:
        while True:
            with uninterrupted():
                block = file.read(PIECE_SAMPLES, dtype="float32")
            if not len(block):
                return
            yield block


def _quantised(piece: Floats) -> Ints:
    """16-bit samples. What would clip or lose its detail is first scaled by a power of two, which is exact."""
    peak = max(float(piece.max()), -float(piece.min()))
    in_range = QUIETEST_PEAK <= peak <= 1 or peak < 1e-20
    gain = 1.0 if in_range else 2.0 ** -math.ceil(math.log2(peak))
    return np.rint(piece * np.float32(gain * FULL_SCALE)).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
