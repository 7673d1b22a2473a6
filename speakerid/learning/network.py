"""A feed-forward network (multi-layer perceptron) that classifies rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from speakerid._support.arrays import Bools, Floats, Ints
from speakerid.errors import SettingError
from speakerid.learning.descent import choose_batch_size, cross_entropy, descend
from speakerid.learning.optimisers import SGD, Adam
from speakerid.learning.tables import (
    as_labels,
    as_table,
    as_weights,
    blocks,
    check_choice,
    check_count,
    check_number,
    hold_out,
    log_softmax,
    mean_and_scale,
    seeded,
    training_table,
)

NOISE_ROWS = 4096
MIN_VALIDATION_ROWS = 200
"""Fewer held-out rows than this say too little to stop on, so none are held out."""


class _Activation(NamedTuple):
    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats | Bools]
    """The derivative, from the activation's output."""


ACTIVATIONS = {
    "relu": _Activation(lambda x: x.clip(0.0, np.inf, out=x), lambda y: y > 0),
    "tanh": _Activation(lambda x: np.tanh(x, out=x), lambda y: 1 - y * y),
    # Written with tanh, which cannot overflow.
    "sigmoid": _Activation(lambda x: 0.5 + 0.5 * np.tanh(0.5 * x), lambda y: y * (1 - y)),
}
SOLVERS = {"adam": (Adam, 0.01), "sgd": (SGD, 0.1)}
"""Each optimiser with its default learning rate."""


@dataclass(frozen=True, eq=False)
class Network:
    mean: Floats
    scale: Floats
    """[features] each; inputs are standardised with them."""
    sizes: Ints
    """Units in each layer, from the features to the classes."""
    parameters: Floats
    """Each layer's [outputs, inputs] weights and then its offsets, flattened, so an optimiser steps all at once."""
    activation: NDArray[np.str_]
    """A scalar, a key of `ACTIVATIONS`."""
    curve: Floats
    """Mean training loss in each epoch."""
    validation_curve: Floats
    """Loss on the held-out rows after each epoch; empty without early stopping."""

    def scores(self, rows: ArrayLike) -> Floats:
        """[rows, classes] of log-probabilities."""
        table = as_table(rows, columns=len(self.mean))
        result = np.empty((len(table), self.sizes[-1]), table.dtype)
        for block in blocks(len(table), int(self.sizes.max())):
            result[block] = log_softmax(self._forward(table[block])[-1].T)
        return result

    def loss_and_gradient(self, rows: Floats, labels: Ints, row_weights: Floats) -> tuple[float, Floats]:
        """The weighted sum of negative log-likelihoods, and by back-propagation its gradient in `parameters`."""
        *inputs, error = self._forward(rows)
        loss = cross_entropy(error, labels, row_weights)
        gradient, ones = np.empty_like(self.parameters), np.ones(len(rows), error.dtype)
        for index, (of_weights, of_offsets) in reversed(list(enumerate(_split(gradient, self.sizes)))):
            np.matmul(error, inputs[index].T, out=of_weights)
            np.matmul(error, ones, out=of_offsets)
            if index:
                error = self._layers[index][0].T @ error
                error *= self._activation.slope(inputs[index])
        return loss, gradient

    @cached_property
    def _layers(self) -> list[tuple[Floats, Floats]]:
        return _split(self.parameters, self.sizes)

    @cached_property
    def _activation(self) -> _Activation:
        return ACTIVATIONS[str(self.activation)]

    def _forward(self, table: Floats) -> list[Floats]:
        """Each layer's values as [units, rows], from the standardised input to the logits."""
        values: list[Floats] = [((table - self.mean) / self.scale).T]
        for weights, offsets in self._layers:
            sums = weights @ values[-1]
            sums += offsets[:, None]
            values.append(self._activation.apply(sums) if len(values) < len(self._layers) else sums)
        return values


