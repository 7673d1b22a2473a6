"""Boosted decision stumps."""

from collections.abc import Mapping
from typing import ClassVar

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid._support.packing import flatten, restore
from speakerid.classifiers.base import Setting
from speakerid.classifiers.frames import FrameClassifier, FrameScorer
from speakerid.classifiers.ranges import Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.learning.boosting import MODES, Ensemble, fit_adaboost
from speakerid.learning.tables import balanced_weights


class AdaBoost(FrameClassifier):
    description = "Decision stumps boosted over all speakers at once. Shows how weak learners add up; not for accuracy."
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=60) | {
        "rounds": Range(200, "Stumps", least=1, most=10_000),
        "mode": Setting("resample", "Choose each stump on frames drawn by weight, or on all of them", MODES),
    }
    curve_label = "training error"
    same_calibration = ("rounds", "mode")

    def fit(self, rows: Floats, labels: Ints) -> Arrays:
        rounds, mode = int(self.settings["rounds"]), str(self.settings["mode"])
        return flatten(fit_adaboost(rows, labels, rounds=rounds, mode=mode, row_weights=balanced_weights(labels)))

    def frame_scorer(self, model: Arrays) -> FrameScorer:
        return restore(Ensemble, model).scores
