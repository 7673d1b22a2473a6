"""The way from a recording to windows of speech, the same for enrolling, identifying and evaluating."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.pieces import pieces
from speakerid.audio.silence import NEAR_FRAMES
from speakerid.features.speech import Speech, extract_speech
from speakerid.settings import MIN_SPEECH_SECONDS

FAINT_SHARE, FAINT_REACH_PIECES = 10 ** (-15 / 10), 8
"""A piece whose speech is this faint beside that of one so few pieces away holds only the background."""


def stream_windows(blocks: Iterable[Floats]) -> Iterator[Speech]:
    """Windows of up to 5 s in which someone speaks, from blocks of 16 kHz samples. It reads a few minutes ahead."""
    spoken = filter(None, map(speech_windows, pieces(blocks)))
    first = list(islice(spoken, 2))
    yield from chain(*first) if len(first) < 2 else _without_faint(chain(first, spoken))


def speech_windows(piece: Floats) -> list[Speech]:
    """Windows of up to 5 s in which someone speaks, from [samples] at 16 kHz."""
    speech = extract_speech(piece)
    return speech.windows() if speech.seconds >= MIN_SPEECH_SECONDS else []


def _without_faint(spoken: Iterable[list[Speech]]) -> Iterator[Speech]:
    """From each piece's windows."""
    held: deque[tuple[list[Speech], float]] = deque()
    near_powers: deque[float] = deque(maxlen=2 * FAINT_REACH_PIECES + 1)

    def release(kept: int) -> Iterator[Speech]:
        while len(held) > kept:
            windows, power = held.popleft()
            if power >= FAINT_SHARE * max(near_powers):
                yield from windows

    for windows in spoken:
        loudest = np.sort(np.concatenate([window.power.sum(axis=1) for window in windows]))[-NEAR_FRAMES:]
        held.append((windows, float(loudest.mean())))
        near_powers.append(float(loudest[0]) if len(loudest) == NEAR_FRAMES else 0)
        yield from release(FAINT_REACH_PIECES)
    yield from release(0)
