import numpy as np
from numpy.testing import assert_allclose
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import KBinsDiscretizer

from speakerid.learning.naive_bayes import fit_naive_bayes


def test_agrees_with_scikit_learn(blobs):
    rows, labels = blobs
    codes = KBinsDiscretizer(8, encode="ordinal", quantile_method="averaged_inverted_cdf").fit_transform(rows)
    theirs = CategoricalNB(alpha=0.5, class_prior=[0.7, 0.2, 0.1]).fit(codes, labels)
    ours = fit_naive_bayes(rows, labels, bins=8, smoothing=0.5, priors=[7, 2, 1])
    assert_allclose(ours.scores(rows), theirs.predict_log_proba(codes), atol=1e-10)


def test_a_class_gains_nothing_by_having_more_rows():
    model = fit_naive_bayes(np.ones((105, 3)), [0] * 100 + [1] * 5)
    assert_allclose(np.exp(model.scores(np.ones((1, 3)))), 0.5)


def test_a_rare_value_of_a_binary_column_gets_its_own_bin():
    labels = np.array([0] * 198 + [1] * 2)
    for rows in (labels[:, None], 1 - labels[:, None]):
        assert (fit_naive_bayes(rows, labels).scores(rows).argmax(axis=1) == labels).all()
