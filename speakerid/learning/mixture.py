"""Gaussian mixtures: scoring, and fitting by expectation-maximisation."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats
from speakerid.errors import SettingError
from speakerid.learning.densities import Densities, prepare_densities
from speakerid.learning.tables import (
    as_table,
    blocks,
    check_choice,
    check_count,
    check_number,
    exponentiate,
    mean_and_scale,
    training_table,
)

COVARIANCES = ("diagonal", "full")
EMPTY_COUNT = 1e-6
"""A component that explains less of a row than this keeps its mean and covariance."""


class Statistics(NamedTuple):
    """Posterior-weighted sums over rows, in float64."""

    counts: Floats
    """[components]"""
    first: Floats
    """[components, features], sums of x."""
    second: Floats
    """Sums of x², [components, features], or for a full mixture of x xᵀ, [components, features, features]."""
    log_likelihood: Floats
    """A scalar, the sum over the rows."""


@dataclass(frozen=True, eq=False)
class _Gaussians:
    weights: Floats
    means: Floats
    covariances: Floats

    @cached_property
    def _prepared(self) -> dict[str, Densities]:
        return {}

    def _densities(self, table: Floats) -> Densities:
        if table.dtype.char not in self._prepared:
            flat = (a.reshape(-1, *a.shape[self.weights.ndim :]) for a in (self.weights, self.means, self.covariances))
            self._prepared[table.dtype.char] = prepare_densities(*flat, like=table)
        return self._prepared[table.dtype.char]

    def log_likelihood(self, rows: ArrayLike) -> Floats:
        """Each row's log-density in nats: [rows] for a mixture, [rows, mixtures] for a stack."""
        table = as_table(rows, columns=self.means.shape[-1])
        densities = self._densities(table)
        result = np.empty((*self.weights.shape[:-1], len(table)), table.dtype)
        for block in blocks(len(table), len(densities.matrix)):
            joint = densities.log_joint(densities.expand(table[block])).reshape(*self.weights.shape, -1)
            result[..., block] = exponentiate(joint, axis=-2)[1][..., 0, :]
        return result.T


@dataclass(frozen=True, eq=False)
class Mixture(_Gaussians):
    """`weights` [components], `means` [components, features], and `covariances` as variances or as full matrices."""

    curve: Floats
    """Mean log-likelihood of the training rows at the start of each iteration."""

    def posteriors(self, rows: ArrayLike) -> Floats:
        """[rows, components], each row summing to 1."""
        table = as_table(rows, columns=self.means.shape[1])
        densities = self._densities(table)
        result = np.empty((len(self.weights), len(table)), table.dtype)
        for block in blocks(len(table), len(densities.matrix)):
            joint = densities.log_joint(densities.expand(table[block]))
            np.divide(joint, exponentiate(joint, axis=0)[0], out=result[:, block])
        return result.T

    def statistics(self, rows: ArrayLike) -> Statistics:
        """Sum the rows' moments by component. Memory does not grow with the number of rows."""
        table = as_table(rows, columns=self.means.shape[1])
        return _shift(self._e_step(table), self._densities(table).origin.astype(np.float64))

    def _e_step(self, table: Floats) -> Statistics:
        """The statistics of the rows less the densities' origin."""
        densities = self._densities(table)
        (components, features), full = self.means.shape, self.covariances.ndim == 3
        moments = np.zeros((components, densities.matrix.shape[1]))
        second = np.zeros(self.covariances.shape) if full else moments[:, features + 1 :]
        total = np.zeros(())
        for block in blocks(len(table), max(densities.matrix.shape)):
            terms = densities.expand(table[block])
            posteriors = densities.log_joint(terms)
            sums, log_likelihood = exponentiate(posteriors, axis=0)
            posteriors *= 1 / sums
            total += log_likelihood.sum(dtype=np.float64)
            moments += posteriors @ terms.T
            if full:
                weighted = (posteriors[:, None, :] * terms[1:]).reshape(components * features, -1)
                second += (weighted @ terms[1:].T).reshape(second.shape)
        return Statistics(moments[:, 0], moments[:, 1 : features + 1], second, total)


@dataclass(frozen=True, eq=False)
class MixtureStack(_Gaussians):
    """Many mixtures scored in one product: the arrays of `Mixture`, each with a first axis of mixtures."""


