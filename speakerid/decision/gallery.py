"""From speakers' windows of speech to summaries, from summaries to a model, and from a probe's windows to evidence."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid._support.packing import pack, unpack
from speakerid.classifiers.base import Classifier, Scorer
from speakerid.decision.configuration import Configuration
from speakerid.decision.evidence import Evidence, gather
from speakerid.decision.scores import Scores, crowding, describe_enrollment, quality_measures
from speakerid.features.speech import Speech

WIDEBAND_SECONDS = 5.0
ENROLLMENT = "@enrollment"
"""The one array in a summary or a model that is not the classifier's."""


class Enrolled(Protocol):
    """What a gallery knows of a speaker, apart from their summaries."""

    @property
    def name(self) -> str: ...
    @property
    def speech_seconds(self) -> float: ...
    @property
    def wideband_seconds(self) -> float: ...


class ModelCache(Protocol):
    """The models of one gallery's speakers, by the classifier's fingerprint. A dictionary will do."""

    def get(self, fingerprint: str, /) -> Arrays | None: ...
    def __setitem__(self, fingerprint: str, model: Arrays, /) -> None: ...


def summarize(classifier: Classifier, windows: Sequence[Speech]) -> bytes:
    """One speaker's packed summary, from at least one window. Telephone speech stays out of the full band if it can."""
    if not classifier.band.narrowband:
        windows = [window for window in windows if not window.narrowband] or windows
    return pack(classifier.summarize(windows) | {ENROLLMENT: describe_enrollment(windows)})


def combine(classifier: Classifier, summaries: Sequence[bytes]) -> Arrays:
    """The model of some speakers, laid out as a cached one is, so that both give the same scores to the last bit."""
    unpacked = [unpack(summary) for summary in summaries]
    enrollments = np.array([summary.pop(ENROLLMENT) for summary in unpacked])
    model = classifier.combine(unpacked) | {ENROLLMENT: enrollments}
    return {name: np.asarray(array, order="C") for name, array in model.items()}


def is_telephone_only(speaker: Enrolled) -> bool:
    """Whether a speaker has too little full-band speech to be compared in the full band."""
    return speaker.wideband_seconds < min(WIDEBAND_SECONDS, speaker.speech_seconds / 2)


class Gallery:
    """The enrolled speakers at one moment. Every array has one entry a speaker, in the order of `names`.

    A band's model is made when it is first needed: it comes from `cache`, or else from `summaries`, which gives each
    speaker's packed summary under a classifier, or None for one who has been removed since. Threads can share it.
    """

    def __init__(
        self,
        configuration: Configuration,
        speakers: Sequence[Enrolled],
        summaries: Callable[[Classifier], Sequence[bytes | None]],
        cache: ModelCache | None = None,
    ) -> None:
        self.configuration, self.names = configuration, tuple(speaker.name for speaker in speakers)
        self.calibration, self.background = configuration.calibration, configuration.wideband.background
        self._telephone_only = np.array([is_telephone_only(speaker) for speaker in speakers])
        self._any_telephone_only = bool(self._telephone_only.any())
        self.narrowband = bool(self._telephone_only.all())
        """Whether every comparison is in the telephone band."""
        self._summaries = summaries
        self._cache: ModelCache = {} if cache is None else cache
        self._models: dict[bool, tuple[Arrays, list[int]]] = {}
        self._bands: dict[bool, _Band] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        """With both models and without the store, so that it can travel to another machine."""
        models = {narrowband: self._model(narrowband) for narrowband in (False, True)}
        return vars(self) | {"_models": models, "_bands": {}, "_summaries": None, "_cache": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def model(self, *, narrowband: bool = False) -> Arrays:
        """The classifier's named arrays in one band."""
        return _classifiers_own(self._model(narrowband)[0])

    def prepare(self, *, narrowband: bool) -> "_Band":
        """Make one band ready to score, if it is not yet. One that is ready never waits for the other."""
        if narrowband not in self._bands:
            with self._lock:
                if narrowband not in self._bands:
                    classifier = self.configuration.band(narrowband)
                    self._bands[narrowband] = _Band.of(classifier, *self._model(narrowband), len(self.names))
        return self._bands[narrowband]

    def prepare_essential(self) -> None:
        """Make ready the bands that a full-band probe is scored in."""
        self.prepare(narrowband=self.narrowband)
        self.prepare(narrowband=self._any_telephone_only)

    def scores(self, window: Speech) -> Scores:
        """Each speaker's is from the band that both they and the window have."""
        narrowband = window.narrowband or self.narrowband
        band = self.prepare(narrowband=narrowband)
        raw = band.score(window)
        if self._any_telephone_only and not narrowband:
            raw = np.where(self._telephone_only, self.prepare(narrowband=True).score(window), raw)
        quality = quality_measures(window, band.enrollments, self._telephone_only)
        return Scores(raw, quality, window.seconds, band.crowding)

    def weigh(self, windows: Iterable[Speech]) -> Evidence | None:
        """What the windows of one probe say together; None if there are none."""
        return gather(map(self.scores, windows), self.calibration)

    def _model(self, narrowband: bool) -> tuple[Arrays, list[int]]:
        """A band's model, and the numbers of the speakers in it."""
        with self._lock:
            if narrowband not in self._models:
                classifier, present = self.configuration.band(narrowband), list(range(len(self.names)))
                if (model := self._cache.get(fingerprint := classifier.fingerprint())) is None:
                    summaries = {number: each for number, each in enumerate(self._summaries(classifier)) if each}
                    model, present = combine(classifier, list(summaries.values())) if summaries else {}, list(summaries)
                    if len(present) == len(self.names):
                        self._cache[fingerprint] = model
                self._models[narrowband] = model, present
            return self._models[narrowband]


def _classifiers_own(model: Arrays) -> Arrays:
    return {name: array for name, array in model.items() if name != ENROLLMENT}


class _Band(NamedTuple):
    score: Scorer
    enrollments: Floats
    crowding: float

    @classmethod
    def of(cls, classifier: Classifier, model: Arrays, present: list[int], count: int) -> "_Band":
        """Removed speakers keep their places, with a score that is no higher than a stranger's or anyone else's."""
        score = classifier.scorer(_classifiers_own(model)) if present else lambda _: np.empty(0)
        enrollments = np.zeros((count, 2), np.float32)
        enrollments[present] = model.get(ENROLLMENT, 0)

        def padded(window: Speech) -> Floats:
            known = score(window)
            scores = np.full(count, known.min(initial=0))
            scores[present] = known
            return scores

        return cls(score if len(present) == count else padded, enrollments, crowding(model.get("similarities")))
