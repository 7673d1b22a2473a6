"""From MFCCs and deltas to the columns that a classic method works on: extracted by PCA, or selected."""

from collections.abc import Mapping

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.background.model import Band
from speakerid.classifiers.base import Setting, Value
from speakerid.classifiers.ranges import CountOrShare
from speakerid.classifiers.voices import feature_spreads
from speakerid.features.mfcc import CEPSTRA
from speakerid.learning.pca import Projection, count_kept

SELECTIONS = ("adaboost", "forward", "backward")


def reduction_options(*, keep: int = 60) -> dict[str, Setting]:
    """The settings that every `FrameClassifier` has."""
    return {
        "reduce": Setting("pca", "How features are reduced", ("pca", *SELECTIONS, "none")),
        "keep": CountOrShare(keep, "The most features kept, or a share of variance such as 0.95", most=2 * CEPSTRA),
    }


class Reduction:
    """Two stages: `project` is fixed by the background model, and `select` depends on who is enrolled."""

    def __init__(self, settings: Mapping[str, Value], band: Band) -> None:
        self.method, keep, pca = str(settings["reduce"]), settings["keep"], band.pca
        self.selects = self.method in SELECTIONS
        count = count_kept(pca.variances, keep) if isinstance(keep, float) else int(keep)
        if self.method == "pca":
            self._projection = Projection(pca.mean, pca.components[:, :count].copy(), pca.variances[:count])
        else:
            spreads = feature_spreads(band)
            self._projection = Projection(pca.mean, np.diag(1 / spreads), spreads**2)
        available = len(self._projection.variances)
        self.width = min(count, available) if self.selects else available
        """The most columns that are left after both stages."""

    def project(self, cepstra: Floats) -> Floats:
        """Columns of about unit variance: the principal components, or else every feature."""
        return self._projection.apply(cepstra)

    def select(self, rows: Floats, labels: Ints) -> Ints:
        """The numbers of the projected columns to keep, the most useful first."""
        if not self.selects:
            return np.arange(self.width)
        from speakerid.learning.selection import select_features

        return select_features(rows, labels, method=self.method, keep=self.width).columns
