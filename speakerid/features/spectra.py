"""Short-time power spectra, and the triangular filters that sum them into bands."""

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.settings import SAMPLE_RATE

FFT_SAMPLES = 512
BIN_HERTZ = np.arange(FFT_SAMPLES // 2 + 1) * (SAMPLE_RATE / FFT_SAMPLES)


def frames(samples: Floats, *, length: int, hop: int) -> Floats:
    """A read-only [frames, length] view of every whole frame."""
    count = max(0, (len(samples) - length) // hop + 1)
    step = samples.strides[0]
    return np.lib.stride_tricks.as_strided(samples, (count, length), (hop * step, step), writeable=False)


def power_spectra(windowed: Floats) -> Floats:
    """[frames, up to 512] to [frames, 257]."""
    # With the default norm NumPy scales by a Python int, which sends float32 through its float64 transform.
    power = np.abs(np.fft.rfft(windowed, FFT_SAMPLES, norm="forward"))
    power *= FFT_SAMPLES
    return np.square(power, out=power)


def to_mel(hertz: Floats | float) -> Floats:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def to_hertz(mel: Floats) -> Floats:
    return 700 * np.expm1(mel / 1127)


def triangles(positions: Floats, corners: Floats) -> Floats:
    """[positions, corners - 2] of filters that rise from one corner to 1 at the next and fall to the third."""
    offsets, widths = positions[:, None] - corners, np.diff(corners)
    return np.minimum(offsets[:, :-2] / widths[:-1], -offsets[:, 2:] / widths[1:]).clip(0).astype(np.float32)