def fit_mixture(
    rows: ArrayLike,
    components: int,
    *,
    covariance: str = "diagonal",
    seed: int = 0,
    max_iterations: int = 100,
    tolerance: float = 1e-3,
    variance_floor: float = 1e-3,
    start: Mixture | None = None,
) -> Mixture:
    """Fit a Gaussian mixture by expectation-maximisation. The result's `curve` shows whether it converged.

    Parameters
    ----------
    rows
        [rows, features]
    components
        How many Gaussians; there are never more than rows.
    covariance
        "diagonal" or "full".
    tolerance
        Stop when an iteration changes the mean log-likelihood by less than this many nats.
    variance_floor
        The least variance, as a share of each column's own (of 1 for a constant column), so units do not matter.
    start
        The mixture to start from, in place of k-means.
    """
    table = training_table(rows)
    check_count("components", components)
    check_choice("covariance", covariance, COVARIANCES)
    check_count("max_iterations", max_iterations)
    check_number("tolerance", tolerance)
    check_number("variance_floor", variance_floor, positive=True)
    floor = variance_floor * mean_and_scale(table)[1].astype(np.float64) ** 2
    shape = (components, *floor.shape * (2 if covariance == "full" else 1))
    if start is not None and start.covariances.shape != shape:
        raise SettingError(f"start has covariances of shape {start.covariances.shape}; give a mixture with {shape}")
    mixture = start or _from_kmeans(table, components, floor, full=covariance == "full", seed=seed)
    curve: list[float] = []
    while len(curve) < max_iterations and (len(curve) < 2 or abs(curve[-1] - curve[-2]) >= tolerance):
        statistics = mixture._e_step(table)
        curve.append(float(statistics.log_likelihood) / len(table))
        mixture = _m_step(mixture, statistics, mixture._densities(table).origin, floor)
    weights, means = mixture.weights.astype(table.dtype), mixture.means.astype(table.dtype)
    # Rounding a nearly singular matrix to float32 can make it indefinite.
    covariances = mixture.covariances if covariance == "full" else mixture.covariances.astype(table.dtype)
    return Mixture(weights, means, covariances, np.array(curve))


def _shift(statistics: Statistics, origin: Floats) -> Statistics:
    """The statistics of x + origin, from those of x."""
    first = statistics.first + statistics.counts[:, None] * origin
    if statistics.second.ndim == 2:
        second = statistics.second + (statistics.first + first) * origin
    else:
        second = statistics.second + statistics.first[:, :, None] * origin + origin[:, None] * first[:, None, :]
    return Statistics(statistics.counts, first, second, statistics.log_likelihood)


def _from_kmeans(table: Floats, components: int, floor: Floats, *, full: bool, seed: int) -> Mixture:
    from speakerid.learning.kmeans import fit_kmeans  # Scoring, which must start quickly, has no use for it.

    codebook = fit_kmeans(table, components, seed=seed, tolerance=1e-3)
    labels = codebook.assign(table)
    counts = np.bincount(labels, minlength=len(codebook.centres))
    covariances = []
    for centre, members in zip(codebook.centres, np.split(labels.argsort(), counts.cumsum()[:-1]), strict=True):
        offsets = table[members].astype(np.float64) - centre
        covariances.append((offsets.T @ offsets if full else (offsets**2).sum(axis=0)) / max(len(members), 1))
    return Mixture(counts / len(table), codebook.centres, _floored(np.array(covariances), floor), np.empty(0))


def _m_step(mixture: Mixture, statistics: Statistics, origin: Floats, floor: Floats) -> Mixture:
    counts = np.maximum(statistics.counts, EMPTY_COUNT)[:, None]
    offsets = statistics.first / counts
    if statistics.second.ndim == 2:
        covariances = statistics.second / counts - offsets**2
    else:
        covariances = statistics.second / counts[:, :, None] - offsets[:, :, None] * offsets[:, None, :]
    means, empty = offsets + origin, statistics.counts < EMPTY_COUNT
    means[empty], covariances[empty] = mixture.means[empty], mixture.covariances[empty]
    return Mixture(statistics.counts / statistics.counts.sum(), means, _floored(covariances, floor), mixture.curve)


def _floored(covariances: Floats, floor: Floats) -> Floats:
    """The likeliest covariances with at least the floor in every direction. Adding it could lower the likelihood."""
    if covariances.ndim == 2:
        return np.maximum(covariances, floor)
    units = np.outer(np.sqrt(floor), np.sqrt(floor))
    variances, axes = np.linalg.eigh(covariances / units)
    return (axes * np.maximum(variances, 1)[:, None, :]) @ axes.transpose(0, 2, 1) * units
