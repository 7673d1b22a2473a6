"""Telling speech from silence by short-time energy and zero-crossing rate (after Rabiner and Sambur, 1975)."""

from functools import cache
from typing import NamedTuple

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
FLOOR_REACH_FRAMES = 40
"""The noise floor is measured this close to the voice, so that a long lead-in does not move it."""
QUIET_FRAMES = 40
"""The quietest hiss is looked for among so few, as a pause may be short beside music that is louder than the voice."""
SOUND_REACH_FRAMES = 12
NEAR_FRAMES = 30
"""The nearest talker's level is that which this many frames reach: more than a cough or a shouted word lasts."""
BLARING_DB = 10.0
"""What is this far above that level, and in part no voice, is no voice at all."""
BANG_DB = 20.0
"""Above that level. So loud a frame would outweigh all the others, whatever it holds."""
FAR_DB, FAR_FRAMES = 10.0, 40
"""So many frames of speech in a row, all this far under that level, are somebody in the background."""
_HOP_MEAN = np.full((HOP_SAMPLES, 1), 1 / HOP_SAMPLES, np.float32)


class Activity(NamedTuple):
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
    return mark_speech(*measure_frames(samples))


def measure_frames(samples: Floats) -> tuple[Floats, Floats]:
    """[samples] at 16 kHz to [frames] of energy in decibels, and [frames] of zero crossings a sample."""
    hops = _hops(samples)
    hops = hops - hops @ _HOP_MEAN
    return short_time_energy_db(hops), zero_crossing_rate(hops)


def mark_speech(energy_db: Floats, crossing_rate: Floats, is_voice: Bools | None = None) -> Activity:
    """Threshold `measure_frames`. With [frames] of `is_voice`, other sounds are neither kept nor set the threshold."""
    flat_db = np.inf if is_voice is None else -np.inf  # Flat energy is hiss or hum, unless it is known to be a vowel.
    if is_voice is None:
        is_voice = np.ones(len(energy_db), bool)
    if not is_voice.any():
        return Activity(energy_db, crossing_rate, is_voice, float(energy_db.min(initial=0)), np.inf)
    levels = np.sort(energy_db[is_voice])
    blaring = energy_db > _near_db(levels) + BLARING_DB
    if blaring.any():  # The detector is a few frames late at either end of a beep.
        is_voice = is_voice & ~widened(runs_with(blaring, blaring & ~is_voice), 2)
        levels = np.sort(energy_db[is_voice]) if is_voice.any() else levels
    levels = _audible(levels, levels[-1])
    loud_db = float(levels[-1 - min(len(levels) // 20, LOUD_FRAMES)])
    around = _audible(np.sort(energy_db[widened(is_voice, FLOOR_REACH_FRAMES)]), levels[-1])
    floor_db = float(min(around[len(around) // 10], levels[len(levels) // 10]))
    threshold_db = max(floor_db + THRESHOLD_SHARE * (loud_db - floor_db), loud_db - SPEECH_RANGE_DB)
    if loud_db - floor_db < STEADY_DB:
        threshold_db = flat_db
    unvoiced = (crossing_rate > UNVOICED_CROSSING_RATE) & (energy_db > floor_db + STEADY_DB)
    loud = (energy_db > threshold_db) & is_voice
    is_speech = widened(runs_with(loud | unvoiced & is_voice, loud) & widened(loud, CONSONANT_FRAMES), 1)
    return Activity(energy_db, crossing_rate, is_speech, floor_db, threshold_db)


def find_sound(energy_db: Floats) -> Bools:
    """[frames]: whether each lies near anything that rises out of the quietest hiss or hum."""
    if len(energy_db) <= 2 * SOUND_REACH_FRAMES:  # One vowel can fill so few, and be as steady as hum.
        return np.ones(len(energy_db), bool)
    levels = np.sort(energy_db)
    levels = _audible(levels, levels[-1])
    return widened(energy_db > levels[min(len(levels) // 10, QUIET_FRAMES)] + STEADY_DB, SOUND_REACH_FRAMES)


def near_speech(activity: Activity) -> Bools:
    """[frames]: the speech, less bangs far above the nearest talker and long stretches far under them."""
    levels = np.sort(activity.energy_db[activity.is_speech])
    if len(levels) <= FAR_FRAMES:
        return activity.is_speech
    near_db = _near_db(levels)
    is_speech = activity.is_speech & ~widened(activity.energy_db > near_db + BANG_DB, 1)
    is_near = is_speech & (activity.energy_db > near_db - FAR_DB)
    gaps = is_near.cumsum()
    is_far = np.bincount(gaps, is_speech)[gaps] > FAR_FRAMES
    return is_speech & (~is_far | widened(is_near, CONSONANT_FRAMES // 2))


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


def widened(marked: Bools, frames: int) -> Bools:
    """[frames], one or more: whether each is within `frames` of one that is marked."""
    return np.correlate(marked, _all_true(2 * frames + 1), "full")[frames:-frames]


def runs_with(marked: Bools, seeds: Bools) -> Bools:
    """The unbroken runs of `marked` that hold one of `seeds`, which are marked too."""
    runs = (~marked).cumsum()
    return marked & (np.bincount(runs, seeds)[runs] > 0)


@cache
def _all_true(count: int) -> Bools:
    return np.ones(count, bool)


def _hops(samples: Floats) -> Floats:
    count = max(0, (len(samples) - FRAME_SAMPLES) // HOP_SAMPLES + 1)
    return samples[MARGIN_SAMPLES : MARGIN_SAMPLES + count * HOP_SAMPLES].reshape(count, HOP_SAMPLES)


def _near_db(sorted_db: Floats) -> float:
    return float(sorted_db[-1 - min(len(sorted_db) // 4, NEAR_FRAMES)])


def _audible(sorted_db: Floats, loudest_db: float) -> Floats:
    return sorted_db[sorted_db.searchsorted(loudest_db - DIGITAL_SILENCE_DB) :]
