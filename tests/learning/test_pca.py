import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from speakerid.learning.pca import fit_pca


@pytest.mark.parametrize("shape", [(200, 12), (9, 40)])
@pytest.mark.parametrize("keep", [4, 0.9])
@pytest.mark.parametrize("whiten", [False, True])
def test_agrees_with_scikit_learn_even_in_sign(shape, keep, whiten):
    random = np.random.default_rng(0)
    rows = random.normal(size=shape) @ random.normal(size=(shape[1], shape[1])) + 5
    ours, theirs = fit_pca(rows, keep=keep, whiten=whiten), PCA(keep, whiten=whiten, svd_solver="full").fit(rows)
    assert_allclose(ours.variances, theirs.explained_variance_)
    assert_allclose(ours.apply(rows), theirs.transform(rows), atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_whitening_does_not_magnify_rounding(blobs, dtype):
    rows = np.column_stack([blobs[0], blobs[0].sum(axis=1), np.full(600, 0.1)]).astype(dtype)
    assert_allclose(fit_pca(rows, keep=7, whiten=True).apply(rows).std(axis=0, ddof=1), [1] * 5 + [0] * 2, atol=1e-4)
    assert len(fit_pca(rows, keep=1.0).variances) == 5
