"""The speech detector: tells a speaking voice from tones, music and noise, every 80 ms.

One small network describes each step from the 0.4 s around it. A second decides from those descriptions, summed over
spans that reach 2 s to either side.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from speakerid._support.arrays import Arrays, Bools, Floats
from speakerid.audio.silence import runs_with
from speakerid.features.fitted import fitted_arrays
from speakerid.features.mfcc import BANDS, cosine_basis

STEP_FRAMES = 4
POSSIBLE_ODDS, LIKELY_ODDS = -2.5, 2.0
"""A voice is a run of steps above the first log-odds that somewhere reaches the second."""
SURE_ODDS, SURE_ODDS_GROWTH = -2.5, 1.4
"""Some step must reach the first, plus the second times the logarithm of their number: each is a chance to err."""

_FLOOR = 1e-4
_GROUPS = 8
_LEVEL_RANGE_NATS = 7.0
# Frames, counted from a step's first.
_LEVEL_TAPS = np.arange(-8, 12)
_ENVELOPE_TAPS = np.array([-4, -2, 0, 1, 2, 3, 5, 7])
_PAIRS = np.array([[1, 2, 0, -2, 1, -6, 2], [2, 3, 2, 2, 5, 1, 9]])
_SPAN_EDGES = np.array([-25, -9, -4, -1, 0, 1, 2, 5, 10, 26])
"""In steps."""
_ENVELOPE = cosine_basis(BANDS, _GROUPS)
_RIPPLE = cosine_basis(BANDS, BANDS)[:, 12:] @ cosine_basis(BANDS, BANDS)[:, 12:].T
_GROUP_MEANS = np.eye(_GROUPS, dtype=np.float32).repeat(BANDS // _GROUPS, axis=0) * (_GROUPS / BANDS)
_BAND_MEAN = np.full(BANDS, 1 / BANDS, np.float32)

Layers = Sequence[tuple[Floats, Floats]]


def find_voice(power: Floats) -> Bools:
    """[frames, 64] of consecutive mel power, pauses included, to [frames]: whether someone is speaking."""
    odds = voice_odds(power)
    sure_odds = SURE_ODDS + SURE_ODDS_GROWTH * math.log(len(odds))
    if odds.max() <= sure_odds:
        return np.zeros(len(power), bool)
    return runs_with(odds > POSSIBLE_ODDS, odds > min(LIKELY_ODDS, sure_odds)).repeat(STEP_FRAMES)[: len(power)]


def voice_odds(power: Floats) -> Floats:
    """[frames, 64] of mel power to [steps] of log-odds that someone is speaking."""
    describing, deciding = _bundled()
    return forward(in_context(forward(step_features(power), describing)), deciding)[:, 0]


def step_features(power: Floats) -> Floats:
    """[frames, 64] of mel power to [steps, features], none of which depends on loudness.

    A voice's level and envelope change with each syllable, and the ripple that its harmonics make glides. A note's
    ripple stands still, and that of a noise is new in every frame.
    """
    starts = np.arange(0, len(power), STEP_FRAMES)[:, None]
    level = power @ _BAND_MEAN + 1e-25
    shape = np.log(power / level[:, None] + _FLOOR)
    ripple, levels = shape @ _RIPPLE, np.log(level).take(starts + _LEVEL_TAPS, mode="clip")
    levels -= levels[:, 9:11].max(axis=1, keepdims=True)
    changes, later = ripple.take(starts + _PAIRS[:, None], axis=0, mode="clip")
    np.subtract(changes, later, out=changes)
    parts = (
        levels.clip(-_LEVEL_RANGE_NATS, _LEVEL_RANGE_NATS),
        shape.take(starts + 1, axis=0, mode="clip"),
        (shape @ _ENVELOPE).take(starts + _ENVELOPE_TAPS, axis=0, mode="clip"),
        (np.abs(ripple) @ _GROUP_MEANS).take(starts + _ENVELOPE_TAPS[1:-1], axis=0, mode="clip"),
        np.abs(changes, out=changes).reshape(-1, BANDS) @ _GROUP_MEANS,
    )
    return np.concatenate([part.reshape(len(starts), -1) for part in parts], axis=1)


def in_context(descriptions: Floats) -> Floats:
    """[steps, units] to [steps, spans * (units + 1)]: each span's positive activity, and how many steps it holds."""
    totals = np.ones((len(descriptions) + 1, descriptions.shape[1] + 1), np.float32)
    np.maximum(descriptions, 0, out=totals[1:, 1:])
    edges = totals.cumsum(axis=0).take(np.arange(len(descriptions))[:, None] + _SPAN_EDGES, axis=0, mode="clip")
    return (edges[:, 1:] - edges[:, :-1]).reshape(len(descriptions), -1)


def forward(rows: Floats, layers: Layers) -> Floats:
    """Through each layer's [inputs, outputs] weights and offsets, with a rectifier between one and the next."""
    for index, (weights, offsets) in enumerate(layers):
        rows = (np.maximum(rows, 0, out=rows) if index else rows) @ weights
        rows += offsets
    return rows


def read_layers(arrays: Arrays, network: str) -> Layers:
    """Each of a network's arrays is a layer's weights, with its offsets as the last row."""
    layers = [array.astype(np.float32) for name, array in arrays.items() if name.startswith(network)]
    return [(layer[:-1], layer[-1]) for layer in layers]


@cache
def _bundled() -> tuple[Layers, Layers]:
    return read_layers(fitted_arrays(), "describing"), read_layers(fitted_arrays(), "deciding")
