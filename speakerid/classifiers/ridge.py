"""Ridge regression onto one column of ones and zeros a speaker."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid._support.packing import flatten
from speakerid.classifiers.base import Setting
from speakerid.classifiers.polynomial import DEGREE, PolynomialClassifier
from speakerid.classifiers.ranges import Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.learning.ridge import SOLVERS, fit_ridge
from speakerid.learning.tables import balanced_weights


class Ridge(PolynomialClassifier):
    description = (
        "Least squares with an L2 penalty on polynomial features. Learns what sets speakers apart, in closed form."
    )
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=48) | {
        "degree": DEGREE,
        "penalty": Range(0.3, "On the squared weights; 0 is linear regression", most=1000),
        "solver": Setting("closed-form", "Exact, gradient descent or stochastic", SOLVERS),
    }
    curve_label = "squared error"
    same_calibration = ("solver",)

    def fit(self, rows: Floats, labels: Ints) -> Arrays:
        model = fit_ridge(
            rows,
            np.eye(labels.max() + 1, dtype=rows.dtype)[labels],
            degree=self.degree,
            penalty=float(self.settings["penalty"]),
            solver=str(self.settings["solver"]),
            row_weights=balanced_weights(labels),
        )
        return flatten(model)