def fit_network(
    rows: ArrayLike,
    labels: ArrayLike,
    *,
    hidden: Sequence[int] = (100, 50),
    activation: str = "relu",
    solver: str = "adam",
    epochs: int = 30,
    learning_rate: float | None = None,
    weight_decay: float = 0.05,
    input_noise: float = 0.4,
    validation_share: float = 0.1,
    patience: int = 10,
    row_weights: ArrayLike | None = None,
    seed: int = 0,
) -> Network:
    """Minimise the negative log-likelihood, with a learning rate that falls to zero over `epochs`.

    Parameters
    ----------
    rows, labels
        [rows, features], and [rows] of class numbers counted from 0.
    hidden, activation
        The units in each hidden layer, and "relu", "tanh" or "sigmoid".
    solver, learning_rate
        "adam", from 0.01 by default, or "sgd", from 0.1.
    input_noise
        Added to training rows so that they cannot be memorised, in each column's standard deviations.
    validation_share, patience
        Hold out this share of each class, stop once the loss on it has not improved for `patience` epochs, and give
        the network of the best epoch. Nothing is held out if that would be under `MIN_VALIDATION_ROWS` rows.
    """
    table = training_table(rows)
    numbers, classes = as_labels(labels, len(table))
    weights = as_weights(row_weights, len(table))
    check_choice("solver", solver, SOLVERS)
    check_number("validation_share", validation_share, below=1)
    check_count("patience", patience)
    check_number("input_noise", input_noise)
    random = seeded(seed)
    network = _untrained(table, hidden, classes, activation, random)
    train, held = _split_rows(numbers, weights, validation_share, random)
    weights = (weights / weights[train].mean()).astype(table.dtype)
    batch_size = choose_batch_size(len(train))
    # Drawing fresh noise is slow, so batches take a random stretch of one pool.
    noise = random.standard_normal((NOISE_ROWS + batch_size, table.shape[1]), np.float32) * network.scale * input_noise

    def objective(batch: Ints) -> tuple[float, Floats]:
        chosen, start = train[batch], random.integers(NOISE_ROWS)
        noisy = table.take(chosen, axis=0)
        noisy += noise[start : start + len(chosen)]
        return network.loss_and_gradient(noisy, numbers[chosen], weights[chosen] / len(chosen))

    make_optimiser, default_rate = SOLVERS[solver]
    rate = default_rate if learning_rate is None else learning_rate
    optimiser = make_optimiser([network.parameters], learning_rate=rate, weight_decay=weight_decay)
    best, curve, validation = network.parameters, [], []
    for loss in descend(optimiser, objective, count=len(train), batch_size=batch_size, epochs=epochs, random=random):
        curve.append(loss)
        if len(held):
            log_probabilities = network.scores(table[held])[np.arange(len(held)), numbers[held]]
            validation.append(-float(np.average(log_probabilities, weights=weights[held])))
            stale_epochs = int(np.argmin(validation[::-1]))
            if stale_epochs == 0:
                best = network.parameters.copy()
            elif stale_epochs >= patience:
                break
    return replace(network, parameters=best, curve=np.array(curve), validation_curve=np.array(validation))


def _split(flat: Floats, sizes: Ints) -> list[tuple[Floats, Floats]]:
    """Views of each layer's weights and offsets."""
    layers, end = [], 0
    for inputs, outputs in pairwise(sizes.tolist()):
        start, end = end, end + (inputs + 1) * outputs
        layers.append((flat[start : end - outputs].reshape(outputs, inputs), flat[end - outputs : end]))
    return layers


def _split_rows(labels: Ints, weights: Floats, share: float, random: np.random.Generator) -> tuple[Ints, Ints]:
    counted = np.flatnonzero(weights)
    train, held = hold_out(labels[counted], share, random)
    return (counted[train], counted[held]) if len(held) >= MIN_VALIDATION_ROWS else (counted, counted[:0])


def _untrained(
    table: Floats, hidden: Sequence[int], classes: int, activation: str, random: np.random.Generator
) -> Network:
    check_choice("activation", activation, ACTIVATIONS)
    if np.ndim(hidden) != 1:
        raise SettingError(f"hidden is {hidden!r}; give each hidden layer's size, such as (100, 50)")
    for size in hidden:
        check_count("a hidden layer's size", size)
    sizes = np.array([table.shape[1], *hidden, classes])
    parameters = np.zeros((sizes[:-1] + 1) @ sizes[1:], table.dtype)
    for weights, _ in _split(parameters, sizes):
        # Glorot and Bengio (2010): keeps the variance of values and of gradients alike from layer to layer.
        weights[:] = random.uniform(-1, 1, weights.shape) * np.sqrt(6 / sum(weights.shape))
    return Network(*mean_and_scale(table), sizes, parameters, np.array(activation), np.empty(0), np.empty(0))
