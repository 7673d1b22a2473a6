"""Fitting one band of the background model: PCA, the mixture, channel compensation and the cohort."""

from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid._support.packing import flatten
from speakerid.background.model import Band
from speakerid.background.quantised import quantise
from speakerid.background.tdnn import TDNN
from speakerid.background.training.augment import Augmenter
from speakerid.background.training.material import Voice
from speakerid.background.training.strangers import fit_strangers
from speakerid.embedding.supervector import Supervector
from speakerid.features.speech import Speech, cepstral_features
from speakerid.learning.mixture import fit_mixture
from speakerid.learning.pca import fit_pca

DROPPED_DIMENSIONS = 4
COMPONENTS = 64
EM_ITERATIONS = 25
MIXTURE_FRAMES = 150_000
COLOUR_DB = 0.7
WINDOW_FRAMES, ENROLLED_FRAMES = 140, 900
DRAWS = 8000
"""Degraded windows from which one voice's variation is measured."""
NUISANCE_RANK = 160
COHORT_OF_PROBES, COHORT_OF_SPEAKERS = 180, 128


def fit_band(voices: Sequence[Voice], network: TDNN, augmenter: Augmenter, *, narrowband: bool) -> Arrays:
    """From speakers at their natural speed."""
    random = augmenter.random
    voices = [voices[index] for index in random.permutation(len(voices))[: DRAWS // 4]]

    def draws(count: int) -> list[list[Speech]]:
        each = max(2, min(count // len(voices), 40))
        return [
            [as_speech(augmenter.draw(voice, WINDOW_FRAMES, colour_db=COLOUR_DB)) for _ in range(each)]
            for voice in voices
        ]

    windows = [window for group in draws(MIXTURE_FRAMES // WINDOW_FRAMES) for window in group]
    rows = np.concatenate([cepstral_features(window.power, narrowband=narrowband) for window in windows])
    pca = fit_pca(rows, keep=rows.shape[1] - DROPPED_DIMENSIONS, whiten=True)
    mixture = fit_mixture(pca.apply(rows), COMPONENTS, max_iterations=EM_ITERATIONS, variance_floor=0.05)
    arrays = flatten(pca, "pca.") | flatten(mixture, "mixture.")
    band = Band(arrays, network, narrowband=narrowband)
    embedder = Supervector(band)

    vectors = np.array([[embedder.uncentred(window) for window in group] for group in draws(DRAWS)])
    arrays["centre"] = vectors.mean(axis=(0, 1))
    vectors -= arrays["centre"]
    deviations = vectors - vectors.mean(axis=1, keepdims=True)
    # The network has learned to ignore the nuisances already; compensating its x-vector too only shrinks it.
    deviations[..., -len(network.projection_offsets) :] = 0
    arrays |= _nuisance(deviations, random)

    whole = (as_speech(voice.takes[0, :ENROLLED_FRAMES]).windows() for voice in voices[:COHORT_OF_SPEAKERS])
    speakers = np.array([embedder.embed_speaker(windows) for windows in whole])
    arrays |= quantise(embedder.scoring_weights(speakers), "speakers")
    arrays |= quantise(embedder.scoring_weights(vectors[-COHORT_OF_PROBES:, 0]), "probes")
    return arrays | fit_strangers(voices, band, augmenter)


def as_speech(power: Floats) -> Speech:
    """Mel power that has no samples behind it, for the stages that need none."""
    return Speech(np.empty(0, np.float32), np.arange(len(power)), power, False)


def _nuisance(deviations: Floats, random: np.random.Generator) -> Arrays:
    """The main directions of within-speaker variation, and how much of each to remove so that all vary alike.

    Found by subspace iteration (Halko, Martinsson and Tropp, 2011), as the whole covariance would be too large.
    """
    rows = deviations.reshape(-1, deviations.shape[-1])
    rank = min(NUISANCE_RANK, len(rows) // 4)
    basis = random.standard_normal((rows.shape[1], rank + 30), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    within = fit_pca(rows @ basis, keep=rank)
    share = 1 - within.variances[-1] / within.variances
    return quantise((basis @ within.components).T, "nuisance") | {"nuisance_share": share}
