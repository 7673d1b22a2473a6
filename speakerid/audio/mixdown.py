"""From several channels, or several tracks, to one."""

from collections.abc import Iterator, Sequence

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.reader import CHUNK_SAMPLES, chunk_frames

# Adding a channel this opposed to another costs 3 dB. The parties of a call are near zero.
OPPOSED_CORRELATION = -0.5
# Polarity is plain from a fraction of the frames. A prime step does not lock onto common tones.
POLARITY_STEP = 7


class Mixdown:
    """Averages the channels, first inverting any that would cancel another.

    A channel keeps its polarity from block to block until the last few seconds show it to be wrong.
    """

    def __init__(self) -> None:
        self._signs, self._scatter = np.ones(0), np.zeros((0, 0))

    def push(self, samples: Floats) -> Floats:
        """Float32 [frames, channels], not empty, to [frames]."""
        channels = samples.shape[1]
        if channels == 1:
            return samples[:, 0]
        if len(self._signs) != channels:
            self._signs, self._scatter = np.ones(channels), np.zeros((channels, channels))
        self._scatter *= max(0, 1 - samples.size / CHUNK_SAMPLES)
        self._align(samples[::POLARITY_STEP].T.astype(np.float64, order="C"))
        return samples @ (self._signs / channels).astype(np.float32)

    def _align(self, rows: Floats) -> None:
        rows -= rows.mean(axis=1, keepdims=True)
        self._scatter += rows @ rows.T
        scatter, signs = self._scatter, self._signs
        sizes = np.sqrt(scatter.diagonal()) + np.finfo(np.float32).tiny
        correlations = scatter / np.outer(sizes, sizes)
        for channel in range(1, len(signs)):
            nearest = np.abs(correlations[channel, :channel]).argmax()
            if signs[channel] * signs[nearest] * correlations[channel, nearest] < OPPOSED_CORRELATION:
                signs[channel] *= -1


class LiveMixdown:
    """Mixes down in blocks of a fixed size, so that how the sound arrives does not change the result."""

    def __init__(self, block_frames: int) -> None:
        self._mixdown, self._block_frames = Mixdown(), block_frames
        self._held: Floats = np.empty((0, 1), np.float32)

    def push(self, samples: Floats) -> Floats:
        """The [frames] that are ready, which may be none, after float32 [frames, channels] more, not empty."""
        blocks = [self.finish()] if samples.shape[1] != self._held.shape[1] else []
        samples = np.concatenate([self._held, samples]) if len(self._held) else samples
        size = len(samples) if samples.shape[1] == 1 else self._block_frames
        ready = len(samples) - len(samples) % size
        blocks += [self._mixdown.push(samples[start : start + size]) for start in range(0, ready, size)]
        self._held = samples[ready:]
        return np.concatenate([np.empty(0, np.float32), *blocks])

    def finish(self) -> Floats:
        """The frames still held."""
        held, self._held = self._held, self._held[:0]
        return self._mixdown.push(held) if len(held) else held[:, 0]


def mix_tracks(tracks: Sequence[Iterator[Floats]]) -> Iterator[Floats]:
    """Mixes streams of mono blocks as if they were channels. One that ends early is silent from then on."""
    mixdown, size = Mixdown(), chunk_frames(len(tracks))
    held: list[Floats] = [np.empty(0, np.float32)] * len(tracks)
    while True:
        for index, track in enumerate(tracks):
            while len(held[index]) < size and (block := next(track, None)) is not None:
                held[index] = np.concatenate([held[index], block])
        if not (count := min(size, max(map(len, held)))):
            return
        yield mixdown.push(np.stack([np.pad(part[:count], (0, max(0, count - len(part)))) for part in held], axis=1))
        held = [part[count:] for part in held]
