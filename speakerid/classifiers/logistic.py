"""Multinomial logistic regression."""

from collections.abc import Mapping
from typing import ClassVar

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid._support.packing import flatten
from speakerid.classifiers.base import Setting
from speakerid.classifiers.polynomial import DEGREE, PolynomialClassifier
from speakerid.classifiers.ranges import Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.learning.logistic import SOLVERS, fit_logistic
from speakerid.learning.tables import balanced_weights


class Logistic(PolynomialClassifier):
    description = (
        "A linear classifier with the negative log-likelihood loss, on the same features as ridge. "
        "For comparing losses and optimisers."
    )
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=48) | {
        "degree": DEGREE,
        "penalty": Range(0.01, "On the squared weights", most=1000),
        "solver": Setting("adam", "The optimiser; gd takes one step an epoch", SOLVERS),
        "epochs": Range(5, "Passes over the frames", least=1, most=1000),
    }
    curve_label = "negative log-likelihood"
    same_calibration = ("solver", "epochs")

    def fit(self, rows: Floats, labels: Ints) -> Arrays:
        model = fit_logistic(
            rows,
            labels,
            degree=self.degree,
            penalty=float(self.settings["penalty"]),
            solver=str(self.settings["solver"]),
            epochs=int(self.settings["epochs"]),
            row_weights=balanced_weights(labels),
        )
        return flatten(model)
