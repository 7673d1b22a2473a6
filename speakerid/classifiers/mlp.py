"""A feed-forward network."""

from collections.abc import Mapping
from typing import ClassVar

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid._support.packing import flatten, restore
from speakerid.classifiers.base import Setting
from speakerid.classifiers.frames import FrameClassifier, FrameScorer
from speakerid.classifiers.ranges import Counts, Range
from speakerid.classifiers.reduction import reduction_options
from speakerid.learning.network import ACTIVATIONS, SOLVERS, Network, fit_network
from speakerid.learning.tables import balanced_weights

INPUT_NOISE = 0.2
"""Less than the network's default: much of a voice lies in its variances, which noise hides."""
WEIGHT_DECAYS = {"adam": 0.3, "sgd": 0.003}
"""Decay is a share of the learning rate, which is far higher for SGD."""


class Perceptron(FrameClassifier):
    description = (
        "A feed-forward network that names the speaker of each frame. For trying layers, activations and optimisers."
    )
    options: ClassVar[Mapping[str, Setting]] = reduction_options(keep=60) | {
        "hidden": Counts("100,50", "Units in each hidden layer", most=2048, longest=8),
        "activation": Setting("relu", "Of the hidden units", tuple(ACTIVATIONS)),
        "solver": Setting("adam", "The optimiser", tuple(SOLVERS)),
        "epochs": Range(20, "The most passes over the frames", least=1, most=1000),
        "patience": Range(10, "Stop after this many epochs with no gain on held-out frames", least=1, most=1000),
    }
    curve_label = "negative log-likelihood"
    same_calibration = ("hidden", "solver", "epochs", "patience")

    def fit(self, rows: Floats, labels: Ints) -> Arrays:
        solver = str(self.settings["solver"])
        network = fit_network(
            rows,
            labels,
            hidden=[int(size) for size in str(self.settings["hidden"]).split(",")],
            activation=str(self.settings["activation"]),
            solver=solver,
            epochs=int(self.settings["epochs"]),
            patience=int(self.settings["patience"]),
            input_noise=INPUT_NOISE,
            weight_decay=WEIGHT_DECAYS[solver],
            row_weights=balanced_weights(labels),
        )
        return flatten(network)

    def frame_scorer(self, model: Arrays) -> FrameScorer:
        return restore(Network, model).scores
