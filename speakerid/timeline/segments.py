"""Finding where the speaker changes: each short window is scored, and Viterbi keeps the answer from flickering."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.decision.gallery import Gallery
from speakerid.settings import FRAME_SECONDS, MIN_SPEECH_SECONDS
from speakerid.timeline.boundary import best_change
from speakerid.timeline.buffer import Buffer, Stretch
from speakerid.timeline.turns import LONGEST_PAUSE_SECONDS
from speakerid.timeline.viterbi import Viterbi

CHANGE_NATS = 1.0
"""What a change in mid-flow costs beyond the new speaker's prior. A pause waives it, wholly from half a second."""
FULL_PAUSE_FRAMES = 25
SURE_NATS = 8.0
"""No one window counts for more than this against a speaker."""
LAG_WINDOWS = 3
"""A window's state is final once this many more have been scored."""
PART_WINDOWS = 10
"""A long turn is named in parts, so that it takes no more memory than a short one."""


class Segment(NamedTuple):
    speech: Stretch
    ratios: Floats
    """[speakers]: the mean log-likelihood ratios of its short windows."""


class Segmenter:
    """Yields the speech on a buffer as segments of one voice. Its states: each speaker, and a stranger."""

    def __init__(self, buffer: Buffer, gallery: Gallery, priors: Callable[[], Floats]) -> None:
        self._buffer, self._gallery, self._priors = buffer, gallery, priors
        self._viterbi = Viterbi(len(gallery.names) + 1)
        self._open: deque[Segment] = deque()
        self._run: list[Segment] = []
        """Settled windows, all in `_state`."""
        self._state = 0
        self._last_end = 0

    @property
    def frontier(self) -> int:
        """The first frame that may yet be yielded."""
        held = self._run or self._open
        return held[0].speech.start if held else self._buffer.position

    def push(self, speech: Stretch | None) -> Iterator[Segment]:
        """Take what the buffer has just cut."""
        speech = _if_enough(speech)
        quiet_until = speech.start if speech else self._buffer.position
        if (quiet_until - self._last_end) * FRAME_SECONDS > LONGEST_PAUSE_SECONDS:
            yield from self.flush()
        if speech:
            ratios, evidence = self._score(speech)
            self._viterbi.step(evidence, self._entry(speech))
            self._open.append(Segment(speech, ratios))
            self._last_end = speech.end
        if len(self._open) > LAG_WINDOWS:
            yield from self._settle()

    def flush(self) -> Iterator[Segment]:
        while self._open:
            yield from self._settle()
        yield from self._release(len(self._run))

    def guess(self) -> Floats | None:
        """[speakers + 1] of probabilities for the sound at the buffer's end; None in a pause."""
        rest = _if_enough(self._buffer.rest())
        if rest is None:
            return None
        odds = np.exp(self._viterbi.preview(self._score(rest)[1], self._entry(rest)))
        return odds / odds.sum()

    def _score(self, window: Stretch) -> tuple[Floats, Floats]:
        """[speakers] of log-likelihood ratios, and [states] of what the window says for each."""
        speech = self._buffer.speech(window)
        ratios = self._gallery.calibration.ratios(self._gallery.scores(speech))
        voices = np.concatenate([ratios, [0]])
        return ratios, (voices - voices[self._priors() > 0].max()).clip(-SURE_NATS, 0)

    def _entry(self, window: Stretch) -> Floats:
        pause = min((window.start - self._last_end) / FULL_PAUSE_FRAMES, 1)
        with np.errstate(divide="ignore"):
            odds = np.log(self._priors())
        return odds - CHANGE_NATS * (1 - pause)

    def _settle(self) -> Iterator[Segment]:
        state, window = self._viterbi.settle(), self._open.popleft()
        if self._run and state != self._state:
            speech, opening = self._divide(window.speech, state)
            yield from (finished._replace(speech=speech) for finished in self._release(len(self._run)))
            window = window._replace(speech=opening)
        self._state = state
        self._run.append(window)
        if len(self._run) >= 1.5 * PART_WINDOWS:
            yield from self._release(PART_WINDOWS)

    def _release(self, count: int) -> list[Segment]:
        """The run's first windows as one segment."""
        windows, self._run = self._run[:count], self._run[count:]
        if not windows:
            return []
        speech = Stretch.joined([window.speech for window in windows])
        frames = np.array([len(window.speech) for window in windows])
        return [Segment(speech, frames / len(speech) @ np.array([window.ratios for window in windows]))]

    def _divide(self, window: Stretch, state: int) -> tuple[Stretch, Stretch]:
        """The run, and the window that ends it, with the change between them moved to where it fits best."""
        ahead = next((index for index, each in enumerate(self._viterbi.path()) if each != state), len(self._open))
        before, after = [each.speech for each in self._run], [each.speech for each in self._open][:ahead]
        speech, near = Stretch.joined([*before, window, *after]), sum(map(len, before))
        change = best_change(speech, near, latest=near + len(window) - 1)
        return speech[:change], speech[change : near + len(window)]


def _if_enough(window: Stretch | None) -> Stretch | None:
    return window if window and len(window) * FRAME_SECONDS >= MIN_SPEECH_SECONDS else None
