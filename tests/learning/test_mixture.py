import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.mixture import GaussianMixture

from speakerid.errors import SettingError
from speakerid.learning.mixture import Mixture, MixtureStack, fit_mixture

both_covariances = pytest.mark.parametrize("covariance", ["diagonal", "full"])


@both_covariances
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_agrees_with_scikit_learn_from_the_same_start(blobs, covariance):
    rows, full = blobs[0], covariance == "full"
    unit = np.tile(np.eye(5), (3, 1, 1)) if full else np.ones((3, 5))
    start = Mixture(np.full(3, 1 / 3), rows[:3], unit, np.empty(0))
    ours = fit_mixture(rows, 3, covariance=covariance, start=start, max_iterations=8, tolerance=0, variance_floor=1e-12)
    theirs = GaussianMixture(3, covariance_type="full" if full else "diag", max_iter=8, tol=0, reg_covar=0)
    theirs.set_params(weights_init=start.weights, means_init=start.means, precisions_init=unit).fit(rows)
    assert_allclose(ours.weights, theirs.weights_)
    assert_allclose(ours.means, theirs.means_)
    assert_allclose(ours.covariances, theirs.covariances_)
    assert_allclose(ours.curve, theirs.lower_bounds_)
    assert_allclose(ours.log_likelihood(rows), theirs.score_samples(rows))
    assert_allclose(ours.posteriors(rows), theirs.predict_proba(rows), atol=1e-10)


@both_covariances
@pytest.mark.parametrize("floor", [1e-3, 0.3])
def test_likelihood_never_falls(blobs, covariance, floor):
    curve = fit_mixture(blobs[0], 8, covariance=covariance, variance_floor=floor, tolerance=0, max_iterations=40).curve
    assert len(curve) == 40
    assert np.diff(curve).min() > -1e-10
    assert curve[-1] > curve[0]


def test_stops_once_the_gain_is_small(blobs):
    gains = np.diff(fit_mixture(blobs[0], 6, tolerance=1e-3).curve)
    assert gains[-1] < 1e-3 <= gains[:-1].min()


def test_repeated_rows_stop_at_the_floor():
    rows = np.repeat([[0.0, 0.0], [2.0, 200.0]], 20, axis=0)
    assert_allclose(fit_mixture(rows, 2, variance_floor=0.01).covariances, [[0.01, 100]] * 2)


@both_covariances
def test_statistics_are_weighted_moments(blobs, covariance):
    rows = blobs[0]
    mixture = fit_mixture(rows, 4, covariance=covariance)
    total = mixture.statistics(rows)
    posteriors = mixture.posteriors(rows)
    second = "rc,ri,rj->cij" if covariance == "full" else "rc,ri,ri->ci"
    assert_allclose(total.counts, posteriors.sum(axis=0))
    assert_allclose(total.first, posteriors.T @ rows)
    assert_allclose(total.second, np.einsum(second, posteriors, rows, rows))
    assert_allclose(total.log_likelihood, mixture.log_likelihood(rows).sum())


def test_statistics_of_many_rows_need_little_memory():
    rows = np.random.default_rng(0).normal(size=(50_000, 4)).astype(np.float32)
    mixture = fit_mixture(rows[:1000], 256, max_iterations=1)
    tracemalloc.start()
    counts = mixture.statistics(rows).counts
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts.sum() == pytest.approx(50_000)
    assert peak_bytes < 4e6


@both_covariances
def test_float32_is_accurate_far_from_the_origin(blobs, covariance):
    near = fit_mixture(blobs[0], 3, covariance=covariance)
    rows = (blobs[0] + 10_000).astype(np.float32)
    far = fit_mixture(rows, 3, covariance=covariance)
    assert_allclose(far.log_likelihood(rows), near.log_likelihood(blobs[0]), atol=0.05)


def test_posteriors_are_never_denormal():
    rows = np.linspace(0, 100, 2000, dtype=np.float32)[:, None]
    assert fit_mixture(rows, 16).posteriors(rows).min() > np.finfo(np.float32).tiny


@both_covariances
def test_a_stack_scores_as_its_mixtures_do(blobs, covariance):
    rows, labels = blobs
    mixtures = [fit_mixture(rows[labels == label], 2, covariance=covariance) for label in range(3)]
    expected = np.column_stack([mixture.log_likelihood(rows) for mixture in mixtures])
    stack = MixtureStack(
        *(np.stack([vars(each)[key] for each in mixtures]) for key in ("weights", "means", "covariances"))
    )
    assert_allclose(stack.log_likelihood(rows), expected)


def test_a_start_of_another_kind_is_refused(blobs):
    full = fit_mixture(blobs[0], 2, covariance="full")
    with pytest.raises(SettingError, match="start"):
        fit_mixture(blobs[0], 2, start=full)
