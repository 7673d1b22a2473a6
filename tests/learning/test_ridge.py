import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures

from speakerid.learning.ridge import fit_ridge

WEIGHTS = np.random.default_rng(1).uniform(0, 2, 600)


@pytest.mark.parametrize("block_rows", [70, 600])
@pytest.mark.parametrize("degree", [1, 2])
def test_agrees_with_scikit_learn(blobs, degree, block_rows, monkeypatch):
    monkeypatch.setattr("speakerid.learning.gram.BLOCK_ROWS", block_rows)
    rows, targets = blobs[0], np.eye(3)[blobs[1]] + 100
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(rows)
    theirs = Ridge(alpha=0.1 * WEIGHTS.sum()).fit(terms, targets, WEIGHTS)
    ours = fit_ridge(rows, targets, degree=degree, penalty=0.1, row_weights=WEIGHTS)
    assert_allclose(ours.weights, theirs.coef_.T, atol=1e-9)
    assert_allclose(ours.scores(rows), theirs.predict(terms))
    error = np.average(((theirs.predict(terms) - targets) ** 2).sum(axis=1), weights=WEIGHTS)
    assert_allclose(ours.curve, [error + 0.1 * (theirs.coef_**2).sum()])


@pytest.mark.parametrize(("solver", "tolerance"), [("gd", 1e-6), ("sgd", 0.02)])
def test_solvers_agree(blobs, solver, tolerance):
    rows, targets = blobs[0], np.eye(3)[blobs[1]]
    exact = fit_ridge(rows, targets, penalty=0.1, row_weights=WEIGHTS)
    model = fit_ridge(
        rows, targets, penalty=0.1, row_weights=WEIGHTS, solver=solver, epochs=200 + 2000 * (solver == "gd")
    )
    assert_allclose(model.scores(rows), exact.scores(rows), atol=tolerance)
    assert model.curve[0] > model.curve[-1] == pytest.approx(exact.curve[0], rel=tolerance)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_penalty_is_linear_regression_even_on_collinear_columns(dtype):
    random = np.random.default_rng(0)
    free = random.normal(size=(300, 3)) * [1, 1000, 0.001]
    targets = free @ [1, 0.002, 3000] + random.normal(size=300)
    rows = np.column_stack([free, free[:, 0], free[:, 0] - 2 * free[:, 2], np.full(300, 0.1)]).astype(dtype)
    standard = free / free.std(axis=0)
    expected = LinearRegression().fit(standard, targets).predict(standard)
    for solver in ("closed-form", "gd"):
        assert_allclose(fit_ridge(rows, targets, penalty=0, solver=solver).scores(rows)[:, 0], expected, atol=1e-3)
