"""First-order optimisers. Each updates a list of parameter arrays in place, one `step` at a time."""

from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.learning.tables import check_number

MOMENTUM = 0.9
ADAM_EPSILON = 1e-8
FLUSH_STEPS = 64
FLUSH_BELOW = 1e-25
"""A running average of zero gradients decays into denormal numbers, which are very slow, unless it is zeroed."""


class Optimiser:
    """What all optimisers share. `weight_decay` is decoupled from the gradient (Loshchilov and Hutter, 2019)."""

    def __init__(self, parameters: Sequence[Floats], *, learning_rate: float, weight_decay: float = 0.0) -> None:
        check_number("learning_rate", learning_rate, positive=True)
        check_number("weight_decay", weight_decay)
        self.parameters = list(parameters)
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.steps = 0
        self._averages: list[Floats] = []

    def step(self, gradients: Sequence[Floats], *, learning_rate: float | None = None) -> None:
        """Move against `gradients`, one a parameter. A `learning_rate` given here holds for this step only."""
        rate = float(self.learning_rate if learning_rate is None else learning_rate)
        self.steps += 1
        for index, (parameter, gradient) in enumerate(zip(self.parameters, gradients, strict=True)):
            if self.weight_decay:
                parameter *= 1 - rate * self.weight_decay
            parameter -= self._change(index, gradient, rate)
        if self.steps % FLUSH_STEPS == 0:
            for average in self._averages:
                average[np.abs(average) < FLUSH_BELOW] = 0

    def _new_averages(self) -> list[Floats]:
        averages = [np.zeros_like(parameter) for parameter in self.parameters]
        self._averages += averages
        return averages

    def _change(self, index: int, gradient: Floats, rate: float) -> Floats:
        raise NotImplementedError


class SGD(Optimiser):
    """Gradient descent with Nesterov momentum, which evens out the noise of small batches."""

    def __init__(self, parameters: Sequence[Floats], *, learning_rate: float, weight_decay: float = 0.0) -> None:
        super().__init__(parameters, learning_rate=learning_rate, weight_decay=weight_decay)
        self._velocities = self._new_averages()

    def _change(self, index: int, gradient: Floats, rate: float) -> Floats:
        velocity, change = self._velocities[index], rate * gradient
        velocity += change
        velocity *= MOMENTUM
        change += velocity
        return change


class Adam(Optimiser):
    """Steps scaled by each parameter's own gradient history (Kingma and Ba, 2015)."""

    def __init__(
        self,
        parameters: Sequence[Floats],
        *,
        learning_rate: float = 1e-3,
        weight_decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        super().__init__(parameters, learning_rate=learning_rate, weight_decay=weight_decay)
        self.betas = betas
        self._means = self._new_averages()
        self._squares = self._new_averages()

    def _change(self, index: int, gradient: Floats, rate: float) -> Floats:
        mean, square, (mean_decay, square_decay) = self._means[index], self._squares[index], self.betas
        # Both are kept as decayed sums; dividing by the sum of the decays averages them and corrects their bias.
        mean *= mean_decay
        mean += gradient
        square *= square_decay
        square += gradient * gradient
        mean_weight = (1 - mean_decay**self.steps) / (1 - mean_decay)
        root_weight = ((1 - square_decay**self.steps) / (1 - square_decay)) ** 0.5
        change = mean / (np.sqrt(square) + ADAM_EPSILON * root_weight)
        change *= rate * root_weight / mean_weight
        return change


class Muon(SGD):
    """Momentum made orthogonal, so that a matrix moves equally far in every direction (Jordan and others, 2024).

    A parameter of more than two axes is a matrix whose columns are its last axis.
    """

    def _change(self, index: int, gradient: Floats, rate: float) -> Floats:
        matrix = super()._change(index, gradient, 1.0).reshape(-1, gradient.shape[-1])
        tall = len(matrix) > matrix.shape[1]
        matrix = (matrix.T if tall else matrix) / (float(np.linalg.norm(matrix)) + 1e-20)
        for _ in range(5):  # The authors' Newton-Schulz polynomial, which drives singular values to about 1.
            gram = matrix @ matrix.T
            matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
        # At this size a step has about the magnitude of Adam's, so one learning rate serves both.
        return (matrix.T if tall else matrix).reshape(gradient.shape) * (0.2 * rate * max(matrix.shape) ** 0.5)
