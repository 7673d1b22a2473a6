import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from speakerid.learning.logistic import fit_logistic
from speakerid.learning.tables import log_softmax


@pytest.mark.parametrize(
    ("solver", "epochs", "tolerance"), [("gd", 500, 1e-4), ("sgd", 100, 0.02), ("adam", 100, 0.02)]
)
def test_every_solver_agrees_with_scikit_learn(blobs, solver, epochs, tolerance):
    rows, labels = blobs
    weights = 1.0 + labels
    theirs = LogisticRegression(C=1 / (2 * 0.02 * weights.sum()), tol=1e-10, max_iter=1000).fit(rows, labels, weights)
    ours = fit_logistic(rows, labels, penalty=0.02, solver=solver, epochs=epochs, row_weights=weights)
    assert_allclose(np.exp(log_softmax(ours.scores(rows))), theirs.predict_proba(rows), atol=tolerance)
    assert ours.curve[-1] < ours.curve[0]


def test_degree_two_learns_what_no_line_can():
    rows = np.random.default_rng(0).normal(size=(400, 2))
    labels = rows.prod(axis=1) > 0
    line, curve = ((fit_logistic(rows, labels, degree=d).scores(rows).argmax(axis=1) == labels).mean() for d in (1, 2))
    assert line < 0.7
    assert curve > 0.93
