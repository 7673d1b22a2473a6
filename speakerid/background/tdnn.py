"""A small time-delay network that turns mel power into features learned for telling voices apart."""

from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.features.mfcc import log_mel
from speakerid.features.speech import TELEPHONE_BANDS, Speech
from speakerid.learning.tables import unit

MEAN_SHARE = 0.3
VARIANCE_FLOOR = 1e-4
STRIDE = 2
"""Only every second output is pooled. The first layer's taps still cover every frame, and later taps are this far
apart, so half of each layer's work is spared."""


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Floats
    """[taps, inputs, outputs]"""
    offsets: Floats
    spacing: int
    """Frames between one tap and the next."""


@dataclass(frozen=True, eq=False)
class TDNN:
    layers: tuple[Layer, ...]
    projection: Floats
    projection_offsets: Floats

    def __post_init__(self) -> None:
        if any(len(layer.weights) > 1 and layer.spacing % STRIDE for layer in self.layers[1:]):
            raise ValueError(f"after the first layer, taps must be a multiple of {STRIDE} frames apart")

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "TDNN":
        floats = {name: array.astype(np.float32) for name, array in arrays.items()}
        layers = tuple(
            Layer(floats[f"weights{index}"], floats[f"offsets{index}"], int(spacing))
            for index, spacing in enumerate(arrays["spacings"])
        )
        return cls(layers, floats["projection"], floats["projection_offsets"])

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"projection": self.projection, "projection_offsets": self.projection_offsets}
        for index, layer in enumerate(self.layers):
            arrays |= {f"weights{index}": layer.weights, f"offsets{index}": layer.offsets}
        return arrays | {"spacings": np.array([layer.spacing for layer in self.layers])}

    def pool(self, speech: Speech, *, narrowband: bool) -> Floats:
        """The mean and deviation over time of each unit in the last layer."""
        if (key := (self, narrowband)) not in speech.memo:
            reach = sum((len(layer.weights) - 1) * layer.spacing for layer in self.layers)
            rows = network_input(speech.power, narrowband=narrowband)
            rows = rows.take(np.arange(len(rows) + reach) - reach // 2, axis=0, mode="clip")
            for index, layer in enumerate(self.layers):
                spacing, stride = (layer.spacing // STRIDE, 1) if index else (layer.spacing, STRIDE)
                rows = convolve(rows, layer.weights, spacing, stride=stride)
                rows += layer.offsets
                np.maximum(rows, 0, out=rows)
            speech.memo[key] = np.concatenate(mean_and_deviation(rows))
        return speech.memo[key]

    def embed(self, speech: Speech, *, narrowband: bool) -> Floats:
        """A unit vector that lies close to those of the same voice."""
        return unit(self.pool(speech, narrowband=narrowband) @ self.projection + self.projection_offsets)


def network_input(power: Floats, *, narrowband: bool) -> Floats:
    """[frames, 64] of log mel power with part of its mean removed. The telephone band's is empty outside it."""
    if narrowband:
        whole, power = power, np.zeros_like(power)
        power[:, TELEPHONE_BANDS] = whole[:, TELEPHONE_BANDS]
    rows = log_mel(power)
    rows -= np.full(len(rows), MEAN_SHARE / len(rows), np.float32) @ rows - 1.5
    return rows


def convolve(rows: Floats, weights: Floats, spacing: int, *, stride: int = 1) -> Floats:
    """[frames, inputs] to [fewer frames, outputs]. A batch is its examples interleaved, at a wider spacing."""
    count = len(rows) - (len(weights) - 1) * spacing
    result = rows[:count:stride] @ weights[0]
    for tap in range(1, len(weights)):
        result += rows[tap * spacing : tap * spacing + count : stride] @ weights[tap]
    return result


def mean_and_deviation(rows: Floats) -> tuple[Floats, Floats]:
    average = np.full(len(rows), 1 / len(rows), rows.dtype)
    mean = average @ rows
    return mean, np.sqrt(np.abs(average @ np.square(rows) - mean * mean) + VARIANCE_FLOOR)
