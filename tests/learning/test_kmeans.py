import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

from speakerid.learning.kmeans import fit_kmeans


def test_agrees_with_scikit_learn_from_the_same_start(blobs):
    rows = blobs[0]
    ours, theirs = fit_kmeans(rows, 7, start=rows[:7], tolerance=0), KMeans(7, init=rows[:7], tol=0).fit(rows)
    assert_allclose(ours.centres, theirs.cluster_centers_)
    assert_array_equal(ours.assign(rows), theirs.labels_)
    assert ours.curve[-1] == pytest.approx(theirs.inertia_ / len(rows))
    assert ours.distortion(rows).mean() == pytest.approx(ours.curve[-1])
    assert np.diff(ours.curve).max() < 1e-10


@pytest.mark.parametrize("seed", range(5))
def test_seeding_finds_every_distant_cluster(seed):
    rows = np.random.default_rng(0).normal(size=(1000, 10)) + 100 * np.eye(10)[np.arange(1000) % 10] + 1e5
    assert fit_kmeans(rows.astype(np.float32), 10, seed=seed).curve[-1] < 11


def test_finds_a_few_rows_far_from_a_crowd():
    rows = np.random.default_rng(0).normal(size=(5000, 2))
    rows[:3] += 1000
    assert fit_kmeans(rows, 2).curve[-1] < 2.1
