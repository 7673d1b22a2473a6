"""Linear models over polynomial features, and their fitting by gradient steps for any loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats, Ints
from speakerid.learning.descent import choose_batch_size, descend
from speakerid.learning.optimisers import MOMENTUM, SGD, Adam, Optimiser
from speakerid.learning.polynomial import count_terms, polynomial_features
from speakerid.learning.tables import as_table, blocks, column_means, seeded

CURVATURE_ROWS = 4096

Loss = Callable[[Floats, Ints, Floats], float]
"""From [outputs, rows] of scores, row numbers and row weights to the summed loss; leaves its gradient in the scores."""


@dataclass(frozen=True, eq=False)
class LinearModel:
    weights: Floats
    """[terms, outputs]"""
    offsets: Floats
    """[outputs]"""
    features: Ints
    """A scalar, the number of columns before the polynomial expansion."""
    degree: Ints
    """A scalar."""
    curve: Floats
    """Mean loss plus penalty at each iteration; one value for a closed form."""

    def scores(self, rows: ArrayLike) -> Floats:
        """[rows, outputs]: predictions for ridge, logits for a logistic model."""
        table = as_table(rows, columns=int(self.features))
        result = np.empty((len(table), len(self.offsets)), table.dtype)
        for block in blocks(len(table), len(self.weights)):
            result[block] = polynomial_features(table[block], int(self.degree)) @ self.weights + self.offsets
        return result


def step_scales(variances: Floats, penalty: float) -> Floats:
    """Divisors that give every term the same curvature, so that one learning rate suits all of them."""
    return np.sqrt(np.where(variances > 0, variances, 1) + penalty)


def fit_by_descent(
    table: Floats,
    loss: Loss,
    *,
    outputs: int,
    curvature: float,
    row_weights: Floats,
    degree: int,
    penalty: float,
    solver: str,
    epochs: int,
    seed: int,
) -> LinearModel:
    """Minimise mean `loss` + `penalty` |weights|², where `curvature` bounds the loss's second derivative.

    Terms are made a batch at a time, so the expanded table is never held in memory.
    """
    random, terms = seeded(seed), count_terms(table.shape[1], degree)
    row_weights = (row_weights / row_weights.mean()).astype(table.dtype)
    mean, scale = _term_statistics(table, degree, penalty, row_weights)
    shrink = penalty / scale**2
    parameters = np.zeros((outputs, terms + 1), table.dtype)
    weights, offsets = parameters[:, :-1], parameters[:, -1:]

    def standardised(batch: Ints) -> Floats:
        expanded = polynomial_features(table[batch], degree)
        expanded -= mean
        expanded *= 1 / scale
        return expanded

    def objective(batch: Ints) -> tuple[float, Floats]:
        gradient = np.zeros_like(parameters)
        np.multiply(weights, 2 * shrink, out=gradient[:, :-1])
        total = float(np.vdot(gradient, parameters)) / 2
        for block in blocks(len(batch), terms):
            inputs = standardised(batch[block])
            scores = weights @ inputs.T + offsets
            total += loss(scores, batch[block], row_weights[batch[block]] / len(batch))
            gradient[:, :-1] += scores @ inputs
            gradient[:, -1] += scores.sum(axis=1)
        return total, gradient

    batch_size = len(table) if solver == "gd" else choose_batch_size(len(table))
    optimiser: Optimiser
    if solver == "adam":
        optimiser = Adam([parameters], learning_rate=0.3 / terms**0.5)
    else:
        drawn = random.permutation(len(table))[:CURVATURE_ROWS]
        noise = 0 if batch_size == len(table) else 1 / (batch_size * (1 - MOMENTUM))
        sharpness = _sharpness(standardised(drawn), row_weights[drawn], noise, random)
        optimiser = SGD([parameters], learning_rate=1 / (curvature * sharpness + 2 * float(shrink.max())))
    curve = list(descend(optimiser, objective, count=len(table), batch_size=batch_size, epochs=epochs, random=random))
    plain = np.ascontiguousarray((weights / scale).T)
    return LinearModel(plain, offsets[:, 0] - mean @ plain, np.array(table.shape[1]), np.array(degree), np.array(curve))


def _term_statistics(table: Floats, degree: int, penalty: float, row_weights: Floats) -> tuple[Floats, Floats]:
    # Sums are taken about a point inside the data, or large means would swamp the variances.
    origin = polynomial_features(column_means(table)[None], degree)[0]
    first, second = np.zeros(len(origin)), np.zeros(len(origin))
    for block in blocks(len(table), len(origin)):
        centred = polynomial_features(table[block], degree) - origin
        first += row_weights[block] @ centred / len(table)
        second += row_weights[block] @ centred**2 / len(table)
    return np.asarray(origin + first, table.dtype), step_scales(second - first**2, penalty).astype(table.dtype)


def _sharpness(inputs: Floats, row_weights: Floats, noise: float, random: np.random.Generator) -> float:
    """The top eigenvalue of the inputs' covariance, by power iteration, plus what a batch's `noise` adds to it."""
    inputs = inputs * np.sqrt(row_weights)[:, None]
    direction, top = np.asarray(random.normal(size=inputs.shape[1]), inputs.dtype), 1.0
    for _ in range(20):
        direction = inputs @ direction @ inputs / len(inputs)
        # The offset's own curvature is 1.
        top = max(float(np.linalg.norm(direction)), 1.0)
        direction /= top
    squares = (inputs**2).sum(axis=1, dtype=np.float64) + 1
    # Long rows are what make a step overshoot, so each row's squared length is weighted by itself.
    return top + noise * float(squares @ squares / squares.sum())
