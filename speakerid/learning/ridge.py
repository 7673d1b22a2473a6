"""Ridge regression: minimise the mean squared error + penalty |weights|², with an unpenalised offset."""

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats, Ints
from speakerid.errors import SettingError
from speakerid.learning.gram import Gram, gram_statistics
from speakerid.learning.linear import LinearModel, fit_by_descent, step_scales
from speakerid.learning.polynomial import count_terms
from speakerid.learning.tables import as_weights, check_choice, check_count, check_number, training_table

SOLVERS = ("closed-form", "gd", "sgd")
GD_EPOCHS = 1000
SGD_EPOCHS = 15


def fit_ridge(
    rows: ArrayLike,
    targets: ArrayLike,
    *,
    degree: int = 1,
    penalty: float = 1e-3,
    solver: str = "closed-form",
    epochs: int | None = None,
    row_weights: ArrayLike | None = None,
    seed: int = 0,
) -> LinearModel:
    """Minimise the mean squared error + `penalty` |weights|². The result's `scores` are its predictions.

    Parameters
    ----------
    rows, targets
        [rows, features], and [rows] or [rows, outputs]. To classify, give one column a class, of ones and zeros.
    degree
        Of the polynomial features; 1 is linear.
    penalty
        0 is linear regression, also for collinear columns.
    solver, epochs
        "closed-form", "gd" (up to 1000 steps by default) or "sgd" (15 passes). Step sizes are chosen from the data.
    """
    check_choice("solver", solver, SOLVERS)
    check_number("penalty", penalty)
    if epochs is None:
        epochs = SGD_EPOCHS if solver == "sgd" else GD_EPOCHS
    check_count("epochs", epochs)
    table = training_table(rows)
    values, row_weights = _as_targets(targets, table), as_weights(row_weights, len(table))
    if solver != "sgd":
        gram = gram_statistics(table, values, row_weights, degree)
        return _from_gram(gram, table.shape[1], degree, penalty, solver, epochs)

    def squared_error(scores: Floats, batch: Ints, weights: Floats) -> float:
        errors = scores - values[batch].T
        np.multiply(errors, 2 * weights, out=scores)
        return float(np.vdot(scores, errors)) / 2

    return fit_by_descent(
        table,
        squared_error,
        outputs=values.shape[1],
        curvature=2,
        row_weights=row_weights,
        degree=degree,
        penalty=penalty,
        solver=solver,
        epochs=epochs,
        seed=seed,
    )


def _as_targets(targets: ArrayLike, table: Floats) -> Floats:
    """[rows, outputs] in the table's type, from that or from [rows]."""
    values = np.asarray(targets)
    if values.ndim not in (1, 2) or len(values) != len(table):
        raise SettingError(f"targets have shape {values.shape}; give [{len(table)}] or [{len(table)}, outputs]")
    return training_table(values.reshape(len(table), -1)).astype(table.dtype, copy=False)


def _from_gram(gram: Gram, features: int, degree: int, penalty: float, solver: str, epochs: int) -> LinearModel:
    """The moments give the whole table's exact gradient too, so only "sgd" needs the rows."""
    terms, dtype = count_terms(features, degree), gram.covariance.dtype
    covariance = gram.covariance.astype(np.float64)
    scale = step_scales(covariance.diagonal()[:terms], penalty)[:, None]
    system = (covariance[:terms, :terms] + penalty * np.eye(terms)) / (scale * scale.T)
    cross = covariance[:terms, terms:] / scale
    if solver == "gd":
        solution, gains = _by_gradient_descent(system.astype(dtype), cross.astype(dtype), epochs)
    else:
        # Directions flatter than the statistics' rounding are collinearity: the pseudo-inverse leaves them out.
        solution = np.linalg.pinv(system, rtol=16 * float(np.finfo(dtype).eps), hermitian=True) @ cross
        gains = [float(np.vdot(solution, cross))]
    weights = solution / scale
    offsets = gram.mean[terms:] - gram.mean[:terms] @ weights
    curve = np.maximum(covariance.diagonal()[terms:].sum() - np.array(gains), 0)
    return LinearModel(weights.astype(dtype), offsets.astype(dtype), np.array(features), np.array(degree), curve)


def _by_gradient_descent(system: Floats, cross: Floats, epochs: int) -> tuple[Floats, list[float]]:
    """Solve system @ solution = cross, also giving how far below its start the loss is before each step."""
    solution = np.zeros_like(cross)
    # Steps are stable below 2 / the top eigenvalue.
    learning_rate = 1.8 / max(float(np.linalg.eigvalsh(system)[-1]), 1)
    settled = 100 * np.finfo(cross.dtype).eps * np.linalg.norm(cross)
    gains = []
    for _ in range(epochs):
        half_gradient = system @ solution - cross
        gains.append(float(np.vdot(solution, cross - half_gradient)))
        if np.linalg.norm(half_gradient) <= settled:
            break
        solution -= learning_rate * half_gradient
    return solution, gains
