"""Placing decoded frames on the clock that a player shows, from time stamps that may be coarse, wrong or reset."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from speakerid.audio.reader import Chunk, chunk_frames

Frame = TypeVar("Frame")

JITTER_SECONDS = 0.05
"""Stamps are rounded, and those of a live recording wander. Within this much, sound simply follows on."""
LONGEST_OVERLAP_SECONDS = 0.5
LONGEST_GAP_SECONDS = 3600.0
"""A longer step back or forward is a new clock, as where two recordings were joined, and sound follows on."""


def placed(frames: Iterable[tuple[float | None, float, Frame]], start_seconds: float) -> Iterator[tuple[float, Frame]]:
    """From (stamp, length, frame) to (start, frame), all in seconds. The first is expected at `start_seconds`."""
    expected, offset, jitter = start_seconds, 0.0, 0.0
    for this, following in pairwise(chain(frames, [None])):
        assert this is not None
        stamp, length, frame = this
        if stamp is not None:
            step = stamp + offset - expected
            if abs(step) > jitter and following and following[0] is not None:
                # The median of three votes, so that one wrong stamp moves nothing.
                step = sorted((0.0, step, following[0] - length + offset - expected))[1]
            if not -LONGEST_OVERLAP_SECONDS <= step <= LONGEST_GAP_SECONDS:
                offset -= step
            elif abs(step) > jitter:
                expected += step
        yield expected, frame
        expected, jitter = expected + length, JITTER_SECONDS


def between(chunks: Iterable[tuple[float, Chunk]], start_seconds: float, end_seconds: float) -> Iterator[Chunk]:
    """Unbroken sound between two times, from (start, chunk). Gaps become silence, and overlaps are dropped."""
    now = start_seconds
    for seconds, (samples, rate) in chunks:
        channels = samples.shape[1]
        while (count := min(round((min(seconds, end_seconds) - now) * rate), chunk_frames(channels))) > 0:
            yield Chunk(np.zeros((count, channels), np.float32), rate)
            now += count / rate
        first = max(0, round((now - seconds) * rate))
        last = round(min((end_seconds - seconds) * rate, len(samples)))
        if first < last:
            yield Chunk(samples[first:last], rate)
            now = seconds + last / rate
        if last < len(samples):
            return
