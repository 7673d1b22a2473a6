"""One multivariate Gaussian with a full covariance."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from speakerid.errors import SettingError
from speakerid.learning.mixture import Mixture, fit_mixture
from speakerid.learning.tables import check_number


def fit_gaussian(rows: ArrayLike, *, shrinkage: float = 0.1, variance_floor: float = 1e-6) -> Mixture:
    """The maximum-likelihood Gaussian of [rows, features], as a mixture of one component.

    `shrinkage`, from 0 to 1, moves the covariance towards a sphere of the same total variance, which steadies it
    when rows are few. `variance_floor` is as in `fit_mixture`.
    """
    check_number("shrinkage", shrinkage)
    if shrinkage > 1:
        raise SettingError(f"shrinkage is {shrinkage!r}; give a number from 0 to 1")
    # With one component, a single step of EM is the exact solution.
    gaussian = fit_mixture(rows, 1, covariance="full", max_iterations=1, variance_floor=variance_floor)
    covariance = gaussian.covariances[0]
    sphere = np.eye(len(covariance)) * covariance.diagonal().mean()
    return replace(gaussian, covariances=((1 - shrinkage) * covariance + shrinkage * sphere)[None], curve=np.empty(0))
