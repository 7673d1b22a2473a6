"""One pass over a recording that also tells whether it was heard before."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from speakerid._support.arrays import Floats
from speakerid.audio.decode import read_blocks
from speakerid.audio.lossless import FlacWriter
from speakerid.audio.pieces import pieces
from speakerid.audio.silence import find_speech
from speakerid.features.speech import Speech
from speakerid.settings import HOP_SAMPLES, SAMPLE_RATE
from speakerid.sources import Source


@dataclass
class Stopwatch:
    """Processor time of the thread that uses it, so that other work on the machine does not count."""

    seconds: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.thread_time()
        try:
            yield
        finally:
            self.seconds += time.thread_time() - start


class Reading:
    """Iterate once for the pieces, as decoded or `as_stored`. After that, `digest` is the one a store would keep."""

    def __init__(self, source: Source, channel: int | None, *, as_stored: bool) -> None:
        self._source, self._channel, self._as_stored = source, channel, as_stored
        self.digest = ""
        self.storing = Stopwatch()

    def __iter__(self) -> Iterator[Floats]:
        with self.storing.running():
            writer = FlacWriter()
        try:
            for piece in pieces(read_blocks(self._source, channel=self._channel)):
                with self.storing.running():
                    stored = writer.add(piece)
                yield stored if self._as_stored else piece
        finally:
            with self.storing.running():
                self.digest = writer.finish()[1]


def first_seconds(blocks: Iterable[Floats], seconds: float | None) -> Iterator[Floats]:
    """The start of some audio, or all of it for None. The rest is still read, so that its digest is whole."""
    left = math.inf if seconds is None else round(seconds * SAMPLE_RATE)
    for block in blocks:
        if left > 0:
            yield block[: int(min(left, len(block)))]
        left -= len(block)


def from_first_speech(audio: Iterable[Floats]) -> Iterator[Floats]:
    """Pieces without their leading silence."""
    rest = iter(audio)
    for piece in rest:
        if (is_speech := find_speech(piece).is_speech).any():
            yield piece[is_speech.argmax() * HOP_SAMPLES :]
            yield from rest


@contextmanager
def unshared(windows: Sequence[Speech]) -> Iterator[None]:
    """Forgets what a classifier leaves in the windows' memos, so that the next is timed as if it ran alone."""
    before = [set(window.memo) for window in windows]
    yield
    for window, keys in zip(windows, before, strict=True):
        for key in window.memo.keys() - keys:
            del window.memo[key]
