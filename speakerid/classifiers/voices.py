"""The background voices that enrolled speakers are told from, and measured against."""

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.background.model import Band
from speakerid.background.quantised import dequantise


def count_voices(band: Band) -> int:
    return len(band.arrays["strangers.weights"])


def draw_voices(band: Band, frames: int) -> list[Floats]:
    """For each voice, [frames, features] of MFCCs and deltas, the same every time."""
    random, tables = np.random.default_rng(0), []
    for weights, means, root in zip(*_mixtures(band), strict=True):
        components = weights.cumsum()[:-1].searchsorted((np.arange(frames) + 0.5) / frames)
        tables.append(means.T[components] + random.standard_normal((frames, len(root)), np.float32) @ root.T)
    return tables


def feature_spreads(band: Band) -> Floats:
    """[features], each one's standard deviation over all the voices."""
    weights, means, roots = _mixtures(band)
    squares = (np.square(means - band.pca.mean[:, None]) * weights[:, None]).sum(axis=2) + np.square(roots).sum(axis=2)
    return np.sqrt(squares.mean(axis=0))


def _mixtures(band: Band) -> tuple[Floats, Floats, Floats]:
    """Weights [voices, components], means [voices, features, components] and each voice's Cholesky factor."""
    means = dequantise(band.arrays, "strangers.means")
    voices, features, _ = means.shape
    roots = np.zeros((voices, features, features), np.float32)
    roots[:, np.tri(features, dtype=bool)] = band.arrays["strangers.roots"]
    return band.arrays["strangers.weights"], means, roots * band.arrays["strangers.roots_step"]
