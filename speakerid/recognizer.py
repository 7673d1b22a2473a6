"""The public face: enroll, identify, verify, remove."""

from __future__ import annotations

import os
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy  # noqa: F401 (Imported from deeper in the stack, it takes Python 3.11 some 5 ms longer.)

from speakerid._support.names import clean_name
from speakerid._support.progress import Progress
from speakerid._support.threads import Executor, Threads, has_spare_thread, read_ahead
from speakerid.audio.decoding import Decoding
from speakerid.audio.files import AudioFiles
from speakerid.classifiers.base import Value
from speakerid.decision.calibration import Calibration
from speakerid.decision.configuration import Configuration, OutdatedCalibrationWarning, configure
from speakerid.decision.gallery import Gallery
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.enrollment.models import Models
from speakerid.errors import AudioError, StoreError
from speakerid.features.windows import stream_windows
from speakerid.results import Enrollment, Identification, Speaker, StoredRecording
from speakerid.settings import DEFAULT_TOP
from speakerid.sources import Source, describe, each_source
from speakerid.store import speakers
from speakerid.store.database import Database

if TYPE_CHECKING:
    from speakerid.corpus import Corpus
    from speakerid.enrollment.commit import Request

DEFAULT_POLICY = Policy()


class Recognizer:
    """Speakers in a store, and the questions that can be asked of them. Threads and processes can share a store.

    A source is a path, a `Clip`, a binary file object, or an array of [samples] or [samples, channels]. The methods
    that read sources share three options: `sample_rate`, in hertz, which an array needs; and `channel` and `track`,
    counted from 1, which pick one channel or audio track in place of the mix. Any method raises StoreError if the
    store is another program's, damaged or too new.

    Parameters
    ----------
    path
        The store's file, which the first `enroll` or `use` makes. None keeps the speakers in memory.
    classifier, settings, background
        A name from `speakerid classifiers`, its settings by key, and a file from `train_background` or "bundled".
        They default to the store's, which `use` and `enroll` set.
    jobs
        Threads for work on many files; all cores by default.
    executor
        Takes the place of those threads, as a `Cluster` does.
    progress
        Called during long work with the task's name, how much is done, and the total or None. The call may come from
        one of those threads.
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
        self._latest: _Snapshot | None = None
        self._latest_lock = threading.Lock()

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
        track: int | None = None,
        skip_bad: bool = False,
    ) -> Enrollment:
        """Add recordings to a speaker who may be new. All or nothing.

        Parameters
        ----------
        name
            Any printable text of up to 200 characters, except "unknown".
        sources
            One or several, each of at most 6 hours. A folder stands for all the audio under it.
        skip_bad
            Go on without the files that cannot be used, and list them in the result's `bad_files`.

        Raises
        ------
        SpeakerError
            If the name is unfit, or differs from an enrolled one only in case or spacing.
        EnrollmentError
            If a file cannot be read, holds no speech, or is enrolled under another name.
        """
        from speakerid.enrollment.commit import Request

        given = list(each_source(sources))
        found = list(files := AudioFiles(given))
        request = Request(clean_name(name), found, frozenset(map(describe, given)), files.skipped)
        return self._enroll([request], Decoding(sample_rate, channel, track), skip_bad)[0]

    def enroll_corpus(
        self,
        corpus: Corpus | str | os.PathLike[str],
        *,
        channel: int | None = None,
        track: int | None = None,
        skip_bad: bool = False,
    ) -> list[Enrollment]:
        """`enroll` every speaker of a corpus, from its training part if it has one. All or nothing.

        `corpus` is a path for `read_corpus`, or what that or `read_labels` returned. There is a result a speaker.
        """
        from speakerid.corpus import as_corpus
        from speakerid.enrollment.commit import Request

        corpus = as_corpus(corpus)
        sources: dict[str, list[Source]] = defaultdict(list)
        for recording in corpus.enrollment:
            sources[clean_name(recording.speaker)].append(recording.source)
        requests = [Request(name, each) for name, each in sources.items()]
        return self._enroll(requests, Decoding(channel=channel, track=track), skip_bad)

    def identify(
        self,
        source: Source,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        track: int | None = None,
        top: int = DEFAULT_TOP,
        policy: Policy = DEFAULT_POLICY,
    ) -> Identification:
        """Who speaks in a recording. A stranger or silence is an answer, with the status "unknown" or "no_speech".

        Parameters
        ----------
        top
            How many candidates to list.
        policy
            The threshold and the priors.

        Raises
        ------
        AudioError
            If the source cannot be read.
        StoreError
            If nobody is enrolled.
        """
        return self._question(Decoding(sample_rate, channel, track), policy, top=top).answer(source)

    def identify_all(
        self,
        sources: Source | Iterable[Source],
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        track: int | None = None,
        top: int = DEFAULT_TOP,
        policy: Policy = DEFAULT_POLICY,
    ) -> Iterator[Identification]:
        """An answer for each source, or each file in a folder, in order. A bad file has the status "error".

        Sources are taken as answers are, a few ahead and none before the first is asked for.
        """
        question = self._question(Decoding(sample_rate, channel, track), policy, top=top)
        return self.executor.map(_answer_or_error, question, AudioFiles(sources))

    def verify(
        self,
        name: str,
        source: Source,
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        track: int | None = None,
        policy: Policy = DEFAULT_POLICY,
    ) -> Identification:
        """Whether `name` speaks: the status is "match" if so. A replayed or cloned voice passes too.

        The one candidate is `name`. Raises SpeakerError if they are not enrolled, and otherwise as `identify` does.
        """
        return self._question(Decoding(sample_rate, channel, track), policy, claim=name).answer(source)

    def verify_all(
        self,
        name: str,
        sources: Source | Iterable[Source],
        *,
        sample_rate: int | None = None,
        channel: int | None = None,
        track: int | None = None,
        policy: Policy = DEFAULT_POLICY,
    ) -> Iterator[Identification]:
        """`verify`, in the manner of `identify_all`."""
        question = self._question(Decoding(sample_rate, channel, track), policy, claim=name)
        return self.executor.map(_answer_or_error, question, AudioFiles(sources))

    def speakers(self) -> list[Speaker]:
        """Everyone who is enrolled, in order of name. A store that does not exist has nobody."""
        with self._database.reading() as store:
            return speakers.summary_of_all(store)

    def recordings(self, name: str) -> list[StoredRecording]:
        """A speaker's recordings, oldest first. Raises SpeakerError if they are not enrolled."""
        self._require_store()
        with self._database.reading() as store:
            return list(speakers.recordings(store, speakers.require(store, clean_name(name)).id).values())

    def owners(self) -> dict[str, str]:
        """Whose each enrolled recording is, by the digest of its audio."""
        with self._database.reading() as store:
            return {digest: name for digest, (name, _) in speakers.owners(store).items()}

    def rename(self, old: str, new: str) -> None:
        """Change a name and nothing else. Raises SpeakerError if `old` is not enrolled, or `new` is unfit or taken."""
        self._require_store()
        with self._database.writing() as store:
            speakers.rename(store, clean_name(old), clean_name(new))

    def remove(self, name: str, *, recording: int | None = None) -> None:
        """Erase a speaker, or one of their recordings, and all that was learned from it.

        `recording` is a number from `recordings`; the speaker goes with their last one. Raises SpeakerError if there is
        no such speaker or recording. The file is rewritten, which needs up to twice its size in free space.
        """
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
        """Write a corpus that `enroll_corpus` takes back with the same names and answers, and count its recordings.

        Raises CorpusError unless `folder` is new or empty, and can be written.
        """
        from speakerid.store.export import export

        self._require_speakers(self.speakers())
        return export(self._database, folder)

    def configuration(self) -> Configuration:
        """The classifier, settings, background and calibration in force."""
        with self._database.reading() as store:
            preferences = speakers.preferences(store)
        return configure(preferences, *self._given)

    def use(
        self,
        classifier: str | None = None,
        *,
        settings: Mapping[str, Value] | None = None,
        background: str | os.PathLike[str] | None = None,
    ) -> Configuration:
        """Build the models of a classifier, and only then make it the store's default and this recognizer's.

        What is not given stays as it is in force, and a classifier keeps the settings that it last had in the store.
        A store that does not exist is made. After an error or an interrupt, nothing has changed.
        """
        name, earlier_settings, earlier_background = self._given
        with self._database.reading() as store:
            members, preferences = speakers.roster(store), speakers.preferences(store)
        self._database.require_writable()
        settings = {**(earlier_settings if classifier in (None, name) else {}), **(settings or {})}
        background = earlier_background if background is None else background
        configuration = configure(preferences, name if classifier is None else classifier, settings, background)
        configuration.wideband.check_speakers(len(members))
        models = self._models._replace(deferred=[])
        if members:
            gallery = models.gallery(configuration, members)
            gallery.prepare_essential()
            gallery.prepare(narrowband=True)
        with self._database.writing() as store:
            models.commit(store, configuration)
        self._given, self._latest = (None, {}, None), None
        return configuration

    def remarks(self) -> list[str]:
        """What the classifier has to tell about its model, such as the features it kept."""
        return self.configuration().wideband.remarks(lambda: self.gallery().model())

    def save_calibration(self, calibration: Calibration | None) -> None:
        """Use this calibration with the present classifier from now on; None returns to the bundled one."""
        self._require_store()
        configuration = self.configuration()
        with self._database.writing() as store:
            speakers.prefer(store, configuration.calibration_preferences(speakers.preferences(store), calibration))

    def gallery(self) -> Gallery:
        """The speakers as they are now, for scoring. It is kept until they or the store's preferences change.

        Warns with `OutdatedCalibrationWarning` if the store's own calibration no longer applies.
        """
        revision = self._database.revision()
        if (latest := self._latest) is None or latest.revision != revision:
            with self._database.reading() as store:
                contents = members, preferences = speakers.roster(store), speakers.preferences(store)
            self._require_speakers(members)
            with self._latest_lock:
                # A write to the cache, even one that failed, changes the revision and leaves the gallery as it was.
                if (latest := self._latest) is not None and latest.contents == contents:
                    gallery = latest.gallery
                else:
                    gallery = self._models.gallery(configure(preferences, *self._given), members)
                latest = self._latest = _Snapshot(revision, contents, gallery)
        if latest.gallery.configuration.saved_calibration == "outdated":
            warnings.warn(
                f"{self._database.label}: your calibration was fitted for other settings, another background model or"
                " another version, so the bundled one is used; run `speakerid calibrate` again, or with --reset",
                OutdatedCalibrationWarning,
                stacklevel=1,
            )
        return latest.gallery

    def _enroll(self, requests: Sequence[Request], decoding: Decoding, skip_bad: bool) -> list[Enrollment]:
        from speakerid.enrollment.commit import enroll

        return enroll(requests, self.configuration(), decoding, self._models, skip_bad=skip_bad)

    def _question(self, decoding: Decoding, policy: Policy, *, top: int = 1, claim: str | None = None) -> _Question:
        gallery = self.gallery()
        judge = Judge(gallery.names, policy, top=top, claim=claim)
        return _Question(gallery, judge, decoding, has_spare_thread(self.executor))

    def _require_store(self) -> None:
        if not self._database.exists():
            raise StoreError(f"{self._database.label}: there is no such store; enroll someone first, or check --db")

    def _require_speakers(self, enrolled: Sequence[object]) -> None:
        if not enrolled:
            self._require_store()
            raise StoreError(f"{self._database.label}: nobody is enrolled; enroll someone first")


class _Snapshot(NamedTuple):
    revision: object
    contents: object
    gallery: Gallery


class _Question(NamedTuple):
    gallery: Gallery
    judge: Judge
    decoding: Decoding
    decode_ahead: bool

    def answer(self, source: Source) -> Identification:
        blocks = self.decoding.blocks(source)
        windows = stream_windows(read_ahead(blocks) if self.decode_ahead else blocks)
        return self.judge.answer(describe(source), self.gallery.weigh(windows))


def _answer_or_error(question: _Question, source: Source) -> Identification:
    try:
        return question.answer(source)
    except AudioError as error:
        return Identification(describe(source), "error", error=str(error))
