"""Noticing, at enrollment, a recording that seems to be filed under the wrong name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.background.model import Background
from speakerid.classifiers.base import Classifier, Scorer
from speakerid.features.speech import Speech
from speakerid.learning.tables import unit

JUDGED_SECONDS = 2.0
AS_CLOSE = 0.05
"""On one microphone many voices are alike, so another speaker must also be about as close as the recording's own."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over windows, in two rows: those in the whole band, and those in the telephone's."""

    embeddings: Floats
    seconds: Floats


class Voiceprints(Classifier):
    """The background network's embeddings. They come nearly free, whichever classifier is in use."""

    registered_name = "voiceprints"

    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        return {"print": unit(self.tally(speech).embeddings.sum(axis=0))}

    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        return {"prints": np.array([summary["print"] for summary in summaries])}

    def scorer(self, model: Arrays) -> Scorer:
        return lambda speech: model["prints"] @ self.summarize([speech])["print"]

    def tally(self, speech: Sequence[Speech]) -> Tally:
        network = self.background.network
        tally = Tally(np.zeros((2, len(network.projection_offsets)), np.float32), np.zeros(2))
        for window in speech:
            tally.embeddings[int(window.narrowband)] += window.seconds * network.embed(
                window, narrowband=window.narrowband
            )
            tally.seconds[int(window.narrowband)] += window.seconds
        return tally


@dataclass(frozen=True, eq=False)
class Impression:
    """A new recording's unit voiceprint, and how close it is to the rest of its speaker's speech, if there is any."""

    file: str
    voiceprint: Floats
    own_likeness: float | None


def impressions(new: Sequence[tuple[str, Tally]], earlier: Tally) -> Iterator[Impression]:
    """For each of a speaker's new recordings that is long enough to tell. Only like bands are compared."""
    embeddings = earlier.embeddings + sum(tally.embeddings for _, tally in new)
    seconds = earlier.seconds + sum(tally.seconds for _, tally in new)
    for file, tally in new:
        band = int(tally.seconds.argmax())
        if tally.seconds[band] >= JUDGED_SECONDS:
            own, others = unit(tally.embeddings[band]), unit(embeddings[band] - tally.embeddings[band])
            has_others = seconds[band] - tally.seconds[band] >= JUDGED_SECONDS
            yield Impression(file, own, float(own @ others) if has_others else None)


def doubts(
    name: str, new: Sequence[Impression], names: Sequence[str], prints: Floats, background: Background
) -> Iterator[str]:
    """Warnings on a speaker's new recordings, given everyone's [speakers, dimensions] of voiceprints."""
    unlike_below, alike_above = background.arrays["likeness"].tolist()
    own = names.index(name)
    for impression in new:
        likeness = prints @ impression.voiceprint
        likeness[own] = -1
        closest = int(likeness.argmax())
        if likeness[closest] > max(alike_above, (impression.own_likeness or 0) - AS_CLOSE):
            yield f"{impression.file}: sounds like {names[closest]!r}, who is already enrolled; check who speaks in it"
        elif impression.own_likeness is not None and impression.own_likeness < unlike_below:
            yield f"{impression.file}: sounds unlike the other recordings of {name!r}; check who speaks in it"
