"""Weighted Gaussian log-densities, arranged so that scoring rows against all of them is one matrix product."""

from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Floats

LOG_ZERO = -1e30
"""The log-weight of an absent Gaussian; a true minus infinity would put NaN in the product."""


class Densities(NamedTuple):
    origin: Floats
    """[features], subtracted from rows first, since expanded squares cancel badly far from zero."""
    matrix: Floats
    """Diagonal: [gaussians, 1 + 2 features], on (1, x, x²). Full: [gaussians * features, 1 + features], whitening."""
    constants: Floats | None
    """[gaussians, 1] for full covariances; diagonal ones have theirs in `matrix`."""

    def expand(self, rows: Floats) -> Floats:
        """[terms, rows]: 1, x and, for diagonal covariances, x², about the origin."""
        features = len(self.origin)
        terms = np.empty((self.matrix.shape[1], len(rows)), rows.dtype)
        terms[0] = 1
        centred = np.subtract(rows.T, self.origin[:, None], out=terms[1 : features + 1])
        if self.constants is None:
            np.square(centred, out=terms[features + 1 :])
        return terms

    def log_joint(self, terms: Floats) -> Floats:
        """[gaussians, rows] of log(weight * density). Rows come last as NumPy reduces fastest over a first axis."""
        product = self.matrix @ terms
        if self.constants is None:
            return product
        whitened = product.reshape(len(self.constants), len(self.origin), -1)
        return self.constants - np.einsum("gfr,gfr->gr", whitened, whitened)


def prepare_densities(weights: Floats, means: Floats, covariances: Floats, *, like: Floats) -> Densities:
    """From [gaussians], [gaussians, features] and variances or covariance matrices, for rows of the type of `like`."""
    weights, means, covariances = (array.astype(np.float64) for array in (weights, means, covariances))
    origin = (weights @ means / weights.sum()).astype(like.dtype)
    means = means - origin
    constants = np.log(weights, out=np.full_like(weights, LOG_ZERO), where=weights > 0)
    constants -= 0.5 * len(origin) * np.log(2 * np.pi)
    if covariances.ndim == 2:
        constants -= 0.5 * (np.log(covariances) + means**2 / covariances).sum(axis=1)
        matrix = np.column_stack([constants, means / covariances, -0.5 / covariances])
        return Densities(origin, matrix.astype(like.dtype), None)
    roots = np.linalg.cholesky(covariances)
    constants -= np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
    whitening = np.linalg.inv(roots) * np.sqrt(0.5)
    matrix = np.concatenate([-whitening @ means[:, :, None], whitening], axis=2).reshape(-1, 1 + len(origin))
    return Densities(origin, matrix.astype(like.dtype), constants[:, None].astype(like.dtype))
