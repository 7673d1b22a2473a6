import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.covariance import ShrunkCovariance

from speakerid.learning.gaussian import fit_gaussian


@pytest.mark.parametrize("shrinkage", [0, 0.2, 1])
def test_agrees_with_scikit_learn_and_scipy(blobs, shrinkage):
    rows = blobs[0]
    ours, theirs = fit_gaussian(rows, shrinkage=shrinkage), ShrunkCovariance(shrinkage=shrinkage).fit(rows)
    assert_allclose(ours.covariances[0], theirs.covariance_)
    assert_allclose(ours.log_likelihood(rows), multivariate_normal(theirs.location_, theirs.covariance_).logpdf(rows))
