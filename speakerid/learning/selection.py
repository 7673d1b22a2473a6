"""Feature selection: keep some columns as they are, where PCA would mix all of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats, Ints
from speakerid.learning.bins import discretise
from speakerid.learning.boosting import fit_adaboost
from speakerid.learning.naive_bayes import fit_naive_bayes
from speakerid.learning.tables import (
    as_labels,
    as_table,
    balanced_weights,
    check_choice,
    check_count,
    hold_out,
    seeded,
    training_table,
)

METHODS = ("adaboost", "forward", "backward")
HELD_OUT_SHARE = 0.3
MAX_HELD_OUT_ROWS = 10_000
ROUNDS_PER_FEATURE = 3


@dataclass(frozen=True, eq=False)
class Selection:
    columns: Ints
    """[kept], the most useful first."""
    features: Ints
    """A scalar, the number of columns to choose from."""
    curve: Floats
    """Training error after each round of boosting, or held-out error at each step of a search."""

    def apply(self, rows: ArrayLike) -> Floats:
        """[rows, features] to [rows, kept]."""
        return as_table(rows, columns=int(self.features)).take(self.columns, axis=1)


def select_features(
    rows: ArrayLike, labels: ArrayLike, *, method: str, keep: int | None = None, seed: int = 0
) -> Selection:
    """Choose at most `keep` columns that tell the classes apart, every class counting the same.

    `rows` is [rows, features], and `labels` is [rows] of class numbers counted from 0.
    "adaboost" ranks the columns its stumps chose, and without `keep` keeps them all. "forward" adds, and "backward"
    removes, one column at a time by the held-out accuracy of naive Bayes; without `keep` they keep the smallest of
    the most accurate sets.
    """
    table = training_table(rows)
    numbers, _ = as_labels(labels, len(table))
    check_choice("method", method, METHODS)
    if keep is not None:
        check_count("keep", keep)
    features = table.shape[1]
    if method == "adaboost":
        rounds = ROUNDS_PER_FEATURE * min(keep or features, features)
        ensemble = fit_adaboost(table, numbers, rounds=rounds, row_weights=balanced_weights(numbers), seed=seed)
        chosen = np.unique(ensemble.columns)
        ranked = chosen[np.argsort(-ensemble.importances[chosen], kind="stable")]
        return Selection(ranked[:keep], np.array(features), ensemble.curve)
    held_out = _HeldOut(table, numbers, seeded(seed))
    order, errors = _forward(held_out, features) if method == "forward" else _backward(held_out, features)
    kept = keep or int(np.argmin(errors)) + 1
    return Selection(np.array(order[:kept]), np.array(features), np.array(errors[:: 1 if method == "forward" else -1]))


class _HeldOut:
    """Held-out error of naive Bayes. Its score is a sum over columns, so trying a column needs no refitting."""

    def __init__(self, table: Floats, labels: Ints, random: np.random.Generator) -> None:
        train, held = hold_out(labels, HELD_OUT_SHARE, random)
        held = random.permutation(held if len(held) else train)[:MAX_HELD_OUT_ROWS]
        model = fit_naive_bayes(table[train], labels[train])
        self.log_probabilities, self.codes = model.log_probabilities, discretise(table[held], model.edges)
        self.labels, self.weights = labels[held], balanced_weights(labels[held])
        self.scores = np.zeros((len(held), len(model.log_priors)), table.dtype)

    def scores_with(self, column: int, sign: int) -> Floats:
        """The scores with a column added (`sign` 1) or removed (-1)."""
        scores = (sign * self.log_probabilities[column]).take(self.codes[column], axis=0)
        scores += self.scores
        return scores

    def error(self, scores: Floats) -> float:
        return float(self.weights @ (scores.argmax(axis=1) != self.labels) / self.weights.sum())

    def take_best(self, candidates: list[int], sign: int) -> tuple[int, float]:
        """Add or remove the candidate that leaves the least error, and strike it from the list."""
        errors = [self.error(self.scores_with(column, sign)) for column in candidates]
        column = candidates.pop(int(np.argmin(errors)))
        self.scores = self.scores_with(column, sign)
        return column, min(errors)


def _forward(held_out: _HeldOut, features: int) -> tuple[list[int], list[float]]:
    """Columns from most to least useful, and the error of the first one, the first two, and so on."""
    candidates = list(range(features))
    steps = [held_out.take_best(candidates, 1) for _ in range(features)]
    return [column for column, _ in steps], [error for _, error in steps]


def _backward(held_out: _HeldOut, features: int) -> tuple[list[int], list[float]]:
    """As `_forward`, found from the other end."""
    candidates = list(range(features))
    for column in candidates:
        held_out.scores = held_out.scores_with(column, 1)
    error_of_all = held_out.error(held_out.scores)
    steps = [held_out.take_best(candidates, -1) for _ in range(features - 1)][::-1]
    return candidates + [column for column, _ in steps], [error for _, error in steps] + [error_of_all]
