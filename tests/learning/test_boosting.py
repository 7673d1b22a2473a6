import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import AdaBoostClassifier

from speakerid.learning.boosting import fit_adaboost

both_modes = pytest.mark.parametrize("mode", ["reweight", "resample"])


@both_modes
def test_training_error_stays_under_the_falling_bound(digits, mode):
    rows, _, labels, _ = digits
    model = fit_adaboost(rows, labels, rounds=100, mode=mode, draws=300)
    assert (model.curve <= model.bound).all()
    assert (np.diff(model.bound) < 0).all()
    assert model.bound[-1] < 0.3
    scores, own = model.scores(rows), np.eye(10, dtype=bool)[labels]
    assert model.curve[-1] == pytest.approx((scores.argmax(axis=1) != labels).mean())
    # The product of the normalisers is the exponential loss.
    loss = np.where(own, np.exp(-scores) / 2, np.exp(scores) / 18).sum(axis=1).mean()
    assert model.bound[-1] == pytest.approx(3 * loss)


@both_modes
def test_beats_scikit_learns_stumps_on_ten_classes(digits, mode):
    train, test, train_labels, test_labels = digits
    theirs = AdaBoostClassifier(n_estimators=60, random_state=0).fit(train, train_labels).score(test, test_labels)
    ours = (fit_adaboost(train, train_labels, rounds=60, mode=mode).scores(test).argmax(axis=1) == test_labels).mean()
    assert ours > max(theirs, 0.92)


@both_modes
def test_separable_rows_stay_right_over_many_rounds(mode):
    rows, labels = np.arange(30, dtype=np.float32)[:, None], np.arange(30) // 15
    scores = fit_adaboost(rows, labels, rounds=300, mode=mode, draws=50).scores(rows)
    assert np.isfinite(scores).all()
    assert (scores.argmax(axis=1) == labels).all()


def test_row_weights_decide_between_identical_rows():
    scores = fit_adaboost(np.zeros((200, 1)), np.arange(200) % 2, rounds=10, row_weights=[1, 4] * 100).scores([[0.0]])
    assert_allclose(scores, np.log([[1 / 4, 4]]) / 2, atol=1e-3)
