"""One fold at a time: enroll one side without a store and score the other, keeping account of what was left out."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from speakerid._support.arrays import Arrays
from speakerid._support.progress import Progress, tracked
from speakerid._support.threads import Executor
from speakerid.corpus import Recording
from speakerid.decision.configuration import Configuration
from speakerid.decision.gallery import Gallery, combine, is_telephone_only
from speakerid.enrollment.reading import Enrollee, shared_audio, summaries_of
from speakerid.errors import CorpusError
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.probes import Panel, ScoredProbe, score_probe
from speakerid.evaluation.splits import by_speaker
from speakerid.evaluation.timing import Stopwatch, unshared
from speakerid.sources import Source, describe


@dataclass
class TimedEnrollee(Enrollee):
    cpu_seconds: list[float] = field(default_factory=list)
    """For each configuration, decoding included."""


def enroll(shared: tuple[Sequence[Configuration], Plan], job: tuple[str, Sequence[Source]]) -> TimedEnrollee:
    """A named speaker under every configuration, from one decoding. With no speech they have no summaries."""
    (configurations, plan), (name, sources) = shared, job
    if plan.enroll_seconds is not None:
        sources = random.Random(f"{plan.seed} {name}").sample(sources, len(sources))
    enrollee, reading = TimedEnrollee(name), Stopwatch()
    with reading.running():
        reservoir = enrollee.read(sources, plan.decoding, most_seconds=plan.enroll_seconds or math.inf)
    for each in configurations if enrollee.recordings else ():
        watch = Stopwatch(reading.seconds)
        with unshared(reservoir.windows()), watch.running():
            enrollee.summarize(reservoir, [each.wideband, each.narrowband])
        enrollee.cpu_seconds.append(watch.seconds)
    return enrollee


@dataclass
class Runner:
    configurations: Sequence[Configuration]
    plan: Plan
    executor: Executor
    progress: Progress | None
    bad_files: dict[str, None] = field(default_factory=dict)
    identical: dict[str, None] = field(default_factory=dict)
    """Both are sets that keep their order."""

    def speakers(self, recordings: Iterable[Recording]) -> list[TimedEnrollee]:
        """Those who could be enrolled, ordered as a store orders them: some classifiers' training depends on it."""
        jobs = [(name, [each.source for each in own]) for name, own in by_speaker(recordings).items()]
        enrolled = self.executor.map(enroll, (self.configurations, self.plan), jobs)
        enrollees = list(tracked(enrolled, self.progress, "Enrolling", len(jobs)))
        self.bad_files |= dict.fromkeys(fault for each in enrollees for fault in each.bad_files)
        if complaint := next(shared_audio(enrollees, {}), None):
            raise CorpusError(complaint)
        return sorted((each for each in enrollees if each.recordings), key=lambda each: (each.digest, each.name))

    def galleries(self, rosters: Sequence[Sequence[TimedEnrollee]]) -> tuple[list[list[Gallery]], list[float]]:
        """For each configuration, a gallery of each roster, and the processor seconds that the first one took.

        The model of a gallery's usual band is built here, on the executor; the other if a probe ever needs it.
        """
        bands = [all(map(is_telephone_only, roster)) for roster in rosters]
        jobs = [
            (number, band, summaries_of(roster, configuration.band(band)))
            for number, configuration in enumerate(self.configurations)
            for roster, band in zip(rosters, bands, strict=True)
        ]
        built = self.executor.map(_combine, self.configurations, jobs)
        models = iter(list(tracked(built, self.progress, "Building models", len(jobs))))
        galleries: list[list[Gallery]] = [[] for _ in self.configurations]
        cpu_seconds = []
        for number, configuration in enumerate(self.configurations):
            for roster, (cache, seconds) in zip(rosters, models, strict=False):
                if not galleries[number]:
                    cpu_seconds.append(seconds + sum(each.cpu_seconds[number] for each in roster))
                galleries[number].append(Gallery(configuration, roster, partial(summaries_of, roster), cache))
        return galleries, cpu_seconds

    def scored(self, panel: Panel, recordings: Sequence[Recording]) -> Iterator[tuple[Recording, ScoredProbe]]:
        """Those of the recordings that could be read."""
        probes = self.executor.map(score_probe, panel, (recording.source for recording in recordings))
        probes = tracked(probes, self.progress, "Testing", len(recordings))
        for recording, probe in zip(recordings, probes, strict=True):
            if probe.error is None:
                yield recording, probe
            else:
                self.bad_files[probe.error] = None

    def tests(
        self, panel: Panel, recordings: Sequence[Recording], enrollees: Iterable[Enrollee]
    ) -> Iterator[tuple[Recording, ScoredProbe]]:
        """`scored`, without audio that someone was enrolled with."""
        enrolled = {digest for each in enrollees for digest in each.digests}
        for recording, probe in self.scored(panel, recordings):
            if probe.digest in enrolled:
                self.identical[describe(recording.source)] = None
            else:
                yield recording, probe

    def why_nothing(self) -> str:
        """The likeliest cause, and its remedy, when too little is left to measure."""
        if self.identical:
            return f"the same audio is on both sides, such as {next(iter(self.identical))}; test with other recordings"
        return next(iter(self.bad_files), "too little speech was found; check the files with `speakerid inspect`")


def _combine(
    configurations: Sequence[Configuration], job: tuple[int, bool, Sequence[bytes]]
) -> tuple[dict[str, Arrays], float]:
    """A gallery's cache with the model of a numbered configuration in one band, and the processor seconds it took."""
    number, narrowband, summaries = job
    classifier, watch = configurations[number].band(narrowband), Stopwatch()
    with watch.running():
        model = combine(classifier, summaries)
    return {classifier.fingerprint(): model}, watch.seconds
