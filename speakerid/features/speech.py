"""A stretch of speech with its silence removed: what every classifier is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.audio.degrade import TELEPHONE_HZ
from speakerid.audio.silence import Activity, find_sound, find_speech, mark_speech, measure_frames, near_speech
from speakerid.features.bandwidth import FULL_HZ, NARROWBAND_HZ, bandwidth_hz, with_treble
from speakerid.features.detector import find_voice
from speakerid.features.mfcc import BANDS, CEPSTRA, bands_between, cepstra, log_mel, mel_power, with_deltas
from speakerid.settings import FRAME_SECONDS, HOP_SAMPLES

WINDOW_FRAMES = 250
"""Speech is judged in windows of at most 5 s, so that a long recording costs no more memory than a short one."""
MEAN_SHARE = 0.5
"""How much of the cepstral mean is removed. The mean holds the microphone, but the voice as well."""
TELEPHONE_BANDS = bands_between(TELEPHONE_HZ[0] - 20, TELEPHONE_HZ[1] + 50)
TELEPHONE_CEPSTRA = 32


@dataclass(frozen=True, eq=False)
class Speech:
    samples: Floats
    """The 16 kHz audio around the speech, silence included. Windows of one piece share it."""
    frames: Ints
    """The numbers of the frames that are speech; frame i starts at sample 320 i."""
    power: Floats
    """[frames, 64], their mel power. Unless it is narrowband, bands above `bandwidth_hz` are filled in."""
    narrowband: bool
    """Whether the sound ends near 4 kHz, as a telephone call does, whatever the file's sample rate."""
    memo: dict[object, Any] = field(default_factory=dict, repr=False)
    """Costly results that more than one step needs."""
    bandwidth_hz: float = FULL_HZ
    """Where the spectrum of `samples` ends."""

    @classmethod
    def from_power(cls, samples: Floats, frames: Ints, power: Floats) -> "Speech":
        """With its bandwidth measured from [frames, 64] of mel power, and any missing treble filled in."""
        edge_hz = bandwidth_hz(power)
        if NARROWBAND_HZ < edge_hz < FULL_HZ:
            power = with_treble(power, edge_hz)
        return cls(samples, frames, power, edge_hz <= NARROWBAND_HZ, bandwidth_hz=edge_hz)

    @property
    def seconds(self) -> float:
        return len(self.frames) * FRAME_SECONDS

    def __getitem__(self, stretch: slice) -> "Speech":
        return Speech(self.samples, self.frames[stretch], self.power[stretch], self.narrowband, {}, self.bandwidth_hz)

    def split(self, most_frames: int) -> list["Speech"]:
        """The fewest equal stretches of at most that length."""
        total = len(self.frames)
        count = -(-total // most_frames)
        if count == 1:
            return [self]
        if (key := ("split", count)) not in self.memo:  # The stretches' own memos are worth keeping.
            self.memo[key] = [self[total * index // count : total * (index + 1) // count] for index in range(count)]
        return self.memo[key]

    def windows(self) -> list["Speech"]:
        """The fewest equal stretches of at most 5 s, each with its own bandwidth."""
        parts = self.split(WINDOW_FRAMES)
        if len(parts) == 1 or self.bandwidth_hz < FULL_HZ:  # What the whole lacks, no part has.
            return parts
        return [Speech.from_power(part.samples, part.frames, part.power) for part in parts]


def detect_speech(samples: Floats, known: Sequence[Floats] = ()) -> tuple[Activity, Floats]:
    """Where anyone speaks in [samples] at 16 kHz, and [frames, 64] of mel power, which is zero in long silences.

    `known` is the energy, crossing rate and power that an earlier call gave for the first of these frames.
    """
    energy_db, crossing_rate = measure_frames(samples[len(known[0]) * HOP_SAMPLES :] if known else samples)
    power = np.zeros((len(energy_db), BANDS), np.float32)
    if known:
        energy_db, crossing_rate, power = map(
            np.concatenate, zip(known, (energy_db, crossing_rate, power), strict=True)
        )
    is_voice = np.zeros(len(energy_db), bool)
    if len(at := find_sound(energy_db).nonzero()[0]):
        missing = at[power[at, 0] == 0] if known else at
        power[missing] = mel_power(samples, at=missing)
        is_voice[at] = find_voice(power if len(at) == len(power) else power[at])
    return mark_speech(energy_db, crossing_rate, is_voice), power


def extract_speech(samples: Floats) -> Speech:
    """The speech in [samples] at 16 kHz, without silence, other sounds and talk in the background."""
    activity, power = detect_speech(samples)
    frames = near_speech(activity).nonzero()[0]
    return Speech.from_power(samples, frames, power[frames])


def extract_sound(samples: Floats) -> Speech:
    """What energy and zero crossings alone take for speech."""
    frames = find_speech(samples).is_speech.nonzero()[0]
    return Speech.from_power(samples, frames, mel_power(samples, at=frames))


def cepstral_features(power: Floats, *, narrowband: bool) -> Floats:
    """[frames, 64] of mel power to MFCCs and deltas, from the whole band (80 columns) or the telephone's (64)."""
    if narrowband:
        rows = cepstra(log_mel(power[:, TELEPHONE_BANDS]), count=TELEPHONE_CEPSTRA)
    else:
        rows = cepstra(log_mel(power), count=CEPSTRA)
    rows -= np.full(len(rows), MEAN_SHARE / len(rows), np.float32) @ rows
    return with_deltas(rows)
