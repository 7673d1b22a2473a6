"""All that least squares needs to know of a table, in a form that adds up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats, Ints
from speakerid.errors import SettingError
from speakerid.learning.polynomial import count_terms, polynomial_features
from speakerid.learning.tables import as_weights, training_table

BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Gram:
    """Weighted moments of the columns [polynomial terms, targets]. Those of two tables add up to those of both."""

    weight: Floats
    """A scalar, the rows' total weight."""
    mean: Floats
    """[terms + targets]"""
    covariance: Floats
    """[terms + targets, terms + targets], in the rows' type. Raw sums of products would lose it to rounding."""
    features: Ints
    """A scalar, the number of columns before the polynomial expansion."""
    degree: Ints
    """A scalar."""

    @property
    def terms(self) -> int:
        return count_terms(int(self.features), int(self.degree))

    def __add__(self, other: "Gram") -> "Gram":
        return _pool([self, other], np.array([self.weight, other.weight]))


def as_targets(targets: ArrayLike, table: Floats) -> Floats:
    """[rows, outputs] in the table's type, from that or from [rows]."""
    values = np.asarray(targets)
    if values.ndim not in (1, 2) or len(values) != len(table):
        raise SettingError(f"targets have shape {values.shape}; give [{len(table)}] or [{len(table)}, outputs]")
    return training_table(values.reshape(len(table), -1)).astype(table.dtype, copy=False)


def gram_statistics(
    rows: ArrayLike, targets: ArrayLike | None = None, *, degree: int = 1, row_weights: ArrayLike | None = None
) -> Gram:
    """Summarise rows and their targets. Give no targets for the rows of one class, to pass to `one_against_rest`."""
    table = training_table(rows)
    values = table[:, :0] if targets is None else as_targets(targets, table)
    weights = as_weights(row_weights, len(table))
    counted = np.flatnonzero(weights)
    chunks = np.array_split(counted, -(-len(counted) // BLOCK_ROWS))
    parts = (_summarise(table[chunk], values[chunk], weights[chunk], degree) for chunk in chunks)
    return sum(parts, next(parts))


def one_against_rest(classes: Sequence[Gram], *, class_weights: ArrayLike | None = None) -> Gram:
    """Join the statistics of each class's rows, with a target for each class: 1 on its own rows and 0 on the others.

    Classes weigh the same by default, however many rows each has.
    """
    weights = as_weights(class_weights, len(classes), name="class_weights")
    pooled, shares = _pool(classes, weights), weights / weights.sum()
    cross = shares[:, None] * (np.stack([gram.mean for gram in classes]) - pooled.mean)
    blocks = [[pooled.covariance, cross.T], [cross, np.diag(shares) - np.outer(shares, shares)]]
    covariance = np.block(blocks).astype(pooled.covariance.dtype)
    return Gram(pooled.weight, np.concatenate([pooled.mean, shares]), covariance, pooled.features, pooled.degree)


def _summarise(table: Floats, targets: Floats, weights: Floats, degree: int) -> Gram:
    columns = np.vstack([polynomial_features(table, degree).T, targets.T])
    shares = (weights / weights.sum()).astype(table.dtype)
    # Centring on a row first leaves a constant column exactly zero.
    origin = columns[:, 0].astype(np.float64)
    columns -= columns[:, :1].copy()
    offset = columns @ shares
    columns -= offset[:, None]
    columns *= np.sqrt(shares)
    return Gram(
        np.array(weights.sum()), origin + offset, columns @ columns.T, np.array(table.shape[1]), np.array(degree)
    )


def _pool(parts: Sequence[Gram], weights: Floats) -> Gram:
    """The law of total covariance: the mean of the parts' covariances plus the covariance of their means."""
    if len({(int(part.features), int(part.degree), len(part.mean)) for part in parts}) != 1:
        raise SettingError("these statistics cannot be joined; make all with the same features, degree and targets")
    first, shares = parts[0], weights / weights.sum()
    offsets = np.stack([part.mean for part in parts]) - first.mean
    shift = shares @ offsets
    covariance = (offsets - shift).T * shares @ (offsets - shift)
    for share, part in zip(shares, parts, strict=True):
        covariance += share * part.covariance
    coarsest = min((part.covariance.dtype for part in parts), key=lambda dtype: dtype.itemsize)
    return Gram(np.array(weights.sum()), first.mean + shift, covariance.astype(coarsest), first.features, first.degree)
