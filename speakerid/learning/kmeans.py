"""k-means clustering: k-means++ to start, then Lloyd's iterations."""

from __future__ import annotations  # Spares `identify` the import of numpy.random.

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats, Ints
from speakerid.learning.tables import (
    as_table,
    blocks,
    check_count,
    check_number,
    column_means,
    seeded,
    training_table,
    with_ones,
)

SEEDING_ROWS_PER_CLUSTER = 64


@dataclass(frozen=True, eq=False)
class Codebook:
    centres: Floats
    """[clusters, features]"""
    curve: Floats
    """Mean squared distance to the nearest centre, after each iteration."""

    def assign(self, rows: ArrayLike) -> Ints:
        """[rows], the number of each row's nearest centre."""
        table = as_table(rows, columns=self.centres.shape[1])
        origin = self.centres.mean(axis=0).astype(table.dtype)
        return _nearest(with_ones(table - origin), self.centres - origin)

    def distortion(self, rows: ArrayLike) -> Floats:
        """[rows], each row's squared distance to its nearest centre."""
        table = as_table(rows)
        return _squared_norms(table - self.centres.astype(table.dtype, copy=False)[self.assign(table)])


@dataclass(frozen=True, eq=False)
class CodebookStack:
    """Many codebooks of one size, searched in one product."""

    centres: Floats
    """[codebooks, clusters, features]"""

    def distortion(self, rows: ArrayLike) -> Floats:
        """[rows, codebooks], each row's squared distance to the nearest centre of each."""
        table, (origin, matrix) = as_table(rows, columns=self.centres.shape[2]), self._search
        result = np.empty((len(self.centres), len(table)), table.dtype)
        for block in blocks(len(table), len(matrix)):
            centred = table[block] - origin
            distances = (matrix @ with_ones(centred).T).reshape(*self.centres.shape[:2], -1)
            result[:, block] = distances.min(axis=1) + _squared_norms(centred)
        return result.T

    @cached_property
    def _search(self) -> tuple[Floats, Floats]:
        centres = self.centres.reshape(-1, self.centres.shape[2])
        origin = column_means(centres)
        return origin, _distance_matrix(centres - origin, centres).T


def fit_kmeans(
    rows: ArrayLike,
    clusters: int,
    *,
    seed: int = 0,
    max_iterations: int = 100,
    tolerance: float = 1e-4,
    start: ArrayLike | None = None,
) -> Codebook:
    """Cluster rows by their squared distance to a centre.

    Parameters
    ----------
    rows
        [rows, features]
    clusters
        How many; there are never more than rows.
    tolerance
        Stop when an iteration lowers the distortion by no more than this share of it.
    start
        [clusters, features], the first centres in place of k-means++.
    """
    table = training_table(rows)
    check_count("clusters", clusters)
    check_count("max_iterations", max_iterations)
    check_number("tolerance", tolerance)
    # Distances come from |x|² - 2 x·c + |c|², which cancels badly far from the origin.
    origin = column_means(table)
    points = with_ones(table - origin)
    if start is None:
        centres = _seed_centres(points, min(clusters, len(table)), seeded(seed))
    else:
        centres = as_table(start, columns=table.shape[1]) - origin
    centres, curve = _lloyd(points, centres.astype(np.float64), max_iterations, tolerance)
    return Codebook((centres + origin).astype(table.dtype), np.array(curve))


def _squared_norms(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def _distance_matrix(centres: Floats, like: Floats) -> Floats:
    """The matrix that takes [x, 1] to |x - c|² - |x|² for each centre c."""
    return np.vstack([-2 * centres.T, _squared_norms(centres)], dtype=like.dtype)


def _nearest(points: Floats, centres: Floats) -> Ints:
    matrix = _distance_matrix(centres, points)
    labels = np.empty(len(points), np.intp)
    for block in blocks(len(points), len(centres)):
        (points[block] @ matrix).argmin(axis=1, out=labels[block])
    return labels


def _seed_centres(points: Floats, clusters: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007): the best of a few draws weighted by squared distance."""
    drawn = points[random.permutation(len(points))[: SEEDING_ROWS_PER_CLUSTER * clusters]]
    norms = _squared_norms(drawn[:, :-1])
    as_centres = np.column_stack([-2 * drawn[:, :-1], norms, np.ones_like(norms)])
    as_points = np.vstack([drawn.T, norms])
    chosen = [0]
    distances = np.maximum(as_centres[0] @ as_points, 0)
    for draws in random.random((clusters - 1, 2 + int(np.log(clusters)))):
        cumulative = distances.cumsum(dtype=np.float64)
        candidates = cumulative.searchsorted(draws * cumulative[-1])
        outcomes = np.minimum(as_centres[candidates] @ as_points, distances)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(candidates[best])
        distances = np.maximum(outcomes[best], 0)
    return drawn[chosen, :-1]


def _sum_by_label(points: Floats, labels: Ints, clusters: int) -> Floats:
    sums = np.zeros((clusters, points.shape[1]))
    for block in blocks(len(points), clusters):
        members = np.zeros((block.stop - block.start, clusters), points.dtype)
        members[np.arange(len(members)), labels[block]] = 1
        sums += members.T @ points[block]
    return sums


def _lloyd(points: Floats, centres: Floats, max_iterations: int, tolerance: float) -> tuple[Floats, list[float]]:
    clusters = len(centres)
    total = _squared_norms(points[:, :-1]).sum(dtype=np.float64)
    labels = _nearest(points, centres)
    sums = _sum_by_label(points, labels, clusters)
    curve: list[float] = []
    while True:
        counts = sums[:, -1:]
        centres = np.where(counts > 0, sums[:, :-1] / np.maximum(counts, 1), centres)
        curve.append(max(total - (counts * centres**2).sum(), 0) / len(points))
        if len(curve) == max_iterations or (len(curve) > 1 and curve[-2] - curve[-1] <= tolerance * curve[-1]):
            return centres, curve
        previous, labels = labels, _nearest(points, centres)
        # Few rows change cluster, so correcting the sums is far cheaper than adding them up again.
        moved = np.flatnonzero(labels != previous)
        sums += _sum_by_label(points[moved], labels[moved], clusters)
        sums -= _sum_by_label(points[moved], previous[moved], clusters)
