"""Multinomial logistic regression."""

from numpy.typing import ArrayLike

from speakerid.learning.descent import cross_entropy
from speakerid.learning.linear import LinearModel, fit_by_descent
from speakerid.learning.tables import as_labels, as_weights, check_choice, check_number, training_table

SOLVERS = ("adam", "sgd", "gd")


def fit_logistic(
    rows: ArrayLike,
    labels: ArrayLike,
    *,
    degree: int = 1,
    penalty: float = 1e-3,
    solver: str = "adam",
    epochs: int = 10,
    row_weights: ArrayLike | None = None,
    seed: int = 0,
) -> LinearModel:
    """Minimise the mean negative log-likelihood + `penalty` |weights|². The result's `scores` are logits.

    Parameters
    ----------
    rows, labels
        [rows, features], and [rows] of class numbers counted from 0.
    degree
        Of the polynomial features; 1 is linear.
    solver, epochs
        "adam", "sgd" or "gd". The last takes one step an epoch, so it needs more of them. Step sizes are chosen from
        the data.
    """
    table = training_table(rows)
    numbers, classes = as_labels(labels, len(table))
    check_number("penalty", penalty)
    check_choice("solver", solver, SOLVERS)
    return fit_by_descent(
        table,
        lambda scores, batch, weights: cross_entropy(scores, numbers[batch], weights),
        outputs=classes,
        curvature=0.5,  # Böhning's bound (1992) on the Hessian of log-sum-exp.
        row_weights=as_weights(row_weights, len(table)),
        degree=degree,
        penalty=penalty,
        solver=solver,
        epochs=epochs,
        seed=seed,
    )
