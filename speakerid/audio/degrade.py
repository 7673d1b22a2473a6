"""Making clean 16 kHz speech sound as it would in noise, in a room or on the telephone."""

from __future__ import annotations  # Spares `identify` the import of numpy.random.

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.settings import SAMPLE_RATE

TELEPHONE_HZ = (300.0, 3400.0)


def coloured_noise(count: int, random: np.random.Generator, *, slope: float = 1.0) -> Floats:
    """`count` samples whose power falls as frequency to the `slope`: 0 is white, 1 pink, 2 brown."""
    size = _fft_size(count)
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 50)
    return _filtered(random.standard_normal(size, np.float32), hertz ** (-slope / 2))[:count]


def add_noise(samples: Floats, noise: Floats, random: np.random.Generator, *, snr_db: float) -> Floats:
    """Mix in a random stretch of `noise`, looped if it is short, at a ratio of whole-recording powers."""
    stretch = noise.take(np.arange(len(samples)) + random.integers(len(noise)), mode="wrap")
    return samples + _matched(stretch, samples) * np.float32(10 ** (-snr_db / 20))


def synthetic_room(random: np.random.Generator) -> Floats:
    """An impulse response: the direct sound, then noise that dies away in 0.2 to 0.9 s."""
    seconds = np.arange(SAMPLE_RATE * 3 // 4) / SAMPLE_RATE
    tail = coloured_noise(len(seconds), random, slope=random.uniform(0, 1))
    tail *= 10 ** (-3 * seconds / random.uniform(0.2, 0.9))
    tail[0] += np.linalg.norm(tail) * 10 ** (random.uniform(-10, 5) / 20)
    return tail


def reverberate(samples: Floats, room: Floats) -> Floats:
    """Convolve with an impulse response, keeping the length and the power."""
    from scipy.signal import fftconvolve  # Slow to import, and `identify` loads this module.

    return _matched(fftconvolve(samples, room)[: len(samples)], samples)


def telephone(samples: Floats) -> Floats:
    """Keep 300 to 3400 Hz, with the slopes of a sixth-order Butterworth filter and nothing above 4 kHz."""
    size = _fft_size(len(samples) + 512)
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 1)
    low, high = TELEPHONE_HZ
    gains = (1 + (low / hertz) ** 12 + (hertz / high) ** 12) ** -0.5 * np.clip((4000 - hertz) / 300, 0, 1)
    return _filtered(samples, gains)[: len(samples)]


def _filtered(samples: Floats, gains: Floats) -> Floats:
    return np.fft.irfft(np.fft.rfft(samples, 2 * len(gains) - 2) * gains.astype(np.float32))


def _matched(samples: Floats, model: Floats) -> Floats:
    return samples * np.float32(model.std() / max(float(samples.std()), 1e-20))


def _fft_size(count: int) -> int:
    """At least `count`, and a power of two times at most 16, so that the transform is quick."""
    step = 1 << max(1, count.bit_length() - 4)
    return max(1, -(-count // step)) * step
