"""Enrolling without a store: the same models, for several classifiers from one decoding."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from speakerid._support.arrays import Arrays
from speakerid._support.packing import pack, unpack
from speakerid.classifiers.base import Classifier
from speakerid.decision.configuration import Configuration
from speakerid.decision.gallery import Gallery
from speakerid.enrollment.reservoir import Reservoir, is_telephone_only, seconds_of
from speakerid.errors import AudioError
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.reading import Reading, Stopwatch, first_seconds, unshared
from speakerid.settings import SAMPLE_RATE
from speakerid.sources import Source
from speakerid.store.speakers import joint_digest

BANDS = (False, True)
"""The values of "narrowband"."""


@dataclass
class Voice:
    """One speaker as enrolled. With no speech there are no `summaries`."""

    name: str
    digests: set[str] = field(default_factory=set)
    speech_seconds: float = 0.0
    wideband_seconds: float = 0.0
    bad_files: list[str] = field(default_factory=list)
    summaries: list[list[bytes]] = field(default_factory=list)
    """For each method and band."""
    cpu_seconds: list[float] = field(default_factory=list)
    """For each method, decoding included."""

    @property
    def telephone_only(self) -> bool:
        return is_telephone_only(self.speech_seconds, self.wideband_seconds)


def enroll_voice(shared: tuple[Sequence[Configuration], Plan], job: tuple[str, Sequence[Source]]) -> Voice:
    (methods, plan), (name, sources) = shared, job
    voice, listening = Voice(name), Stopwatch()
    with listening.running():
        sample = _hear(voice, sources, plan)
    for method in methods if voice.digests else ():
        watch = Stopwatch(listening.seconds)
        with unshared(sample.windows()), watch.running():
            voice.summaries.append(sample.summarize([method.classifiers[band] for band in BANDS]))
        voice.cpu_seconds.append(watch.seconds)
    return voice


def _hear(voice: Voice, sources: Sequence[Source], plan: Plan) -> Reservoir:
    sample, left = Reservoir(), plan.enroll_seconds
    for source in sources if left is None else random.Random(f"{plan.seed} {voice.name}").sample(sources, len(sources)):
        if left is not None and left <= 0:
            break
        reading, heard = Reading(source, plan.channel, as_stored=True), Reservoir()
        seconds = speech_seconds = wideband_seconds = 0.0
        try:
            for piece in first_seconds(reading, left):
                windows = heard.hear(piece)
                seconds += len(piece) / SAMPLE_RATE
                speech_seconds += seconds_of(windows)
                wideband_seconds += seconds_of(window for window in windows if not window.narrowband)
        except AudioError as error:
            voice.bad_files.append(str(error))
            continue
        if speech_seconds and reading.digest not in voice.digests:
            voice.digests.add(reading.digest)
            voice.speech_seconds += speech_seconds
            voice.wideband_seconds += wideband_seconds
            sample.take_over(heard)
            left = None if left is None else 0 if left - seconds < 1 / SAMPLE_RATE else left - seconds
    return sample


def in_store_order(voices: Sequence[Voice]) -> list[Voice]:
    """Those with speech, ordered as a store orders them: some classifiers' training depends on it."""
    return sorted(
        (voice for voice in voices if voice.digests), key=lambda each: (joint_digest(each.digests), each.name)
    )


def combine(methods: Sequence[Configuration], job: tuple[int, bool, Sequence[bytes]]) -> tuple[bytes, float]:
    """The packed model of a numbered method in a band, from packed summaries, and the processor seconds it took."""
    number, narrowband, summaries = job
    watch = Stopwatch()
    with watch.running():
        model = pack(methods[number].classifiers[narrowband].combine([unpack(summary) for summary in summaries]))
    return model, watch.seconds


def combining_job(
    number: int, voices: Sequence[Voice], narrowband: bool | None = None
) -> tuple[int, bool, list[bytes]]:
    """What `combine` takes: by default for the band that these voices are mostly heard in."""
    band = all(voice.telephone_only for voice in voices) if narrowband is None else narrowband
    return number, band, [voice.summaries[number][band] for voice in voices]


def make_gallery(
    methods: Sequence[Configuration], number: int, voices: Sequence[Voice], ready: Mapping[bool, bytes]
) -> Gallery:
    """A band whose model is not `ready` is built if a recording ever needs it."""
    method = methods[number]
    names, telephone_only = [voice.name for voice in voices], [voice.telephone_only for voice in voices]
    load = partial(_model, methods, number, voices, ready)
    return Gallery(names, telephone_only, method.classifiers, load, method.calibration)


def _model(
    methods: Sequence[Configuration],
    number: int,
    voices: Sequence[Voice],
    ready: Mapping[bool, bytes],
    classifier: Classifier,
) -> Arrays:
    band = classifier.band.narrowband
    return unpack(ready.get(band) or combine(methods, combining_job(number, voices, band))[0])
