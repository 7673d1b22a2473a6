"""What the linear methods on polynomial features share."""

from collections.abc import Mapping

from speakerid._support.arrays import Arrays
from speakerid._support.packing import restore
from speakerid.background.model import Background
from speakerid.classifiers.base import Value
from speakerid.classifiers.frames import FrameClassifier, FrameScorer
from speakerid.classifiers.ranges import Range
from speakerid.learning.linear import LinearModel
from speakerid.learning.polynomial import count_terms

DEGREE = Range(2, "Of the polynomial features; 1 is linear", least=1, most=5)


class PolynomialClassifier(FrameClassifier):
    """Subclasses have the setting "degree" and fit a `LinearModel`."""

    def __init__(self, settings: Mapping[str, Value], background: Background, *, narrowband: bool) -> None:
        super().__init__(settings, background, narrowband=narrowband)
        self.degree = int(self.settings["degree"])
        count_terms(self.reduction.width, self.degree)  # Refuses too many now, before anything is stored.

    def frame_scorer(self, model: Arrays) -> FrameScorer:
        return restore(LinearModel, model).scores
