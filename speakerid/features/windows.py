"""The way from a recording to windows of speech, the same for enrolling, identifying and evaluating."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.pieces import pieces
from speakerid.audio.silence import NEAR_FRAMES
from speakerid.features.speech import Speech, extract_speech
from speakerid.settings import MIN_SPEECH_SECONDS

FAINT_SHARE, FAINT_REACH_PIECES = 10 ** (-15 / 10), 8
"""A piece whose speech is this faint beside that of one so few pieces away holds only the background."""

Item = TypeVar("Item")
Extract = Callable[[Floats], Speech]


def stream_windows(blocks: Iterable[Floats]) -> Iterator[Speech]:
    """Windows of up to 5 s in which someone speaks, from blocks of 16 kHz samples. It reads a few minutes ahead."""
    spoken = filter(None, map(speech_windows, pieces(blocks)))
    first = list(islice(spoken, 2))
    yield from chain(*first) if len(first) < 2 else without_faint((own, loudness(own)) for own in chain(first, spoken))


def speech_windows(piece: Floats, extract: Extract = extract_speech) -> list[Speech]:
    """Windows of up to 5 s in which someone speaks, from [samples] at 16 kHz."""
    speech = extract(piece)
    return speech.windows() if speech.seconds >= MIN_SPEECH_SECONDS else []


def loudness(windows: list[Speech]) -> Floats:
    """The power of the loudest frames in one piece's windows, in rising order."""
    return np.sort(np.concatenate([window.power.sum(axis=1) for window in windows]))[-NEAR_FRAMES:]


def without_faint(spoken: Iterable[tuple[list[Item], Floats]]) -> Iterator[Item]:
    """From each piece's windows, or their scores, with its `loudness`."""
    held: deque[tuple[list[Item], float]] = deque()
    near_powers: deque[float] = deque(maxlen=2 * FAINT_REACH_PIECES + 1)

    def release(kept: int) -> Iterator[Item]:
        while len(held) > kept:
            items, power = held.popleft()
            if power >= FAINT_SHARE * max(near_powers):
                yield from items

    for items, loudest in spoken:
        held.append((items, float(loudest.mean())))
        near_powers.append(float(loudest[0]) if len(loudest) == NEAR_FRAMES else 0)
        yield from release(FAINT_REACH_PIECES)
    yield from release(0)
