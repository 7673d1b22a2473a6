"""Multi-class AdaBoost with confidence-rated stumps (real AdaBoost.MH; Schapire and Singer, 1999).

Every (row, class) pair is a yes-or-no question with a weight of its own, and each stump votes on all classes from
both of its sides. A stump that could only name one class a side would say almost nothing about fifty of them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Bools, Floats, Ints
from speakerid.learning.bins import discretise, fit_edges
from speakerid.learning.tables import (
    as_labels,
    as_table,
    as_weights,
    blocks,
    check_choice,
    check_count,
    seeded,
    training_table,
)

MODES = ("resample", "reweight")
FLOOR_ROUNDS = 16
WEIGHT_FLOOR = 1e-20
"""Every few rounds weights are raised to this: denormal numbers are very slow, and a zero could never grow again."""


@dataclass(frozen=True, eq=False)
class Ensemble:
    columns: Ints
    thresholds: Floats
    """[rounds] each: a stump asks whether its column exceeds its threshold."""
    votes: Floats
    """[rounds, 2, classes], for the answers no and yes."""
    importances: Floats
    """[features], by how much each feature's stumps lowered the logarithm of the bound."""
    curve: Floats
    """[rounds], the weighted training error after each round."""
    bound: Floats
    """[rounds], which the training error cannot exceed: sqrt(classes - 1) times the product of the normalisers."""

    def scores(self, rows: ArrayLike) -> Floats:
        """[rows, classes] of summed votes, each about half the log-odds of that class against the rest."""
        table = as_table(rows, columns=len(self.importances))
        base, change = self.votes[:, 0].sum(axis=0), self.votes[:, 1] - self.votes[:, 0]
        result = np.empty((len(table), len(base)), table.dtype)
        for block in blocks(len(table), len(change)):
            result[block] = (table[block][:, self.columns] > self.thresholds).astype(table.dtype) @ change + base
        return result


def fit_adaboost(
    rows: ArrayLike,
    labels: ArrayLike,
    *,
    rounds: int = 200,
    mode: str = "resample",
    draws: int = 4000,
    bins: int = 16,
    row_weights: ArrayLike | None = None,
    seed: int = 0,
) -> Ensemble:
    """Boost `rounds` stumps, each cutting one feature at the edge of one of its `bins`.

    `rows` is [rows, features], and `labels` is [rows] of class numbers counted from 0.
    "reweight" picks each stump on all rows, weighted; "resample" on `draws` rows drawn by weight, which is quicker
    on large tables. Either way its votes come from all rows, so the bound holds for both.
    """
    table = training_table(rows)
    numbers, classes = as_labels(labels, len(table))
    check_count("rounds", rounds)
    check_choice("mode", mode, MODES)
    check_count("draws", draws)
    random, edges = seeded(seed), fit_edges(table, bins)
    codes = discretise(table, edges)
    state = _Boosting(numbers, classes, as_weights(row_weights, len(table)), like=table)
    search_all = _stump_search(codes, numbers, bins) if mode == "reweight" else None
    stumps, votes, normalisers, curve = [], [], [], []
    for number in range(rounds):
        if number % FLOOR_ROUNDS == 0:
            state.floor_weights()
        if search_all:
            column, edge = search_all(state.own, state.others)
        else:
            drawn, factors = state.draw(draws, random)
            search = _stump_search(codes[:, drawn], numbers[drawn], bins)
            column, edge = search(state.own[drawn] * factors, state.others[drawn] * factors[:, None])
        vote, normaliser = state.add_stump(codes[column] > edge)
        stumps.append((column, edge))
        votes.append(vote)
        normalisers.append(normaliser)
        curve.append(state.training_error())
    columns, cuts = np.array(stumps).T
    importances = np.bincount(columns, -np.log(normalisers), minlength=table.shape[1]).astype(np.float64)
    bound = np.sqrt(classes - 1) * np.cumprod(normalisers)
    return Ensemble(columns, edges[columns, cuts], np.array(votes), importances, np.array(curve), bound)


