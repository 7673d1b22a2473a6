"""A store's gallery: its summaries and models come from the cache, or are built from the stored audio."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from speakerid._support.arrays import Arrays
from speakerid._support.packing import pack, unpack
from speakerid._support.progress import Progress, tracked
from speakerid._support.threads import Executor, Threads
from speakerid.classifiers.base import Classifier
from speakerid.decision.configuration import Configuration, configure
from speakerid.decision.gallery import Gallery, summarize
from speakerid.enrollment.reservoir import Reservoir
from speakerid.errors import StoreError
from speakerid.features.speech import extract_sound
from speakerid.store import cache, speakers
from speakerid.store.database import Database
from speakerid.store.speakers import Member

if TYPE_CHECKING:
    from speakerid.enrollment.reading import Enrollee

LARGEST_CACHED_BYTES = 16 << 20
"""A model larger than this is many summaries side by side, and as quick to combine again as to read."""


class Models(NamedTuple):
    database: Database
    executor: Executor
    progress: Progress | None = None
    deferred: list[Callable[[Connection], None]] | None = None
    """If this is a list, what is built waits in it for `commit`, and until then the store is not written."""

    def gallery(self, configuration: Configuration, roster: Sequence[Member | Enrollee]) -> Gallery:
        return Gallery(configuration, roster, partial(self.summaries, roster), _CachedModels(self, roster))

    def summaries(self, roster: Sequence[Member | Enrollee], classifier: Classifier) -> list[bytes | None]:
        """Each speaker's, packed; None for one who has been removed meanwhile."""
        fingerprint = classifier.fingerprint()
        with self.database.reading() as store:
            packed = cache.summaries(store, fingerprint)
        if missing := [each for each in roster if isinstance(each, Member) and each.id not in packed]:
            jobs = ((member.name, self.audio_of(member)) for member in missing)
            done = self.build(classifier, jobs, len(missing))
            built = {member: summary for member, summary in zip(missing, done, strict=True) if summary}
            if not (packed or built) and self.database.path is None:
                raise StoreError("the store in memory is gone; take its answers before closing it")
            packed |= {member.id: summary for member, summary in built.items()}
            self.remember(lambda store: cache.put_summaries(store, fingerprint, built))
            if self.progress:
                self.progress("Combining the speakers", 0, None)
        return [packed.get(each.id) if isinstance(each, Member) else each.summaries[fingerprint] for each in roster]

    def build(self, classifier: Classifier, jobs: Iterable[tuple[str, list[bytes]]], count: int) -> Iterator[bytes]:
        """The packed summaries of `count` speakers, from each one's name and FLAC files. Without audio, it is empty."""
        executor = self.executor
        # A probe may be asking from one of the executor's own workers, while the rest wait for the same model.
        may_be_nested = self.deferred is None and threading.current_thread() is not threading.main_thread()
        if may_be_nested and not isinstance(executor, Threads):
            executor = Threads()
        return tracked(executor.map(_summarize, classifier, jobs), self.progress, "Building models", count)

    def audio_of(self, member: Member) -> list[bytes]:
        """A speaker's FLAC files; none if they have been removed meanwhile."""
        with self.database.reading() as store:
            try:
                return [speakers.audio(store, each.number) for each in speakers.recordings(store, member.id).values()]
            except StoreError as error:
                raise StoreError(f"{self.database.label}: for {member.name!r}, {error}") from None

    def remember(self, write: Callable[[Connection], None]) -> None:
        """A store that is read-only, full or busy answers just the same without its cache."""
        if self.deferred is not None:
            self.deferred.append(write)
            return
        with suppress(StoreError):
            if self.database.exists():
                with self.database.writing(wait_seconds=1) as store:
                    write(store)

    def commit(self, store: Connection, configuration: Configuration) -> None:
        """End a change: make `configuration` the store's, and save what was built for it.

        Another process may have enrolled or switched meanwhile, so the limit is checked on the store as it now is.
        """
        speakers.prefer(store, configuration.to_remember)
        configure(speakers.preferences(store)).wideband.check_speakers(len(speakers.roster(store)))
        for write in self.deferred or ():
            write(store)


class _CachedModels(NamedTuple):
    models: Models
    roster: Sequence[Member | Enrollee]

    def get(self, fingerprint: str) -> Arrays | None:
        with self.models.database.reading() as store:
            packed = cache.model(store, fingerprint, self._digest())
        return unpack(packed) if packed else None

    def __setitem__(self, fingerprint: str, model: Arrays) -> None:
        if sum(array.nbytes for array in model.values()) <= LARGEST_CACHED_BYTES:
            packed = pack(model)
            self.models.remember(lambda store: cache.put_model(store, fingerprint, self._digest(), packed))

    def _digest(self) -> str:
        return speakers.joint_digest(each.digest for each in self.roster)


def _summarize(classifier: Classifier, job: tuple[str, list[bytes]]) -> bytes:
    name, flacs = job
    if not flacs:
        return b""
    # Someone in whose audio the detector hears no voice stays enrolled, and must not keep the others from use.
    if not (windows := Reservoir.of_stored(flacs).windows() or Reservoir.of_stored(flacs, extract_sound).windows()):
        raise StoreError(f"no speech is found in the stored audio of {name!r}; enroll more, or remove them")
    return summarize(classifier, windows)
