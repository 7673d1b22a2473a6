"""The form in which enrolled audio is kept: 16 kHz, mono, 16-bit FLAC."""

import hashlib
import io
import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import soundfile

from speakerid.arrays import Floats, Ints
from speakerid.audio.pieces import PIECE_SAMPLES
from speakerid.settings import SAMPLE_RATE

FULL_SCALE = 32768
QUIETEST_PEAK = 2.0**-6


class FlacWriter:
    """Collects a recording piece by piece."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._hash = hashlib.sha256()
        with _uninterrupted():
            self._file = soundfile.SoundFile(self._buffer, "w", SAMPLE_RATE, 1, "PCM_16", format="FLAC")
        self.seconds = 0.0

    def add(self, piece: Floats) -> Floats:
        """Keep a piece, and return it exactly as it will be read back."""
        integers = _quantised(piece)
        with _uninterrupted():
            self._file.write(integers)
        self._hash.update(integers.astype("<i2", copy=False).tobytes())
        self.seconds += len(piece) / SAMPLE_RATE
        return integers * np.float32(1 / FULL_SCALE)

    def finish(self) -> tuple[bytes, str]:
        """The FLAC file, and a digest of its samples."""
        with _uninterrupted():
            self._file.close()
        return self._buffer.getvalue(), self._hash.hexdigest()


def read_flac(flac: bytes) -> Iterator[Floats]:
    """Blocks of what a `FlacWriter` kept."""
    with _uninterrupted():
        file = soundfile.SoundFile(io.BytesIO(flac))
    with file:
        while True:
            with _uninterrupted():
                block = file.read(PIECE_SAMPLES, dtype="float32")
            if not len(block):
                return
            yield block


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back. libsndfile reaches memory through callbacks, where it would be swallowed and lose bytes."""
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield
        return
    held: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            signal.raise_signal(signal.SIGINT)


def _quantised(piece: Floats) -> Ints:
    """16-bit samples. What would clip or lose its detail is first scaled by a power of two, which is exact."""
    peak = max(float(piece.max()), -float(piece.min()))
    in_range = QUIETEST_PEAK <= peak <= 1 or peak < 1e-20
    gain = 1.0 if in_range else 2.0 ** -math.ceil(math.log2(peak))
    return np.rint(piece * np.float32(gain * FULL_SCALE)).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
