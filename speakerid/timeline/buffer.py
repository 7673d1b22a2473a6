"""Cutting a stream into windows of about a second, at its quietest moments. Positions are 20 ms frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.audio.silence import Activity, find_speech
from speakerid.features.mfcc import mel_power
from speakerid.features.speech import Speech, is_narrowband
from speakerid.settings import FRAME_SAMPLES, HOP_SAMPLES

SHORTEST_FRAMES = 45
LONGEST_FRAMES = 90
CONTEXT_FRAMES = 110
"""Speech is told from silence against this much earlier sound: little, so that a soft voice can follow a loud one."""
LEADING_SILENCE_FRAMES = 15
_LULL = np.hanning(15)[1:-1]
"""Weights over a quarter of a second, which a pause fills and the closure of a "p" or a "t" does not."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """Frames of speech, in order."""

    frames: Ints
    """Their numbers, from the start of the stream."""
    power: Floats
    """[frames, 64]"""

    @classmethod
    def joined(cls, parts: Sequence["Stretch"]) -> "Stretch":
        return cls(np.concatenate([part.frames for part in parts]), np.concatenate([part.power for part in parts]))

    @property
    def start(self) -> int:
        return int(self.frames[0])

    @property
    def end(self) -> int:
        return int(self.frames[-1]) + 1

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, part: slice) -> "Stretch":
        return Stretch(self.frames[part], self.power[part])


class Buffer:
    """The recent past of a 16 kHz stream. Each cut depends on the samples alone, not on how they arrived."""

    def __init__(self) -> None:
        self.position = 0
        """The first frame that is not yet cut."""
        self.length_samples = 0
        self._blocks: list[Floats] = [np.empty(0, np.float32)]
        self._first = 0

    def append(self, samples: Floats) -> None:
        self._blocks.append(samples)
        self.length_samples += len(samples)

    def cut(self) -> Iterator[Stretch | None]:
        """Move on while there is enough sound to choose a cut. Yields each window, and None for each silence."""
        while self.length_samples >= _samples_in(self.position + LONGEST_FRAMES):
            activity, before = self._activity()
            frames = activity.is_speech[before:].nonzero()[0]
            if not len(frames) or frames[0] > LEADING_SILENCE_FRAMES:
                self.position += int(frames[0]) if len(frames) else LONGEST_FRAMES - LEADING_SILENCE_FRAMES
                yield None
                continue
            length = _quietest(activity, before)
            window = self._stretch(self.position + frames[frames < length])
            self.position += length
            yield window

    def rest(self) -> Stretch | None:
        """The speech after the last cut, if there is any."""
        activity, before = self._activity()
        frames = activity.is_speech[before:].nonzero()[0]
        return self._stretch(self.position + frames) if len(frames) else None

    def speech(self, stretch: Stretch) -> Speech:
        samples = self._samples(stretch.start, stretch.end)
        return Speech(samples, stretch.frames - stretch.start, stretch.power, is_narrowband(stretch.power))

    def forget(self, before: int) -> None:
        """Drop the sound before a frame, as far as cutting can do without it."""
        first = max(self._first, min(before, self.position - CONTEXT_FRAMES))
        self._blocks[0] = self._held()[(first - self._first) * HOP_SAMPLES :]
        self._first = first

    def _activity(self) -> tuple[Activity, int]:
        """Of the frames around the position, and how many of them lie before it."""
        before = min(self.position, CONTEXT_FRAMES)
        return find_speech(self._samples(self.position - before, self.position + LONGEST_FRAMES)), before

    def _stretch(self, frames: Ints) -> Stretch:
        return Stretch(frames, mel_power(self._held(), at=frames - self._first))

    def _samples(self, start: int, end: int) -> Floats:
        return self._held()[(start - self._first) * HOP_SAMPLES : _samples_in(end - self._first)]

    def _held(self) -> Floats:
        if len(self._blocks) > 1:
            self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0]


def _samples_in(frames: int) -> int:
    return (frames - 1) * HOP_SAMPLES + FRAME_SAMPLES


def _quietest(activity: Activity, before: int) -> int:
    """The length of the window that ends in the deepest lull."""
    reach = len(_LULL) // 2
    energy_db = np.maximum(activity.energy_db[before + SHORTEST_FRAMES - reach :], activity.floor_db)
    return SHORTEST_FRAMES + int(np.convolve(energy_db, _LULL, "valid").argmin())
