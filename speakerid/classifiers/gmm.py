"""One Gaussian mixture a speaker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid._support.packing import restore
from speakerid.classifiers.base import Setting
from speakerid.classifiers.frames import FrameScorer
from speakerid.classifiers.ranges import Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.classifiers.separate import SeparateClassifier
from speakerid.features.speech import Speech
from speakerid.learning.mixture import COVARIANCES, MixtureStack, fit_mixture

COMPONENT_FRAMES = {"diagonal": 40, "full": 300}
"""The frames that a component needs; with little speech there are fewer components."""
NOISY_SHARE = 1 / 8
"""This share of the speech is also learned in hiss, so that a mixture has a component for noisy frames."""
HISS_DB = -17


class SpeakerMixture(SeparateClassifier):
    description = (
        "One Gaussian mixture a speaker, fitted by k-means and EM. The textbook baseline; good on one microphone."
    )
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=60) | {
        "components": Range(16, "The most Gaussians a speaker", least=1, most=256),
        "covariance": Setting("diagonal", "The form of each covariance", COVARIANCES),
        "variance_floor": Range(0.5, "The least variance, as a share of the speaker's own", least=0.001, most=1),
        "iterations": Range(50, "The most iterations of EM", least=1, most=1000),
    }
    curve_label = "log-likelihood"
    same_calibration = ("components", "iterations")

    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        random = np.random.default_rng(0)
        return super().summarize([*speech, *(_in_hiss(window, random) for window in speech)])

    def fit_one(self, rows: Floats) -> Arrays:
        most, covariance = int(self.settings["components"]), str(self.settings["covariance"])
        mixture = fit_mixture(
            rows,
            min(max(len(rows) // COMPONENT_FRAMES[covariance], 1), most),
            covariance=covariance,
            variance_floor=float(self.settings["variance_floor"]),
            max_iterations=int(self.settings["iterations"]),
            tolerance=0.01,
        )
        slots = np.arange(most)
        return {
            "weights": np.pad(mixture.weights, (0, most - len(mixture.weights))),
            "means": mixture.means.take(slots, axis=0, mode="clip"),
            "covariances": mixture.covariances.take(slots, axis=0, mode="clip"),
            "curve": mixture.curve,
        }

    def frame_scorer(self, model: Arrays) -> FrameScorer:
        return restore(MixtureStack, model).log_likelihood


def _in_hiss(window: Speech, random: np.random.Generator) -> Speech:
    """The window's start, with hiss added to its mel power. Noise's power in a band of a few bins is about gamma."""
    start = window[: max(2, int(NOISY_SHARE * len(window.frames)))]
    hiss = random.gamma(4, 1 / 4, start.power.shape) * start.power.mean() * 10 ** (HISS_DB / 10)
    return replace(start, power=start.power + hiss.astype(np.float32))
