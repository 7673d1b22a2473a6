"""What every algorithm promises."""

import io
from dataclasses import asdict
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from speakerid.errors import SettingError
from speakerid.learning.boosting import fit_adaboost
from speakerid.learning.gaussian import fit_gaussian
from speakerid.learning.kmeans import fit_kmeans
from speakerid.learning.logistic import fit_logistic
from speakerid.learning.mixture import fit_mixture
from speakerid.learning.naive_bayes import fit_naive_bayes
from speakerid.learning.network import fit_network
from speakerid.learning.pca import fit_pca
from speakerid.learning.ridge import fit_ridge
from speakerid.learning.selection import select_features


def unlabelled(fit, **defaults):
    return lambda rows, labels, **options: fit(rows, **defaults | options)


METHODS = {
    "pca": (unlabelled(fit_pca, keep=0.9, whiten=True), "apply"),
    "kmeans": (unlabelled(fit_kmeans, clusters=4), "distortion"),
    "mixture": (unlabelled(fit_mixture, components=4), "log_likelihood"),
    "mixture full": (unlabelled(fit_mixture, components=4, covariance="full"), "posteriors"),
    "gaussian": (unlabelled(fit_gaussian, shrinkage=0), "log_likelihood"),
    "naive bayes": (fit_naive_bayes, "scores"),
    "ridge": (partial(fit_ridge, degree=2, penalty=0), "scores"),
    "ridge gd": (partial(fit_ridge, degree=2, solver="gd", epochs=20), "scores"),
    "ridge sgd": (partial(fit_ridge, degree=2, solver="sgd", penalty=0, epochs=2), "scores"),
    "logistic": (partial(fit_logistic, degree=2, epochs=2), "scores"),
    "logistic gd": (partial(fit_logistic, solver="gd", penalty=0), "scores"),
    "network": (partial(fit_network, epochs=2), "scores"),
    "adaboost": (partial(fit_adaboost, rounds=5), "scores"),
    "adaboost reweight": (partial(fit_adaboost, rounds=5, mode="reweight"), "scores"),
    **{f"select {m}": (partial(select_features, method=m), "apply") for m in ("adaboost", "forward", "backward")},
}
every_method = pytest.mark.parametrize(("fit", "use"), METHODS.values(), ids=METHODS)
pytestmark = pytest.mark.filterwarnings("error")


@every_method
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_is_repeatable_keeps_the_type_and_survives_saving(blobs, fit, use, dtype):
    rows, labels = blobs[0].astype(dtype), blobs[1]
    rows.flags.writeable = False
    model, file = fit(rows, labels), io.BytesIO()
    expected = getattr(model, use)(rows)
    assert expected.dtype == dtype
    assert all(isinstance(value, np.ndarray) for value in asdict(model).values())
    np.savez(file, **asdict(fit(rows, labels)))
    file.seek(0)
    assert_array_equal(getattr(type(model)(**np.load(file)), use)(rows), expected)
    assert len(getattr(model, use)(rows[:0])) == 0


@every_method
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (np.float32([[1, 2, 3]]), [0]),
        ([[1, 2, 3], [4, 2, 0]], [0, 1]),
        (np.full((40, 3), 0.1, np.float32), [0, 1] * 20),
        (np.float32([[0.1, value, value] for value in range(40)]), [0] * 39 + [2]),
    ],
    ids=["one row", "two rows", "constant", "collinear, with an absent class"],
)
def test_survives_constant_and_tiny_input(fit, use, rows, labels):
    assert np.isfinite(getattr(fit(rows, labels), use)(np.vstack([rows, [[9, -9, 9]]]).astype(np.float32))).all()


@every_method
def test_unusable_rows_are_refused(blobs, fit, use):
    for rows in (np.zeros((0, 3)), np.zeros(2), [[1, np.nan], [1, 2]], [["a"], ["b"]]):
        with pytest.raises(SettingError, match="rows"):
            fit(rows, [0, 1])
    with pytest.raises(SettingError, match="4 features"):
        getattr(fit(*blobs), use)(np.zeros((2, 4)))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("pca", {"keep": 0}),
        ("pca", {"keep": 1.5}),
        ("kmeans", {"clusters": 2.5}),
        ("kmeans", {"seed": -1}),
        ("mixture", {"covariance": "tied"}),
        ("mixture", {"variance_floor": 0}),
        ("gaussian", {"shrinkage": 1.1}),
        ("naive bayes", {"bins": 1}),
        ("naive bayes", {"priors": [1, 1]}),
        ("ridge", {"penalty": np.nan}),
        ("ridge", {"degree": 0}),
        ("ridge", {"row_weights": np.zeros(600)}),
        ("logistic", {"solver": "newton"}),
        ("logistic", {"epochs": 0}),
        ("network", {"hidden": (10, 0)}),
        ("network", {"activation": "swish"}),
        ("network", {"solver": "sgd", "learning_rate": 1e9}),
        ("adaboost", {"mode": "bag"}),
        ("select forward", {"keep": 0}),
    ],
)
def test_a_senseless_option_is_refused_by_name(blobs, method, options):
    with pytest.raises(SettingError, match=list(options)[-1]):
        METHODS[method][0](*blobs, **options)
