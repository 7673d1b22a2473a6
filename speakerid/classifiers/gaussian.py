"""One full-covariance Gaussian a speaker."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid._support.packing import restore
from speakerid.classifiers.base import Setting
from speakerid.classifiers.frames import FrameScorer
from speakerid.classifiers.ranges import Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.classifiers.separate import SeparateClassifier
from speakerid.learning.gaussian import fit_gaussian
from speakerid.learning.mixture import MixtureStack

VARIANCE_FLOOR = 1e-3
"""High enough that a covariance stays positive definite in float32."""


class Gaussian(SeparateClassifier):
    description = "One Gaussian a speaker, with a full covariance. No iterations, and the classic method to try first."
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=60) | {
        "shrinkage": Range(0.3, "How far the covariance moves towards a sphere", most=1),
    }

    def fit_one(self, rows: Floats) -> Arrays:
        gaussian = fit_gaussian(rows, shrinkage=float(self.settings["shrinkage"]), variance_floor=VARIANCE_FLOOR)
        covariances = gaussian.covariances.astype(np.float32)
        return {"weights": gaussian.weights, "means": gaussian.means, "covariances": covariances}

    def frame_scorer(self, model: Arrays) -> FrameScorer:
        return restore(MixtureStack, model).log_likelihood
