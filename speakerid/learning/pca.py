"""Principal component analysis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats
from speakerid.errors import SettingError
from speakerid.learning.tables import as_table, blocks, check_count, column_means, training_table


@dataclass(frozen=True, eq=False)
class Projection:
    mean: Floats
    """[features]"""
    components: Floats
    """[features, kept], any whitening folded in."""
    variances: Floats
    """[kept], the data's variance along each component before whitening, largest first."""

    def apply(self, rows: ArrayLike) -> Floats:
        """[rows, features] to [rows, kept]."""
        table = as_table(rows, columns=len(self.mean))
        return (table - self.mean.astype(table.dtype, copy=False)) @ self.components.astype(table.dtype, copy=False)


def fit_pca(rows: ArrayLike, *, keep: int | float, whiten: bool = False) -> Projection:
    """Find the directions of most variance. The result's `apply` projects rows onto them.

    Parameters
    ----------
    rows
        [rows, features]
    keep
        An int is a number of components; fewer are kept if the table has fewer rows or columns.
        A float in (0, 1] is the share of variance to explain.
    whiten
        Scale each component to unit variance, except those along which the data do not vary.
    """
    table = training_table(rows)
    mean = column_means(table)
    variances, axes = _axes_by_svd(table, mean) if len(table) < table.shape[1] else _axes_by_covariance(table, mean)
    # What is left of a zero variance is rounding, of the decomposition or of the input itself.
    rounding = len(mean) * max(np.finfo(np.float64).eps, float(np.finfo(table.dtype).eps) ** 2)
    variances = np.where(variances > rounding * variances[0], variances, 0)
    kept = count_kept(variances, keep)
    variances, axes = variances[:kept], axes[:, :kept]
    # An axis and its negative are equally valid, and LAPACK builds differ: make the largest entry positive.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(kept)])
    if whiten:
        axes /= np.sqrt(np.where(variances > 0, variances, 1))
    return Projection(mean, np.ascontiguousarray(axes, table.dtype), variances.astype(table.dtype))


def _axes_by_covariance(table: Floats, mean: Floats) -> tuple[Floats, Floats]:
    scatter = np.zeros((len(mean), len(mean)))
    for block in blocks(*table.shape):
        centred = table[block].astype(np.float64) - mean
        scatter += centred.T @ centred
    variances, axes = np.linalg.eigh(scatter / max(len(table) - 1, 1))
    return variances[::-1], axes[:, ::-1]


def _axes_by_svd(table: Floats, mean: Floats) -> tuple[Floats, Floats]:
    centred = table.astype(np.float64) - mean
    _, singular_values, axes = np.linalg.svd(centred - centred.mean(axis=0), full_matrices=False)
    return singular_values**2 / max(len(table) - 1, 1), axes.T


def count_kept(variances: Floats, keep: int | float) -> int:
    """How many of the falling `variances` a `keep`, as in `fit_pca`, stands for."""
    if not isinstance(keep, float | np.floating):
        check_count("keep", keep)
        return min(keep, len(variances))
    if not 0 < keep <= 1:
        raise SettingError(f"keep is {keep!r}; give a whole number of components or a share of variance in (0, 1]")
    explained = np.cumsum(variances)
    return int(np.searchsorted(explained, keep * explained[-1])) + 1
