import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures

from speakerid.errors import SettingError
from speakerid.learning.polynomial import polynomial_features


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_agrees_with_scikit_learn(blobs, degree):
    expected = PolynomialFeatures(degree, include_bias=False).fit_transform(blobs[0])
    assert_allclose(polynomial_features(blobs[0], degree), expected)


def test_too_many_terms_are_refused():
    with pytest.raises(SettingError, match="degree 5 on 40 features"):
        polynomial_features(np.zeros((1, 40)), 5)
