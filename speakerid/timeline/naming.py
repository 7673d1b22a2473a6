"""Giving names to stretches of one voice, and joining them into turns."""

from dataclasses import replace

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.decision.bayes import posterior_probabilities, prior_probabilities
from speakerid.decision.gallery import Gallery
from speakerid.decision.policy import Policy
from speakerid.features.speech import Speech
from speakerid.settings import MIN_SPEECH_SECONDS
from speakerid.timeline.turns import LONGEST_PAUSE_SECONDS, Turn

PRIOR_TURNS = 10.0
"""The policy's priors weigh as much as this many turns of the recording."""
NO_DOUBT = 0.9
"""If an average short window is this sure, longer ones are not scored."""
MARGIN_SECONDS = 0.25
"""A turn reaches this far into the silence around it, so that cutting it out clips no breath or soft ending."""


class Namer:
    """Judges as `identify` does, except that whoever has spoken is expected to speak again."""

    def __init__(self, gallery: Gallery, policy: Policy) -> None:
        self._gallery, self._policy = gallery, policy
        self._priors = prior_probabilities(gallery.names, policy)
        self._turns = PRIOR_TURNS * self._priors[:-1]

    def priors(self) -> Floats:
        """[speakers + 1], the last for a stranger. That one is fixed, or each miss would lead to more."""
        return self._priors

    def weigh(self, speech: Speech, short_ratios: Floats) -> Floats | None:
        """[speakers + 1] of probabilities; None for too little speech. `short_ratios` are its short windows' mean."""
        if speech.seconds < MIN_SPEECH_SECONDS:
            return None
        probabilities = posterior_probabilities(short_ratios, self.priors())
        if probabilities.max() < NO_DOUBT:
            evidence = self._gallery.weigh(speech.windows())
            if evidence is None:
                return None
            probabilities = posterior_probabilities(evidence.ratios, self.priors())
        self._turns += probabilities[:-1]
        self._priors[:-1] = (1 - self._priors[-1]) * self._turns / self._turns.sum()
        return probabilities

    def verdict(self, probabilities: Floats) -> tuple[str | None, float]:
        """A name and its probability, or None and that of a stranger."""
        best = int(np.argmax(probabilities[:-1]))
        if self._policy.closed_set or probabilities[best] >= self._policy.least_probability:
            return self._gallery.names[best], float(probabilities[best])
        return None, float(probabilities[-1])


class Joiner:
    """Joins neighbours of one name. Turns come out with their margins, rounded, and never overlap."""

    def __init__(self) -> None:
        self._open: Turn | None = None
        self._earliest_seconds = 0.0

    def add(self, turn: Turn) -> list[Turn]:
        last = self._open
        if (
            last is None
            or last.speaker != turn.speaker
            or turn.start_seconds - last.end_seconds > LONGEST_PAUSE_SECONDS
        ):
            closed = self.close(by_seconds=(last.end_seconds + turn.start_seconds) / 2) if last else []
            self._open = turn
            return closed
        probability = (last.probability * last.seconds + turn.probability * turn.seconds) / (
            last.seconds + turn.seconds
        )
        self._open = replace(last, end_seconds=turn.end_seconds, probability=probability)
        return []

    def pass_time(self, seconds: float) -> list[Turn]:
        """The open turn, if it is too late to join it: nothing more will start before this time."""
        is_over = self._open and seconds - self._open.end_seconds > LONGEST_PAUSE_SECONDS
        return self.close(by_seconds=seconds) if is_over else []

    def close(self, *, by_seconds: float) -> list[Turn]:
        """The open turn, if there is one, with a margin that ends by then."""
        turn, self._open = self._open, None
        if turn is None:
            return []
        start = max(round(turn.start_seconds - MARGIN_SECONDS, 3), self._earliest_seconds)
        end = self._earliest_seconds = round(min(turn.end_seconds + MARGIN_SECONDS, by_seconds), 3)
        return [Turn(start, end, turn.speaker, round(turn.probability, 4))]
