"""Telling speech from silence by short-time energy and zero-crossing rate (after Rabiner and Sambur, 1975)."""

from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Bools, Floats
from speakerid.settings import FRAME_SAMPLES, HOP_SAMPLES

MARGIN_SAMPLES = (FRAME_SAMPLES - HOP_SAMPLES) // 2
"""Frame i is measured on the middle of its spectral window: one hop, starting this long after i hops."""

DIGITAL_SILENCE_DB = 80.0
"""Frames this far under the loudest are padding or a noise gate, and say nothing about the noise floor."""
STEADY_DB = 3.0
"""Hiss and hum stay within this much of their floor."""
THRESHOLD_SHARE = 0.25
"""Where the energy threshold lies between the floor and the loud frames, in decibels."""
SPEECH_RANGE_DB = 35.0
LOUD_FRAMES = 12
UNVOICED_CROSSING_RATE = 0.25
"""Crossings a sample of a 2 kHz tone. Vowels lie well below; "s", "f" and "sh" above."""
CONSONANT_FRAMES = 10


@dataclass(frozen=True, eq=False)
class Activity:
    """One value a 20 ms frame, and the thresholds that decided which frames are speech."""

    energy_db: Floats
    crossing_rate: Floats
    """Zero crossings a sample."""
    is_speech: Bools
    floor_db: float
    threshold_db: float
    crossing_threshold: float = UNVOICED_CROSSING_RATE


def find_speech(samples: Floats) -> Activity:
    """Mark the speech in [samples] at 16 kHz. Loudness, DC offset and zero padding do not move the thresholds."""
    hops = _hops(samples)
    if not len(hops):
        return Activity(np.empty(0), np.empty(0), np.empty(0, bool), -np.inf, np.inf)
    hops = hops - hops @ np.full((HOP_SAMPLES, 1), 1 / HOP_SAMPLES, np.float32)
    energy_db, crossing_rate = short_time_energy_db(hops), zero_crossing_rate(hops)
    floor_db, threshold_db = _thresholds_db(energy_db)
    unvoiced = (crossing_rate > UNVOICED_CROSSING_RATE) & (energy_db > floor_db + STEADY_DB)
    is_speech = _with_consonants(energy_db > threshold_db, unvoiced)
    return Activity(energy_db, crossing_rate, _widened(is_speech), floor_db, threshold_db)


def remove_silence(samples: Floats) -> Floats:
    """The speech in [samples] at 16 kHz, joined."""
    return _hops(samples)[find_speech(samples).is_speech].ravel()


def short_time_energy_db(frames: Floats) -> Floats:
    """Each row's mean power, in decibels from full scale."""
    return 10 * np.log10(np.vecdot(frames, frames) / frames.shape[1] + 1e-30)


def zero_crossing_rate(frames: Floats) -> Floats:
    """The share of each row's neighbouring samples that differ in sign."""
    negative = frames < 0
    return (negative[:, 1:] != negative[:, :-1]).sum(axis=1, dtype=np.int16) / (frames.shape[1] - 1)


def _hops(samples: Floats) -> Floats:
    count = max(0, (len(samples) - FRAME_SAMPLES) // HOP_SAMPLES + 1)
    return samples[MARGIN_SAMPLES : MARGIN_SAMPLES + count * HOP_SAMPLES].reshape(count, HOP_SAMPLES)


def _thresholds_db(energy_db: Floats) -> tuple[float, float]:
    """The noise floor, and the energy above which a frame is speech."""
    levels = np.sort(energy_db)
    levels = levels[levels.searchsorted(levels[-1] - DIGITAL_SILENCE_DB) :]
    floor, loud = float(levels[len(levels) // 10]), float(levels[-1 - min(len(levels) // 20, LOUD_FRAMES)])
    if loud - floor < STEADY_DB:
        return floor, np.inf
    return floor, max(floor + THRESHOLD_SHARE * (loud - floor), loud - SPEECH_RANGE_DB)


def _with_consonants(loud: Bools, unvoiced: Bools) -> Bools:
    """`loud`, and the unvoiced frames that reach it without a gap."""
    kept = loud
    for _ in range(CONSONANT_FRAMES):
        joining = _widened(kept) & unvoiced & ~kept
        if not joining.any():
            break
        kept = kept | joining
    return kept


def _widened(marked: Bools) -> Bools:
    wider = marked.copy()
    wider[1:] |= marked[:-1]
    wider[:-1] |= marked[1:]
    return wider
