"""The back end that every embedder shares, on vectors that are given."""

import numpy as np
import pytest

from speakerid.background.model import load_background
from speakerid.classifiers.embedding import EmbeddingClassifier, _whitened, _whitening, closeness
from speakerid.embedding.base import Embedder
from speakerid.embedding.supervector import Supervector
from speakerid.learning.tables import unit

random = np.random.default_rng(0)


class Given(Embedder):
    """A window is its own embedding."""

    def __init__(self, cohort):
        self._cohort = cohort

    def embed(self, window):
        return window

    def embed_speaker(self, windows):
        return unit(np.mean(windows, axis=0))

    cohort_of_speakers = cohort_of_probes = property(lambda self: self._cohort)


def classifier_of(embedder):
    return type("Plain", (EmbeddingClassifier,), {"embedder": embedder})({}, load_background(), narrowband=False)


def vectors(count):
    return unit(random.standard_normal((count, 64), np.float32))


def test_scores_are_adaptive_symmetric_normalisation():
    cohort, voices, probe = vectors(40), vectors(70), vectors(1)[0]
    classifier = classifier_of(Given(cohort))
    scores = classifier.scorer(classifier.combine([classifier.summarize([voice]) for voice in voices]))(probe)

    def normalised(score, side):
        nearest = sorted(-np.log(1 - cohort @ side))[20:]
        return (-np.log(1 - score) - np.mean(nearest)) / np.std(nearest)

    expected = [(normalised(voice @ probe, voice) + normalised(voice @ probe, probe)) / 2 for voice in voices]
    np.testing.assert_allclose(scores, expected, atol=0.06)  # The voices are kept in eight bits.


def test_whitening_is_the_inverse_root_of_the_stores_scatter():
    voices, probes = vectors(4), vectors(5)
    variances, axes = np.linalg.eigh(np.eye(64) + 0.5 * voices.T @ voices)  # Three rivals give half the strength.
    expected = unit(probes @ axes / np.sqrt(variances) @ axes.T)
    np.testing.assert_allclose(_whitened(probes, _whitening(voices, 1.0)), expected, atol=1e-5)


def test_differences_of_closeness_ignore_what_all_vectors_share():
    cosines = np.array([0.1, 0.4, 0.7])
    assert np.diff(closeness(0.8 + 0.2 * cosines)) == pytest.approx(np.diff(closeness(cosines)))


def test_scoring_weights_compare_compensated_vectors(sample_speech):
    embedder = Supervector(load_background().band(narrowband=False))
    voice, probe = (embedder.embed(sample_speech[part][0][0]) for part in ("enroll", "test"))
    expected = unit(embedder.compensate(voice)) @ embedder.compensate(probe)
    assert embedder.scoring_weights(voice) @ probe == pytest.approx(expected, abs=1e-5)
