"""Vector quantisation: one k-means codebook a speaker."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.classifiers.base import Setting
from speakerid.classifiers.frames import FrameScorer
from speakerid.classifiers.ranges import Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.classifiers.separate import SeparateClassifier
from speakerid.learning.kmeans import CodebookStack, fit_kmeans

BACKGROUND_SHARE = 0.5
"""This share of a codebook's distortion on background voices is forgiven, or one near everybody would win too often."""
BACKGROUND_FRAMES = 24


class VectorQuantiser(SeparateClassifier):
    description = (
        "A k-means codebook a speaker, scored by the distance to the nearest code word. The simplest to explain."
    )
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=60) | {
        "clusters": Range(32, "Code words a speaker", least=1, most=1024),
        "iterations": Range(50, "The most iterations of k-means", least=1, most=1000),
    }
    curve_label = "distortion"
    same_calibration = ("clusters", "iterations")

    def fit_one(self, rows: Floats) -> Arrays:
        clusters = int(self.settings["clusters"])
        codebook = fit_kmeans(rows, clusters, max_iterations=int(self.settings["iterations"]))
        return {"centres": codebook.centres.take(np.arange(clusters), axis=0, mode="clip"), "curve": codebook.curve}

    def frame_scorer(self, model: Arrays) -> FrameScorer:
        codebooks = CodebookStack(model["centres"])
        anybody = np.concatenate(self._voices(BACKGROUND_FRAMES)).take(model["kept_columns"], axis=1)
        allowances = BACKGROUND_SHARE * codebooks.distortion(anybody).mean(axis=0)
        return lambda rows: allowances - codebooks.distortion(rows)
