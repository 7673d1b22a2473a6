"""What a stretch of speech says about its speaker, as one long vector."""

from functools import cache

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.learning.mixture import Mixture
from speakerid.learning.tables import unit

RELEVANCE = 0.05
"""MAP adaptation's relevance factor, as a share of the frames, so that short and long speech adapt alike."""
RIDGE = 0.6
EMBEDDING_WEIGHT = 0.55


def voice_statistics(rows: Floats, mixture: Mixture, embedding: Floats) -> Floats:
    """From whitened [frames, features]: the adapted means, the precision matrix and the network's embedding."""
    return np.concatenate([unit(mean_shifts(rows, mixture)), unit(precisions(rows)), EMBEDDING_WEIGHT * embedding])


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
