"""The training loop and the classification loss that the linear models and the network share."""

from collections.abc import Callable, Iterator

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.errors import SettingError
from speakerid.learning.optimisers import Optimiser
from speakerid.learning.tables import check_count, exponentiate

Objective = Callable[[Ints], tuple[float, Floats]]
"""From row numbers to their mean loss and its gradient, at the optimiser's present parameters."""


def choose_batch_size(count: int) -> int:
    """Large enough for efficient products, yet small enough that a small table gets many steps."""
    return min(max(count // 32, 8), 256, count)


def descend(
    optimiser: Optimiser, objective: Objective, *, count: int, batch_size: int, epochs: int, random: np.random.Generator
) -> Iterator[float]:
    """Pass over `count` shuffled rows up to `epochs` times, giving each pass's mean loss.

    Batches are noisy, so their learning rate falls in a line to zero; that of a whole-table step stays as it is.
    """
    check_count("epochs", epochs)
    batches = -(-count // batch_size)
    for _ in range(epochs):
        total = 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            for batch in np.array_split(random.permutation(count), batches):
                loss, gradient = objective(batch)
                remaining = 1 - optimiser.steps / (epochs * batches) if batches > 1 else 1
                optimiser.step([gradient], learning_rate=optimiser.learning_rate * remaining)
                total += loss * len(batch)
        if not (np.isfinite(total) and np.isfinite(optimiser.parameters[0]).all()):
            raise SettingError(f"training diverged at learning_rate {optimiser.learning_rate:g}; give a lower one")
        yield total / count


def cross_entropy(scores: Floats, labels: Ints, weights: Floats) -> float:
    """The weighted sum of negative log-likelihoods. `scores`, [classes, rows], is overwritten with its gradient."""
    truth = labels, np.arange(len(labels))
    true_scores = scores[truth]
    sums, log_sums = exponentiate(scores, axis=0)
    scores *= weights / sums
    scores[truth] -= weights
    return float((log_sums[0] - true_scores) @ weights)
