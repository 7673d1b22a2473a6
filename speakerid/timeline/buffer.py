"""Cutting a stream into windows of about a second, at its quietest moments. Positions are 20 ms frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.features.speech import Speech, detect_speech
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
        self._measures: Sequence[Floats] = ()
        """The energy, crossing rate and power of the last cut's frames, which overlap the next one's."""
        self._measures_first = 0

    def append(self, samples: Floats) -> None:
        self._blocks.append(samples)
        self.length_samples += len(samples)

    def cut(self) -> Iterator[Stretch | None]:
        """Move on while there is enough sound to choose a cut. Yields each window, and None for each silence."""
        while self.length_samples >= _samples_in(self.position + LONGEST_FRAMES):
            speech, energy_db, self._measures = self._ahead()
            self._measures_first = max(0, self.position - CONTEXT_FRAMES)
            if not speech or speech.start - self.position > LEADING_SILENCE_FRAMES:
                self.position = speech.start if speech else self.position + LONGEST_FRAMES - LEADING_SILENCE_FRAMES
                yield None
                continue
            length = _quietest(energy_db)
            window = speech[: speech.frames.searchsorted(self.position + length)]
            self.position += length
            yield window

    def rest(self) -> Stretch | None:
        """The speech after the last cut, if there is any."""
        return self._ahead()[0] or None

    def speech(self, stretch: Stretch) -> Speech:
        samples = self._samples(stretch.start, stretch.end)
        return Speech.from_power(samples, stretch.frames - stretch.start, stretch.power)

    def forget(self, before: int) -> None:
        """Drop the sound before a frame, as far as cutting can do without it."""
        first = max(self._first, min(before, self.position - CONTEXT_FRAMES))
        self._blocks[0] = self._held()[(first - self._first) * HOP_SAMPLES :]
        self._first = first

    def _ahead(self) -> tuple[Stretch, Floats, Sequence[Floats]]:
        """From the position on, the speech and each frame's energy above the floor; and the measures with context."""
        before = min(self.position, CONTEXT_FRAMES)
        samples = self._samples(self.position - before, self.position + LONGEST_FRAMES)
        known = [each[self.position - before - self._measures_first :] for each in self._measures]
        activity, power = detect_speech(samples, known)
        frames = activity.is_speech[before:].nonzero()[0]
        speech = Stretch(self.position + frames, power[before + frames])
        measures = activity.energy_db, activity.crossing_rate, power
        return speech, np.maximum(activity.energy_db[before:], activity.floor_db), measures

    def _samples(self, start: int, end: int) -> Floats:
        return self._held()[(start - self._first) * HOP_SAMPLES : _samples_in(end - self._first)]

    def _held(self) -> Floats:
        if len(self._blocks) > 1:
            self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0]


def _samples_in(frames: int) -> int:
    return (frames - 1) * HOP_SAMPLES + FRAME_SAMPLES


def _quietest(energy_db: Floats) -> int:
    """The length of the window that ends in the deepest lull."""
    return SHORTEST_FRAMES + int(np.convolve(energy_db[SHORTEST_FRAMES - len(_LULL) // 2 :], _LULL, "valid").argmin())
