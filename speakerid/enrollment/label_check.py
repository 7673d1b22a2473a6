"""Noticing, at enrollment, a recording that seems to be filed under the wrong name."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.background.model import Background
from speakerid.classifiers.embedding import EmbeddingClassifier, closeness
from speakerid.embedding.supervector import XVector
from speakerid.enrollment.reservoir import seconds_of
from speakerid.features.speech import Speech
from speakerid.learning.tables import unit

JUDGED_SECONDS = 2.0
AS_CLOSE = 0.05
"""On one microphone many voices are alike, so another speaker's cosine must also come this near the recording's own."""
BOUNDS = "likeness"
"""Names a background model's two cosines: under the first a recording is another voice, over the second the same."""


class Voiceprint(NamedTuple):
    """Of the part of a recording that lies in one band."""

    file: str
    vector: Floats
    seconds: float
    narrowband: bool
    own_cosine: float | None = None
    """With the rest of its speaker's speech in that band, if there is enough."""


class LabelCheck(EmbeddingClassifier):
    """Works on x-vectors, which are short and come nearly free, whichever classifier is in use."""

    registered_name = "label check"

    def __init__(self, background: Background) -> None:
        super().__init__({}, background, narrowband=False)

    @cached_property
    def embedder(self) -> XVector:
        return XVector(self.band)

    def voiceprints(self, file: str, windows: Sequence[Speech]) -> Iterator[Voiceprint]:
        for narrowband in (False, True):
            if part := [window for window in windows if window.narrowband == narrowband]:
                yield Voiceprint(file, self.embedder.embed_speaker(part), seconds_of(part), narrowband)

    def doubts(
        self, name: str, new: Sequence[Voiceprint], names: Sequence[str], compare: Callable[[Floats], Floats]
    ) -> Iterator[str]:
        """Warnings on a speaker's new recordings. `compare` is the `comparer` of everyone in `names`."""
        unlike_below, alike_above = self.background.arrays[BOUNDS].tolist()
        own = names.index(name)
        for each in new:
            scores = compare(each.vector)
            scores[own] = -np.inf
            closest = int(scores.argmax())
            if scores[closest] > closeness(np.array(max(alike_above, (each.own_cosine or 0) - AS_CLOSE))):
                yield f"{each.file}: sounds like {names[closest]!r}, who is already enrolled; check who speaks in it"
            elif each.own_cosine is not None and each.own_cosine < unlike_below:
                yield f"{each.file}: sounds unlike the other recordings of {name!r}; check who speaks in it"


def against_the_rest(new: Sequence[Voiceprint], earlier: Sequence[Voiceprint]) -> Iterator[Voiceprint]:
    """Those of a speaker's new voiceprints that are long enough to judge, with their `own_cosine`."""
    for narrowband in (False, True):
        alike = [each for each in (*new, *earlier) if each.narrowband == narrowband]
        total, seconds = sum(each.seconds * each.vector for each in alike), sum(each.seconds for each in alike)
        for each in new:
            if each.narrowband == narrowband and each.seconds >= JUDGED_SECONDS:
                cosine = float(each.vector @ unit(total - each.seconds * each.vector))
                yield each._replace(own_cosine=cosine if seconds - each.seconds >= JUDGED_SECONDS else None)
