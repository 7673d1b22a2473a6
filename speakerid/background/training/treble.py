"""Learning how the treble of speech follows its lower bands."""

from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.audio.silence import find_speech
from speakerid.features.bandwidth import FULL_HZ, NARROWBAND_HZ, bandwidth_hz, relative_log_power
from speakerid.features.mfcc import BAND_HERTZ, BANDS, mel_power
from speakerid.features.speech import WINDOW_FRAMES

RIDGE = 0.01
OVERLAP_SHARE = 0.4
"""How much of one frame's scatter is found again in the next, as their windows overlap."""


def fit_treble(voices: Sequence[Floats], random: np.random.Generator) -> Arrays:
    """From recordings at 16 kHz: a Gaussian over their mean log spectra, and one over frames around those means."""
    spectra = [mel_power(voice, at=find_speech(voice).is_speech.nonzero()[0]) for voice in voices]
    logs = [relative_log_power(power)[0] for power in spectra if len(power) and bandwidth_hz(power) == FULL_HZ]
    means = np.array([rows.mean(axis=0) for rows in logs])
    deviations = np.concatenate([rows - mean for rows, mean in zip(logs, means, strict=True)])
    draws = random.standard_normal((2 * WINDOW_FRAMES, int((BAND_HERTZ > NARROWBAND_HZ).sum())))
    draws = (draws + OVERLAP_SHARE * np.roll(draws, 1, axis=0)) / np.hypot(1, OVERLAP_SHARE)
    return {
        "treble.mean": means.mean(axis=0),
        "treble.between": (np.cov(means.T) + RIDGE * np.eye(BANDS)).astype(np.float32),
        "treble.within": (np.cov(deviations.T) + RIDGE * np.eye(BANDS)).astype(np.float32),
        "treble.draws": draws.astype(np.float16),
    }
