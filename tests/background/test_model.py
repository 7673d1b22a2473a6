from pathlib import Path

import numpy as np

from speakerid.background.model import BUNDLED_FILE, load_background
from speakerid.background.quantised import dequantise
from speakerid.embedding.supervector import RELEVANCE, Supervector, mean_shifts


def test_the_bundled_model_is_small_and_its_pca_drops_dimensions():
    assert Path(BUNDLED_FILE).stat().st_size <= 8_000_000
    for narrowband in (False, True):
        features, kept = load_background().band(narrowband=narrowband).pca.components.shape
        assert kept < features


def test_mean_shifts_are_those_of_map_adaptation():
    mixture = load_background().band(narrowband=False).mixture
    rows = np.random.default_rng(0).standard_normal((200, mixture.means.shape[1]), np.float32)
    statistics, relevance = mixture.statistics(rows), RELEVANCE * len(rows)
    adapted = (statistics.first + relevance * mixture.means) / (statistics.counts[:, None] + relevance)
    expected = (adapted - mixture.means) * np.sqrt(mixture.weights[:, None] / mixture.covariances)
    np.testing.assert_allclose(mean_shifts(rows, mixture), expected.ravel(), atol=1e-5)


def test_scoring_weights_give_the_cosine_after_compensating_both_sides():
    band = load_background().band(narrowband=True)
    nuisance = dequantise(band.arrays, "nuisance")
    random = np.random.default_rng(0)
    one, other = (
        random.standard_normal((2, nuisance.shape[1]))
        + 30 * nuisance[0]
        + 0.5 * random.standard_normal(nuisance.shape[1])
    )

    def compensated(vector):
        return vector - (nuisance @ vector * (1 - np.sqrt(1 - band.arrays["nuisance_share"]))) @ nuisance

    expected = compensated(one) @ compensated(other) / np.linalg.norm(compensated(one))
    np.testing.assert_allclose(Supervector(band).scoring_weights(one) @ other, expected, rtol=0.01)