class _Boosting:
    """The weights, which sum to 1: `own` [rows] of each row's true class, `others` [rows, classes] of the rest."""

    def __init__(self, labels: Ints, classes: int, row_weights: Floats, *, like: Floats) -> None:
        self.labels, self.shares = labels, row_weights / row_weights.sum()
        self.truth = np.arange(len(labels)) * classes + labels
        # Half goes to the true classes; spread evenly, the first rounds would only learn that most answers are no.
        self.own = (self.shares / 2).astype(like.dtype)
        self.others = np.repeat(self.own[:, None] / max(classes - 1, 1), classes, axis=1)
        self.others.put(self.truth, 0)
        self.scores = np.zeros_like(self.others)
        self.smoothing = 1 / self.others.size

    def floor_weights(self) -> None:
        for weights in (self.own, self.others):
            weights.clip(WEIGHT_FLOOR, 1.0, out=weights)
        self.others.put(self.truth, 0)

    def draw(self, draws: int, random: np.random.Generator) -> tuple[Ints, Floats]:
        """Rows drawn by total weight, and factors that turn each one's weights into its number of draws."""
        totals = self.own + self.others @ np.ones_like(self.others[0])
        cumulative = totals.cumsum(dtype=np.float64)
        points = (np.arange(draws) + random.random(draws)) * (cumulative[-1] / draws)
        drawn, counts = np.unique(cumulative[:-1].searchsorted(points, "right"), return_counts=True)
        return drawn, (counts / totals[drawn]).astype(totals.dtype)

    def add_stump(self, above: Bools) -> tuple[Floats, float]:
        """Give a stump the votes that shrink the weights most; return those, [2, classes], and the normaliser."""
        classes, dtype, sides = self.others.shape[1], self.others.dtype, above.astype(np.intp)
        cells = sides * classes + self.labels
        yes = np.bincount(cells, self.own, 2 * classes).reshape(2, classes)
        no = np.array([~above, above], dtype) @ self.others
        votes = 0.5 * np.log((yes + self.smoothing) / (no + self.smoothing))
        normaliser = float((yes * np.exp(-votes) + no * np.exp(votes)).sum())
        self.own *= (np.exp(-votes) / normaliser).astype(dtype).take(cells)
        factors, votes = (np.exp(votes) / normaliser).astype(dtype), votes.astype(dtype)
        for block in blocks(len(sides), 4 * classes):
            self.others[block] *= factors.take(sides[block], axis=0)
            self.scores[block] += votes.take(sides[block], axis=0)
        return votes, normaliser

    def training_error(self) -> float:
        return float(self.shares @ (self.scores.argmax(axis=1) != self.labels))


def _stump_search(codes: Ints, labels: Ints, bins: int) -> Callable[[Floats, Floats], tuple[int, int]]:
    """A function from these rows' weights to the column and edge of the stump with the least normaliser."""
    from scipy.sparse import csc_array

    features, count = codes.shape
    cells = (codes.T + np.arange(features) * bins).ravel()
    starts = np.arange(count + 1) * features
    members = csc_array((np.ones(len(cells), np.float32), cells, starts), shape=(features * bins, count))

    def search(own: Floats, others: Floats) -> tuple[int, int]:
        classes = others.shape[1]
        no = (members @ others).reshape(features, bins, classes)
        yes = np.stack(
            [np.bincount(column.astype(np.intp) * classes + labels, own, bins * classes) for column in codes]
        )
        below = np.stack([yes.reshape(no.shape), no]).cumsum(axis=2)
        sides = below[:, :, :-1], below[:, :, -1:] - below[:, :, :-1]
        costs = sum(np.sqrt(side[0] * side[1]).sum(axis=2) for side in sides)
        return divmod(int(np.argmin(costs)), bins - 1)

    return search
