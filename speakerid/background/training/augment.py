"""Drawing stretches of a voice as another microphone, room and noise would have given them."""

from typing import NamedTuple

import numpy as np
import soxr

from speakerid._support.arrays import Floats
from speakerid.background.training.material import Surroundings, Voice
from speakerid.features.mfcc import BANDS, MEL_FILTERS, cosine_basis, mel_power
from speakerid.settings import SAMPLE_RATE

NOISE_SPEEDS = (0.7, 1.0, 1.4)
_RIPPLES = 12


class Conditions(NamedTuple):
    room_share: float
    noisy_share: float
    snr_db: tuple[float, float]


HARSH = Conditions(0.5, 0.6, (2.0, 22.0))
"""For the network, which learns to see through them."""
MILD = Conditions(0.35, 0.5, (5.0, 25.0))
"""For channel compensation, which can only discard what they disturb, and the voice with it."""


class Augmenter:
    """Works on mel power, where a gain is a product and a noise a sum: far quicker than on samples."""

    def __init__(self, surroundings: Surroundings, random: np.random.Generator, conditions: Conditions = HARSH) -> None:
        self.random, self._conditions = random, conditions
        self._noises = [
            mel_power(soxr.resample(np.resize(noise, max(len(noise), SAMPLE_RATE)), SAMPLE_RATE * speed, SAMPLE_RATE))
            for noise in surroundings.noises
            for speed in NOISE_SPEEDS
        ]
        # |s + n|² = |s|² + |n|² + 2 |s| |n| cos(phase). The last term averages out over the bins in a band.
        spread = np.sqrt(2 / np.maximum(1, 0.8 * MEL_FILTERS.sum(axis=0)))
        self._cross_terms = random.standard_normal((4096, BANDS), np.float32) * spread

    def draw(self, voice: Voice, frames: int, *, colour_db: float) -> Floats:
        """[frames, 64] of mel power."""
        random, (room_share, noisy_share, snr_db) = self.random, self._conditions
        take = voice.takes[random.integers(1, len(voice.takes)) if random.random() < room_share else 0]
        start = random.integers(max(1, len(take) - frames))
        power = take[start : start + frames]
        if random.random() < noisy_share:
            power = self._with_noise(power, random.uniform(*snr_db))
        return power * colouring(random, colour_db)

    def _with_noise(self, power: Floats, snr_db: float) -> Floats:
        noise = self._stretch(self._noises[self.random.integers(len(self._noises))], len(power))
        noise *= colouring(self.random, 6)
        noise *= np.float32(10 ** (-snr_db / 10) * power.sum() / max(noise.sum(), 1e-20))
        total = power + noise
        return np.maximum(total + np.sqrt(power * noise) * self._stretch(self._cross_terms, len(power)), 0.1 * total)

    def _stretch(self, rows: Floats, count: int) -> Floats:
        return rows.take(np.arange(count) + self.random.integers(len(rows)), axis=0, mode="wrap")


def colouring(random: np.random.Generator, size_db: float) -> Floats:
    """[64] of power gains along a random smooth curve, whose overall tilt deviates by `size_db`."""
    ripples = random.standard_normal(_RIPPLES) / np.arange(1, _RIPPLES + 1) ** 0.8
    curve = cosine_basis(BANDS, _RIPPLES + 1)[:, 1:] @ ripples * np.sqrt(BANDS / 2)
    return (10 ** (size_db / 10 * curve)).astype(np.float32)
