"""The enrolled speakers at one moment, ready to be scored against."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.classifiers.base import Classifier, Scorer
from speakerid.decision.calibration import Calibration
from speakerid.decision.evidence import Evidence, gather
from speakerid.features.speech import Speech
from speakerid.features.windows import stream_windows


class Gallery:
    """Every array here has one entry a speaker, in the order of `names`. Threads can share it."""

    def __init__(
        self,
        names: Sequence[str],
        telephone_only: Sequence[bool],
        classifiers: Mapping[bool, Classifier],
        load: Callable[[Classifier], Arrays],
        calibration: Calibration,
    ) -> None:
        """`classifiers` has one for each value of "narrowband". `load` gives one's model when it is first needed."""
        self.names, self.classifiers, self.calibration = tuple(names), classifiers, calibration
        self.background = classifiers[False].background
        self._telephone_only = np.array(telephone_only)
        self._count_telephone_only = sum(telephone_only)
        self._load = load
        self._models: dict[bool, Arrays] = {}
        self._scorers: dict[bool, Scorer] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        """With both models and without the store, so that it can travel to another machine."""
        models = {narrowband: self.model(narrowband=narrowband) for narrowband in self.classifiers}
        return vars(self) | {"_models": models, "_scorers": {}, "_load": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def model(self, *, narrowband: bool = False) -> Arrays:
        with self._lock:
            if narrowband not in self._models:
                self._models[narrowband] = self._load(self.classifiers[narrowband])
            return self._models[narrowband]

    def scores(self, speech: Speech) -> Floats:
        """The classifier's scores for one window, each in the band that both the window and the speaker have."""
        if speech.narrowband or self._count_telephone_only == len(self.names):
            return self._scorer(True)(speech)
        scores = self._scorer(False)(speech)
        return (
            np.where(self._telephone_only, self._scorer(True)(speech), scores) if self._count_telephone_only else scores
        )

    def weigh(self, windows: Iterable[Speech]) -> Evidence | None:
        """What a recording's windows say together; None if there are none."""
        return gather(((self.scores(window), window.seconds) for window in windows), self.calibration)

    def hear(self, blocks: Iterable[Floats]) -> Evidence | None:
        """`weigh`, from blocks of 16 kHz samples."""
        return self.weigh(stream_windows(blocks))

    def _scorer(self, narrowband: bool) -> Scorer:
        with self._lock:
            if narrowband not in self._scorers:
                self._scorers[narrowband] = self.classifiers[narrowband].scorer(self.model(narrowband=narrowband))
            return self._scorers[narrowband]
