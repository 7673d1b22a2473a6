"""The public face: enroll, identify, verify, remove."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from speakerid._support.names import clean_name
from speakerid._support.progress import Progress
from speakerid._support.threads import Executor, Threads
from speakerid.audio.decode import read_blocks
from speakerid.audio.files import AudioFiles
from speakerid.classifiers.base import Value
from speakerid.decision.calibration import Calibration
from speakerid.decision.configuration import Configuration, configure
from speakerid.decision.gallery import Gallery
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.enrollment.models import Models
from speakerid.enrollment.reservoir import is_telephone_only
from speakerid.errors import AudioError, SpeakerIdError, StoreError
from speakerid.results import Enrollment, Identification, Speaker, StoredRecording
from speakerid.settings import DEFAULT_TOP
from speakerid.sources import Source, describe, each_source
from speakerid.store import speakers
from speakerid.store.database import Database

if TYPE_CHECKING:
    from speakerid.corpus import Corpus
    from speakerid.enrollment.reading import Request

DEFAULT_POLICY = Policy()
PREPARED_SPEAKERS = 300
"""Up to this many speakers, enrolling also builds their joint model, so that the first answer is quick."""


class Recognizer:
    """Speakers in a store file, or in memory if there is no `path`. Threads and processes can share a store.

    `classifier`, `settings` and `background` default to what the store was last enrolled with. `jobs` is the number
    of threads for work on many files, all cores by default; an `executor` takes their place.

    A source is a path, a `Clip`, a binary file object, or an array together with its `sample_rate`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        classifier: str | None = None,
        settings: Mapping[str, Value] | None = None,
        background: str | os.PathLike[str] | None = None,
        jobs: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._database = Database(None if path is None else os.fspath(path))
        self._given = classifier, dict(settings or {}), background
        self.executor = executor or Threads(jobs)
        self._models = Models(self._database, self.executor, progress)
        self._latest: tuple[tuple[int, int], Gallery] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file. A store in memory is gone after this."""
        self._database.close()

    def enroll(
        self,
        name: str,
        sources: Source | Iterable[Source],
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        skip_bad: bool = False,
    ) -> Enrollment:
        """Add one or more recordings, or folders of them, to a speaker who may be new. All or nothing."""
        from speakerid.enrollment.reading import Request

        given = list(each_source(sources))
        found = list(files := AudioFiles(given))
        request = Request(clean_name(name), found, frozenset(map(describe, given)), files.skipped)
        return self._enroll([request], sample_rate, channel, skip_bad)[0]

    def enroll_corpus(
        self, corpus: Corpus | str | os.PathLike[str], *, channel: int | None = None, skip_bad: bool = False
    ) -> list[Enrollment]:
        """Enroll every speaker of a corpus, from its training part if it has one. All or nothing."""
        from speakerid.corpus import as_corpus
        from speakerid.enrollment.reading import Request

        corpus = as_corpus(corpus)
        sources: dict[str, list[Source]] = defaultdict(list)
        for recording in corpus.enrollment:
            sources[clean_name(recording.speaker)].append(recording.source)
        return self._enroll([Request(name, each) for name, each in sources.items()], None, channel, skip_bad)

    def identify(
        self,
        source: Source,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        top: int = DEFAULT_TOP,
        policy: Policy = DEFAULT_POLICY,
    ) -> Identification:
        """Who speaks in a recording. Raises AudioError if it cannot be read."""
        return self._question(sample_rate, channel, policy, top=top).answer(source)

    def identify_all(
        self,
        sources: Source | Iterable[Source],
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        top: int = DEFAULT_TOP,
        policy: Policy = DEFAULT_POLICY,
    ) -> Iterator[Identification]:
        """An answer for each source, or each file in a folder, in order. A bad file has the status "error".

        Sources are taken as answers are, a few ahead and none before the first is asked for.
        """
        return self.executor.map(
            _answer_or_error, self._question(sample_rate, channel, policy, top=top), AudioFiles(sources)
        )

    def verify(
        self,
        name: str,
        source: Source,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        policy: Policy = DEFAULT_POLICY,
    ) -> Identification:
        """Whether `name` speaks: the status is "match" if so. A replayed or cloned voice passes too."""
        return self._question(sample_rate, channel, policy, claim=name).answer(source)

    def verify_all(
        self,
        name: str,
        sources: Source | Iterable[Source],
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        policy: Policy = DEFAULT_POLICY,
    ) -> Iterator[Identification]:
        """`verify`, in the manner of `identify_all`."""
        return self.executor.map(
            _answer_or_error, self._question(sample_rate, channel, policy, claim=name), AudioFiles(sources)
        )

    def speakers(self) -> list[Speaker]:
        with self._database.reading() as store:
            return speakers.summary_of_all(store)

    def recordings(self, name: str) -> list[StoredRecording]:
        self._require_store()
        with self._database.reading() as store:
            return list(speakers.recordings(store, speakers.require(store, clean_name(name)).id).values())

    def owners(self) -> dict[str, str]:
        """Whose each enrolled recording is, by the digest of its audio."""
        with self._database.reading() as store:
            return {
                digest: each.name for each in speakers.roster(store) for digest in speakers.recordings(store, each.id)
            }

    def rename(self, old: str, new: str) -> None:
        self._require_store()
        with self._database.writing() as store:
            speakers.rename(store, clean_name(old), clean_name(new))

    def remove(self, name: str, *, recording: int | None = None) -> None:
        """Erase a speaker, or the one recording of that number, and all that was learned from it."""
        self._require_store()
        with self._database.writing() as store:
            speakers.remove(store, clean_name(name), recording)
        self._latest = None
        try:
            self._database.scrub()
        except StoreError as error:
            raise StoreError(
                f"{self._database.label}: the removal is done, but the file could not be rewritten, so traces may stay"
                " until the next one; free twice the store's size on its disk"
            ) from error

    def export(self, folder: str | os.PathLike[str]) -> int:
        """Write a corpus that `enroll_corpus` takes back with the same names and answers. Counts the files."""
        from speakerid.store.export import export

        self._require_speakers(self.speakers())
        return export(self._models, folder)

    def configuration(self) -> Configuration:
        """The classifier, settings, background and calibration in force."""
        with self._database.reading() as store:
            preferences = speakers.preferences(store)
        return configure(preferences, *self._given)

    def remarks(self) -> list[str]:
        """What the classifier has to tell about its model, such as the features it kept."""
        return self.configuration().classifiers[False].remarks(lambda: self.gallery().model())

    def save_calibration(self, calibration: Calibration | None) -> None:
        """Use this calibration with the present classifier from now on; None returns to the bundled one."""
        self._require_store()
        key = self.configuration().calibration_key
        with self._database.writing() as store:
            speakers.prefer(store, key, calibration and calibration.weights)

    def gallery(self) -> Gallery:
        """The speakers as they are now, for scoring. It is kept until the store changes."""
        revision = self._database.revision()
        if (latest := self._latest) is None or latest[0] != revision:
            with self._database.reading() as store:
                members = speakers.roster(store)
            self._require_speakers(members)
            choice, models = self.configuration(), self._models
            gallery = Gallery(
                [member.name for member in members],
                [is_telephone_only(member.speech_seconds, member.wideband_seconds) for member in members],
                choice.classifiers,
                lambda classifier: models.load(classifier, members),
                choice.calibration,
            )
            latest = self._latest = revision, gallery
        return latest[1]

    def _enroll(
        self, requests: Sequence[Request], sample_rate: int | None, channel: int | None, skip_bad: bool
    ) -> list[Enrollment]:
        from speakerid.enrollment.commit import enroll
        from speakerid.enrollment.label_check import Voiceprints
        from speakerid.enrollment.reading import Method

        choice = self.configuration()
        voiceprints = Voiceprints({}, choice.classifiers[False].background, narrowband=False)
        method = Method(list(choice.classifiers.values()), voiceprints, sample_rate, channel)
        results = enroll(requests, method, self._models, choice.to_remember, skip_bad=skip_bad)
        with suppress(SpeakerIdError):  # The enrollment stands, whatever becomes of this head start.
            with self._database.reading() as store:
                members = speakers.roster(store)
            if self._database.path is not None and len(members) <= PREPARED_SPEAKERS:
                self._models.load(choice.classifiers[False], members)
        return results

    def _question(
        self, sample_rate: int | None, channel: int | None, policy: Policy, *, top: int = 1, claim: str | None = None
    ) -> _Question:
        gallery = self.gallery()
        return _Question(gallery, Judge(gallery.names, policy, top=top, claim=claim), sample_rate, channel)

    def _require_store(self) -> None:
        if not self._database.exists():
            raise StoreError(f"{self._database.label}: there is no such store; enroll someone first, or check --db")

    def _require_speakers(self, enrolled: Sequence[object]) -> None:
        if not enrolled:
            self._require_store()
            raise StoreError(f"{self._database.label}: nobody is enrolled; enroll someone first")


@dataclass(frozen=True)
class _Question:
    gallery: Gallery
    judge: Judge
    sample_rate: int | None
    channel: int | None

    def answer(self, source: Source) -> Identification:
        blocks = read_blocks(source, sample_rate=self.sample_rate, channel=self.channel)
        return self.judge.answer(describe(source), self.gallery.hear(blocks))


def _answer_or_error(question: _Question, source: Source) -> Identification:
    try:
        return question.answer(source)
    except AudioError as error:
        return Identification(describe(source), "error", error=str(error))
