"""Bringing floating-point samples, which can hold anything, into a safe range."""

import math
from collections.abc import Iterable

import numpy as np

from speakerid._support.arrays import Floats

# A float recording may pass full scale by this much and still be taken at its word.
HEADROOM = 16.0
# Fewer outliers than this in a chunk are glitches, and do not set the scale.
GLITCH_SAMPLES = 16
INTEGER_SCALES = (2.0**15, 2.0**23, 2.0**31)


def gain_for(chunks: Iterable[Floats]) -> float:
    """1, or the power of two that brings floats written at an integer's scale, or beyond, back to [-1, 1]."""
    level = max((_level(samples) for samples in chunks if not _is_tame(samples)), default=0.0)
    if level <= HEADROOM:
        return 1.0
    for scale in INTEGER_SCALES:
        if level <= 2 * scale:
            return 1 / scale
    return math.ldexp(1.0, -math.frexp(level)[1])


def tamed(samples: Floats, gain: float) -> Floats:
    """Float32 samples times the gain, with NaNs, infinities and glitches past the headroom set to zero."""
    if gain != 1:
        samples = samples.astype(np.float64) * gain
    if not _is_tame(samples):
        samples = np.where(np.abs(samples) <= HEADROOM, samples, 0)
    return samples.astype(np.float32, copy=False)


def _is_tame(samples: Floats) -> bool:
    return bool(samples.min() >= -HEADROOM and samples.max() <= HEADROOM)


def _level(samples: Floats) -> float:
    sizes = np.abs(samples[np.isfinite(samples)])
    if len(sizes) < GLITCH_SAMPLES:
        return 0.0
    return float(np.partition(sizes, -GLITCH_SAMPLES)[-GLITCH_SAMPLES])
