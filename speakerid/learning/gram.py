"""All that least squares needs to know of a table, gathered a block of rows at a time."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.learning.polynomial import polynomial_features

BLOCK_ROWS = 4096


class Gram(NamedTuple):
    """Weighted moments of the columns [polynomial terms, targets]."""

    weight: float
    """The rows' total."""
    mean: Floats
    """[terms + targets]"""
    covariance: Floats
    """[terms + targets, terms + targets], in the rows' type. Raw sums of products would lose it to rounding."""


def gram_statistics(table: Floats, targets: Floats, weights: Floats, degree: int) -> Gram:
    """From [rows, features], [rows, targets] and [rows]."""
    counted = np.flatnonzero(weights)
    chunks = np.array_split(counted, -(-len(counted) // BLOCK_ROWS))
    return reduce(_pool, (_summarise(table[chunk], targets[chunk], weights[chunk], degree) for chunk in chunks))


def _summarise(table: Floats, targets: Floats, weights: Floats, degree: int) -> Gram:
    columns = np.vstack([polynomial_features(table, degree).T, targets.T])
    shares = (weights / weights.sum()).astype(table.dtype)
    # Centring on a row first leaves a constant column exactly zero.
    origin = columns[:, 0].astype(np.float64)
    columns -= columns[:, :1].copy()
    offset = columns @ shares
    columns -= offset[:, None]
    columns *= np.sqrt(shares)
    return Gram(float(weights.sum()), origin + offset, columns @ columns.T)


def _pool(first: Gram, second: Gram) -> Gram:
    """The law of total covariance: the mean of the parts' covariances plus the covariance of their means."""
    weight = first.weight + second.weight
    shares = np.array([first.weight, second.weight]) / weight
    offsets = np.stack([first.mean, second.mean]) - first.mean
    shift = shares @ offsets
    covariance = (offsets - shift).T * shares @ (offsets - shift)
    covariance += shares[0] * first.covariance
    covariance += shares[1] * second.covariance
    return Gram(weight, first.mean + shift, covariance.astype(first.covariance.dtype))
