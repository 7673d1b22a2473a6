"""A corpus as the spectra that training draws from: each recording at several speeds, dry and in rooms."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from speakerid._support.arrays import Floats
from speakerid.audio.decode import load, read_blocks
from speakerid.audio.degrade import coloured_noise, reverberate, synthetic_room
from speakerid.audio.files import AudioFiles
from speakerid.audio.pieces import pieces
from speakerid.corpus import Recording
from speakerid.errors import CorpusError
from speakerid.features.mfcc import mel_power
from speakerid.features.speech import Speech, extract_speech
from speakerid.settings import SAMPLE_RATE

SPEEDS = (1.0, 0.86, 0.93, 1.07, 1.15)
"""Playing a voice faster or slower makes a new one, which multiplies the speakers there are to tell apart."""
ROOM_TAKES = 2
ROOM_SAMPLES = 4 * SAMPLE_RATE
"""A take moves to another room this often."""
SITTING_SAMPLES = 60 * SAMPLE_RATE
MAX_SITTINGS = 4
"""With `SITTING_SAMPLES`, this bounds the memory that a speaker takes."""
LEAST_FRAMES = 140

Folder = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Noises and rooms' impulse responses, at 16 kHz."""

    noises: Sequence[Floats]
    rooms: Sequence[Floats]

    def noise(self, random: np.random.Generator) -> Floats:
        return self.noises[int(random.integers(len(self.noises)))]

    def room(self, random: np.random.Generator) -> Floats:
        """One of the rooms, half of the time with its echoes damped."""
        room = self.rooms[int(random.integers(len(self.rooms)))][: SAMPLE_RATE * 3 // 4]
        damping = random.choice([0, random.uniform(0, 15)]) / SAMPLE_RATE
        return room * np.exp(-damping * np.arange(len(room), dtype=np.float32)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Voice:
    """One speaker at one speed."""

    speed: float
    takes: Floats
    """[takes, frames, 64] of mel power, speech only. The first take is dry and the others are in rooms."""


def read_surroundings(noise: Folder | None, rooms: Folder | None, random: np.random.Generator) -> Surroundings:
    """The audio in two folders, or synthetic noises and rooms in place of a folder that is not given."""
    noises = _read_all(noise) or [coloured_noise(20 * SAMPLE_RATE, random, slope=slope) for slope in (0, 1, 2)]
    responses = [room[max(0, int(np.abs(room).argmax()) - 16) :] for room in _read_all(rooms)]
    return Surroundings(noises, responses or [synthetic_room(random) for _ in range(40)])


def read_sittings(recordings: Sequence[Recording]) -> list[Floats]:
    """One speaker's audio, joined by group. Files in no group are taken for separate sittings if they are long."""
    sittings: dict[object, Floats] = {}
    loose = 0
    for recording in recordings:
        key = recording.group or loose
        if key not in sittings and len(sittings) == MAX_SITTINGS:
            continue
        samples = sittings.get(key, np.empty(0, np.float32))
        if len(samples) < SITTING_SAMPLES:
            for piece in pieces(read_blocks(recording.source)):
                samples = np.concatenate([samples, piece / max(float(piece.std()), 1e-9) / 20])
                if len(samples) >= SITTING_SAMPLES:
                    break
        sittings[key] = samples
        loose += recording.group is None and len(samples) >= 8 * SAMPLE_RATE
    return [samples for samples in sittings.values() if len(samples)]


def make_voices(samples: Floats, surroundings: Surroundings, random: np.random.Generator) -> list[Voice]:
    """A speaker at each speed; nothing if there is too little speech to draw from."""
    voices = []
    for speed in SPEEDS:
        dry = samples if speed == 1 else soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)
        speech = extract_speech(dry)
        if len(frames := speech.frames) <= LEAST_FRAMES:
            return []
        wet = (_in_rooms(dry, surroundings, random) for _ in range(ROOM_TAKES))
        takes = [speech, *(Speech.from_power(take, frames, mel_power(take, at=frames)) for take in wet)]
        voices.append(Voice(speed, np.stack([take.power for take in takes])))
    return voices


def _in_rooms(dry: Floats, surroundings: Surroundings, random: np.random.Generator) -> Floats:
    wet = np.empty_like(dry)
    for start in range(0, len(dry), ROOM_SAMPLES):
        lead = min(start, SAMPLE_RATE // 2)
        stretch = dry[start - lead : start + ROOM_SAMPLES]
        wet[start : start + ROOM_SAMPLES] = reverberate(stretch, surroundings.room(random))[lead:]
    return wet


def _read_all(folder: Folder | None) -> list[Floats]:
    if folder is None:
        return []
    sounds = [samples for path in AudioFiles(folder) if (samples := load(path)).any()]
    if not sounds:
        raise CorpusError(f"{os.fspath(folder)}: holds no sound; give a folder of audio files")
    return sounds
