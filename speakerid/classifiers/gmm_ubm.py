"""The default: each speaker's mixture adapted from the background's, compared after channel compensation."""

from functools import cached_property

from speakerid.classifiers.embedding import EmbeddingClassifier
from speakerid.embedding.supervector import Supervector


class GmmUbm(EmbeddingClassifier):
    description = (
        "Gaussian mixtures adapted from a background model, with channel compensation. "
        "The best choice without a download: holds on another day, in noise and on the phone."
    )
    version = 2

    @cached_property
    def embedder(self) -> Supervector:
        return Supervector(self.band)
