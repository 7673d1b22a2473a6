"""Naive Bayes over discretised features."""

from collections.abc import Mapping
from typing import ClassVar

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid._support.packing import flatten, restore
from speakerid.classifiers.base import Setting
from speakerid.classifiers.frames import FrameClassifier, FrameScorer
from speakerid.classifiers.ranges import Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.learning import naive_bayes
from speakerid.learning.bins import MAX_BINS


class NaiveBayes(FrameClassifier):
    description = (
        "Counts of each feature's values in bins, with Laplace smoothing. Quick to train; shows what is lost by "
        "taking features as independent."
    )
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=60) | {
        "bins": Range(8, "Ranges that each feature is cut into", least=2, most=MAX_BINS),
        "smoothing": Range(1.0, "Added to every count; 1 is Laplace's rule", least=0.001, most=1000),
    }
    same_calibration = ("bins",)

    def fit(self, rows: Floats, labels: Ints) -> Arrays:
        bins, smoothing = int(self.settings["bins"]), float(self.settings["smoothing"])
        return flatten(naive_bayes.fit_naive_bayes(rows, labels, bins=bins, smoothing=smoothing))

    def frame_scorer(self, model: Arrays) -> FrameScorer:
        # Class priors count once a recording, not once a frame, so they are left to the decision.
        return restore(naive_bayes.NaiveBayes, model).log_likelihood
