"""The default's embedding: a GMM supervector, a precision matrix and an x-vector, end to end."""

from functools import cache, cached_property

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.background.model import Band
from speakerid.background.quantised import dequantise
from speakerid.embedding.base import Embedder
from speakerid.features.speech import Speech
from speakerid.learning.mixture import Mixture
from speakerid.learning.tables import unit

RELEVANCE = 0.05
"""MAP adaptation's relevance factor, as a share of the frames, so that short and long speech adapt alike."""
RIDGE = 0.6
XVECTOR_WEIGHT = 0.55


class XVector(Embedder):
    """The TDNN's part alone: short, and nearly free beside the whole. It takes each window in its own band."""

    def __init__(self, band: Band) -> None:
        self._network = band.network

    def embed(self, window: Speech) -> Floats:
        return self._network.embed(window, narrowband=window.narrowband)


class Supervector(Embedder):
    """Compensated by nuisance attribute projection (NAP; Solomonoff, Campbell and Boardman, 2005)."""

    def __init__(self, band: Band) -> None:
        self._band = band

    def embed(self, window: Speech) -> Floats:
        return unit(self.uncentred(window) - self._band.arrays["centre"])

    def uncentred(self, window: Speech) -> Floats:
        """[size], before the average voice is taken off."""
        band = self._band
        rows = band.pca.apply(band.cepstra(window))
        xvector = band.network.embed(window, narrowband=band.narrowband)
        return np.concatenate([unit(mean_shifts(rows, band.mixture)), unit(precisions(rows)), XVECTOR_WEIGHT * xvector])

    def compensate(self, vectors: Floats) -> Floats:
        """Shrinks the directions in which one voice varies most, until it varies alike in all of them."""
        removed = 1 - np.sqrt(1 - self._band.arrays["nuisance_share"])
        return vectors - (vectors @ self._nuisance.T * removed) @ self._nuisance

    @cached_property
    def cohort_of_speakers(self) -> Floats:
        return dequantise(self._band.arrays, "speakers")

    @cached_property
    def cohort_of_probes(self) -> Floats:
        return dequantise(self._band.arrays, "probes")

    @cached_property
    def _nuisance(self) -> Floats:
        return dequantise(self._band.arrays, "nuisance")


def mean_shifts(rows: Floats, mixture: Mixture) -> Floats:
    """How far one step of MAP-EM moves each of the mixture's means towards the rows.

    Scaled as in Campbell, Sturim and Reynolds (2006): distances between two such supervectors bound the
    divergence between the two adapted mixtures.
    """
    posteriors = mixture.posteriors(rows).T
    counts = posteriors @ np.ones((len(rows), 1), np.float32)
    shifts = (posteriors @ rows - counts * mixture.means) / (counts + RELEVANCE * len(rows))
    return (shifts * np.sqrt(mixture.weights[:, None] / mixture.covariances)).ravel()


def precisions(rows: Floats) -> Floats:
    """The lower triangle of the inverse of the rows' second moments, less its mean diagonal.

    Inverting evens out the few directions that noise or a long vowel inflate, as the matrix logarithm would,
    at a quarter of the cost.
    """
    size = rows.shape[1]
    moments = rows.T @ rows
    moments *= size / (moments.trace() + 1e-20)
    moments.ravel()[:: size + 1] += RIDGE
    inverse = np.linalg.inv(moments).ravel()
    inverse[:: size + 1] -= inverse[:: size + 1].sum() / size
    return inverse[_lower_triangle(size)]


@cache
def _lower_triangle(size: int) -> Ints:
    return np.tri(size, dtype=bool).ravel().nonzero()[0]
