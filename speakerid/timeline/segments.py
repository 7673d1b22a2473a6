"""Finding where the speaker changes: each short window is scored, and Viterbi keeps the answer from flickering."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from speakerid.arrays import Floats
from speakerid.gallery import Gallery
from speakerid.settings import FRAME_SECONDS, MIN_SPEECH_SECONDS
from speakerid.timeline.boundary import best_change
from speakerid.timeline.naming import LONGEST_PAUSE_SECONDS
from speakerid.timeline.tape import Stretch, Tape
from speakerid.timeline.viterbi import Viterbi

CHANGE_NATS = 2.5
"""The cost of changing speaker in mid-flow."""
CHANGE_AFTER_PAUSE_NATS = 1.0
FULL_PAUSE_FRAMES = 25
SURE_NATS = 8.0
"""No one window counts for more than this against a state."""
VOICE_NATS = 3.0
"""What the voice check's verdict on one window is worth."""
LAG_WINDOWS = 3
"""A window's state is final once this many more have been heard."""
PART_FRAMES = 500
"""A long turn is named in parts of 10 s, so that it takes no more memory than a short one."""


class Segmenter:
    """Yields the speech on a tape as stretches of one voice. Its states: each speaker, a stranger, and no voice."""

    def __init__(self, tape: Tape, gallery: Gallery, priors: Callable[[], Floats]) -> None:
        self._tape, self._gallery, self._priors = tape, gallery, priors
        self._no_voice = len(gallery.names) + 1
        self._viterbi = Viterbi(self._no_voice + 1)
        self._open: deque[Stretch] = deque()
        self._run: list[Stretch] = []
        """Settled windows of one state."""
        self._state = self._no_voice
        self._last_end = 0

    @property
    def frontier(self) -> int:
        """The first frame that may yet be yielded."""
        return (self._run or self._open)[0].start if self._run or self._open else self._tape.position

    def hear(self, window: Stretch | None) -> Iterator[Stretch]:
        """Take what the tape has just cut."""
        window = _if_enough(window)
        if ((window.start if window else self._tape.position) - self._last_end) * FRAME_SECONDS > LONGEST_PAUSE_SECONDS:
            yield from self.flush()
        if window:
            self._viterbi.step(self._evidence(window), self._entry(window))
            self._open.append(window)
            self._last_end = window.end
        if len(self._open) > LAG_WINDOWS:
            yield from self._settle()

    def flush(self) -> Iterator[Stretch]:
        while self._open:
            yield from self._settle()
        if self._run and self._state != self._no_voice:
            yield Stretch.joined(self._run)
        self._run = []

    def guess(self) -> Floats | None:
        """[speakers + 1] of probabilities for the sound at the tape's end; None unless that is a voice."""
        rest = _if_enough(self._tape.rest())
        if rest is None:
            return None
        totals = self._viterbi.preview(self._evidence(rest), self._entry(rest))
        if totals.argmax() == self._no_voice:
            return None
        return np.exp(totals[:-1]) / np.exp(totals[:-1]).sum()

    def _evidence(self, window: Stretch) -> Floats:
        speech, evidence = self._tape.speech(window), np.zeros(self._no_voice + 1)
        if not self._gallery.background.hears_voice(speech):
            evidence[-1] = VOICE_NATS
            return evidence
        evidence[:-2] = self._gallery.calibration.ratios(self._gallery.scores(speech), speech.seconds)
        evidence[:-1] = np.maximum(evidence[:-1] - evidence[:-1][self._priors() > 0].max(), -SURE_NATS).clip(max=0)
        evidence[-1] = -2 * VOICE_NATS
        return evidence

    def _entry(self, window: Stretch) -> Floats:
        pause = min((window.start - self._last_end) / FULL_PAUSE_FRAMES, 1)
        with np.errstate(divide="ignore"):
            odds = np.log(np.append(self._priors(), 0.25))
        return odds - (CHANGE_NATS + pause * (CHANGE_AFTER_PAUSE_NATS - CHANGE_NATS))

    def _settle(self) -> Iterator[Stretch]:
        state, window = self._viterbi.settle(), self._open.popleft()
        if self._run and state != self._state:
            finished, window = self._divide(window, state)
            if self._state != self._no_voice:
                yield finished
            self._run = []
        self._state = state
        self._run.append(window)
        if state == self._no_voice:
            del self._run[:-2]
        elif sum(map(len, self._run)) >= 1.5 * PART_FRAMES:
            speech = Stretch.joined(self._run)
            self._run = [speech[PART_FRAMES:]]
            yield speech[:PART_FRAMES]

    def _divide(self, window: Stretch, state: int) -> tuple[Stretch, Stretch]:
        """The run, and the window that ends it, with the change between them moved to where it fits best."""
        ahead = next((index for index, each in enumerate(self._viterbi.path()) if each != state), len(self._open))
        speech, near = Stretch.joined([*self._run, window, *list(self._open)[:ahead]]), sum(map(len, self._run))
        change = best_change(speech, near, latest=near + len(window) - 1)
        return speech[:change], speech[change : near + len(window)]


def _if_enough(window: Stretch | None) -> Stretch | None:
    return window if window and len(window) * FRAME_SECONDS >= MIN_SPEECH_SECONDS else None
