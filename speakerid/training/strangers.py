"""Background voices in a form that frames can be drawn from, for classifiers that need outside negatives."""

from collections.abc import Sequence

import numpy as np

from speakerid.arrays import Arrays
from speakerid.background.model import Band
from speakerid.features.speech import cepstral_features
from speakerid.training.augment import Augmenter
from speakerid.training.material import Voice

STRANGERS = 24


def fit_strangers(voices: Sequence[Voice], band: Band, augmenter: Augmenter) -> Arrays:
    """One Gaussian over the MFCCs and deltas of each of the first voices."""
    tables = [cepstral_features(voice.takes[0], narrowband=band.narrowband) for voice in voices[:STRANGERS]]
    return {
        "strangers.means": np.array([table.mean(axis=0) for table in tables]),
        "strangers.roots": np.array([np.linalg.cholesky(np.cov(table.T)) for table in tables], np.float16),
    }
