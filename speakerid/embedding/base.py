"""The one interface of all that turns speech into a vector."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.features.speech import Speech
from speakerid.learning.tables import unit

PART_FRAMES = 140
"""A speaker is embedded in parts of at most 2.8 s, about as long as a probe or a clip in training."""


class Embedder(ABC):
    """Gives vectors that lie close together for one voice, in one frequency band.

    Only `embed` is needed. The rest tells the classifier what is known of voices at large, if anything is.
    Threads can share an embedder, and it survives pickling.
    """

    whitening: ClassVar[float] = 0.0
    """How strongly to discount the directions that a store's speakers fill. One that is compensated needs none."""

    @abstractmethod
    def embed(self, window: Speech) -> Floats:
        """[size] of unit length."""

    def embed_speaker(self, windows: Sequence[Speech]) -> Floats:
        """[size] of unit length: the mean of the `parts` of one voice's windows, by their length."""
        parts = self.parts(windows)
        return unit(np.array([part.seconds for part in parts], np.float32) @ np.array(list(map(self.embed, parts))))

    def parts(self, windows: Sequence[Speech]) -> list[Speech]:
        """The stretches that stand for a speaker."""
        return [part for window in windows for part in window.split(PART_FRAMES)]

    def compensate(self, vectors: Floats) -> Floats:
        """[..., size] with less of what microphones, rooms and words add. The map is linear and symmetric."""
        return vectors

    def scoring_weights(self, vectors: Floats) -> Floats:
        """[..., size] whose product with an embedding compares the two as if both were compensated."""
        return self.compensate(unit(self.compensate(vectors)))

    @property
    def cohort_of_speakers(self) -> Floats | None:
        """[voices, size]: the `scoring_weights` of background speakers, as if they were enrolled."""
        return None

    @property
    def cohort_of_probes(self) -> Floats | None:
        """[voices, size]: those of short, degraded clips of background speakers."""
        return None

    def decoys(self, windows: Sequence[Speech]) -> list[Floats]:
        """Embeddings of a speaker's own speech in other voices, which stand in for a cohort where there is none."""
        return []
