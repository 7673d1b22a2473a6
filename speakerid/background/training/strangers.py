"""Background voices in a form that frames can be drawn from, for classifiers that need outside negatives.

Each is a mixture whose components share one full covariance. A single Gaussian would be smaller, but a network
learns to tell its frames from any real speech, and then takes strangers for enrolled speakers.
"""

from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.background.model import Band
from speakerid.background.quantised import quantise
from speakerid.background.training.augment import Augmenter
from speakerid.background.training.material import Voice
from speakerid.features.speech import WINDOW_FRAMES, cepstral_features
from speakerid.learning.kmeans import fit_kmeans

STRANGERS = 40
COMPONENTS = 32
ENOUGH_FRAMES = 450
POOLED_SHARE = 0.03
"""Of the average covariance in each voice's, which keeps that of a brief one positive definite."""


def fit_strangers(voices: Sequence[Voice], band: Band, augmenter: Augmenter) -> Arrays:
    """Some voices' mixtures over MFCCs and deltas, as `classifiers.voices` reads them."""
    mixtures = [_mixture(_frames(voice.takes[0], band), band) for voice in _representatives(voices, band)]
    weights, means, covariances = map(np.array, zip(*mixtures, strict=True))
    roots = np.linalg.cholesky((1 - POOLED_SHARE) * covariances + POOLED_SHARE * covariances.mean(axis=0))
    arrays = quantise(means, "strangers.means") | quantise(roots, "strangers.roots")
    arrays["strangers.roots"] = arrays["strangers.roots"][:, np.tri(roots.shape[1], dtype=bool)]
    return arrays | {"strangers.weights": weights.astype(np.float32)}


def _representatives(voices: Sequence[Voice], band: Band) -> list[Voice]:
    """One from each cluster of the voices with enough speech. A random few can leave a kind of voice out."""
    longest = sorted(voices, key=lambda voice: -voice.takes.shape[1])
    candidates = longest[: max(STRANGERS, sum(voice.takes.shape[1] >= ENOUGH_FRAMES for voice in voices))]
    means = np.array([band.pca.apply(_frames(voice.takes[0], band)).mean(axis=0) for voice in candidates])
    nearest = {int(np.square(means - centre).sum(axis=1).argmin()) for centre in fit_kmeans(means, STRANGERS).centres}
    return [candidates[index] for index in sorted(nearest)]


def _frames(power: Floats, band: Band) -> Floats:
    """Features taken a window at a time, as an enrolled speaker's are."""
    windows = np.array_split(power, -(-len(power) // WINDOW_FRAMES))
    return np.concatenate([cepstral_features(window, narrowband=band.narrowband) for window in windows])


def _mixture(table: Floats, band: Band) -> tuple[Floats, Floats, Floats]:
    """Weights [components], means [features, components] and the covariance about them, from k-means."""
    whitened = band.pca.apply(table)
    labels = fit_kmeans(whitened, COMPONENTS).assign(whitened)
    members = np.eye(COMPONENTS)[labels]
    counts = members.sum(axis=0)
    means = table.T @ members / np.maximum(counts, 1)
    return counts / len(table), means, np.cov(table.T - means[:, labels])
