"""One fold at a time: enroll one side and hear the other, keeping account of what was left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from speakerid._support.progress import Progress, tracked
from speakerid._support.threads import Executor
from speakerid.corpus import Recording
from speakerid.decision.configuration import Configuration
from speakerid.decision.gallery import Gallery
from speakerid.evaluation.enrolling import Voice, combine, combining_job, enroll_voice, in_store_order, make_gallery
from speakerid.evaluation.hearing import Hearing, Panel, hear
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.splits import by_speaker
from speakerid.sources import Source, describe


@dataclass
class Runner:
    methods: Sequence[Configuration]
    plan: Plan
    executor: Executor
    progress: Progress | None
    bad_files: dict[str, None] = field(default_factory=dict)
    identical: dict[str, None] = field(default_factory=dict)
    """Both are sets that keep their order."""

    def voices(self, jobs: Sequence[tuple[str, Sequence[Source]]]) -> list[Voice]:
        enrolled = self.executor.map(enroll_voice, (self.methods, self.plan), jobs)
        voices = list(tracked(enrolled, self.progress, "Enrolling", len(jobs)))
        self.bad_files |= dict.fromkeys(fault for voice in voices for fault in voice.bad_files)
        return voices

    def speakers(self, recordings: Iterable[Recording]) -> list[Voice]:
        """Those who could be enrolled."""
        jobs = [(name, [each.source for each in own]) for name, own in by_speaker(recordings).items()]
        return in_store_order(self.voices(jobs))

    def galleries(self, rosters: Sequence[Sequence[Voice]]) -> tuple[list[list[Gallery]], list[float]]:
        """For each method, a gallery of each roster, and the processor seconds that enrolling the first one took."""
        pairs = [(number, roster) for number in range(len(self.methods)) for roster in rosters]
        jobs = [combining_job(number, roster) for number, roster in pairs]
        models = tracked(self.executor.map(combine, self.methods, jobs), self.progress, "Building models", len(jobs))
        galleries: list[list[Gallery]] = [[] for _ in self.methods]
        cpu_seconds = []
        for (number, roster), (_, band, _), (model, seconds) in zip(pairs, jobs, models, strict=True):
            if not galleries[number]:
                cpu_seconds.append(seconds + sum(voice.cpu_seconds[number] for voice in roster))
            galleries[number].append(make_gallery(self.methods, number, roster, {band: model}))
        return galleries, cpu_seconds

    def hearings(self, panel: Panel, recordings: Sequence[Recording]) -> Iterator[tuple[Recording, Hearing]]:
        """Of the recordings that could be read."""
        heard = self.executor.map(hear, panel, (recording.source for recording in recordings))
        for recording, hearing in zip(
            recordings, tracked(heard, self.progress, "Testing", len(recordings)), strict=True
        ):
            if hearing.error is None:
                yield recording, hearing
            else:
                self.bad_files[hearing.error] = None

    def tests(
        self, panel: Panel, recordings: Sequence[Recording], voices: Iterable[Voice]
    ) -> Iterator[tuple[Recording, Hearing]]:
        """`hearings`, without audio that one of the voices was enrolled with."""
        enrolled = {digest for voice in voices for digest in voice.digests}
        for recording, hearing in self.hearings(panel, recordings):
            if hearing.digest in enrolled:
                self.identical[describe(recording.source)] = None
            else:
                yield recording, hearing

    def why_nothing(self) -> str:
        """The likeliest cause, and its remedy, when too little is left to measure."""
        if self.identical:
            return f"the same audio is on both sides, such as {next(iter(self.identical))}; test with other recordings"
        return next(iter(self.bad_files), "too little speech was found; check the files with `speakerid inspect`")
