"""Getting a classifier's model of the enrolled speakers: from the store's cache, or built from their audio."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from speakerid._support.arrays import Arrays
from speakerid._support.packing import pack, unpack
from speakerid._support.progress import Progress, tracked
from speakerid._support.threads import Executor
from speakerid.classifiers.base import Classifier
from speakerid.enrollment.reservoir import Reservoir
from speakerid.errors import StoreError
from speakerid.store import cache, speakers
from speakerid.store.database import Database
from speakerid.store.speakers import Member

LARGEST_CACHED_BYTES = 16 << 20
"""A model larger than this is many summaries side by side, and as quick to combine again as to read."""


@dataclass(frozen=True)
class Models:
    database: Database
    executor: Executor
    progress: Progress | None = None

    def load(self, classifier: Classifier, members: Sequence[Member]) -> Arrays:
        fingerprint = classifier.fingerprint()
        with self.database.reading() as store:
            if packed := cache.model(store, fingerprint, members):
                return unpack(packed)
        model = classifier.combine(self.summaries(classifier, members))
        if sum(array.nbytes for array in model.values()) > LARGEST_CACHED_BYTES:
            return model
        packed = pack(model)
        self._remember(lambda store: cache.put_model(store, fingerprint, members, packed))
        return unpack(packed)

    def summaries(self, classifier: Classifier, members: Sequence[Member]) -> list[Arrays]:
        fingerprint = classifier.fingerprint()
        with self.database.reading() as store:
            packed = cache.summaries(store, fingerprint)
        if missing := [member for member in members if member.id not in packed]:
            built = self.executor.map(_summarize, classifier, ((member, self.audio_of(member)) for member in missing))
            built = tracked(built, self.progress, "Building models", len(missing))
            packed |= {member.id: summary for member, summary in zip(missing, built, strict=True)}
            self._remember(lambda store: cache.put_summaries(store, fingerprint, {m: packed[m.id] for m in missing}))
        return [unpack(packed[member.id]) for member in members]

    def audio_of(self, member: Member) -> list[bytes]:
        with self.database.reading() as store:
            recordings = speakers.recordings(store, member.id).values()
            try:
                flacs = [speakers.audio(store, recording.number) for recording in recordings]
            except StoreError as error:
                raise StoreError(f"{self.database.label}: for {member.name!r}, {error}") from None
        if not flacs:
            raise StoreError(f"{self.database.label}: {member.name!r} was removed while this ran; run it again")
        return flacs

    def _remember(self, write: Callable[..., object]) -> None:
        """A store that is read-only, full or busy answers just the same without its cache."""
        with suppress(StoreError):
            if self.database.exists():
                with self.database.writing(wait_seconds=1) as store:
                    write(store)


def _summarize(classifier: Classifier, job: tuple[Member, list[bytes]]) -> bytes:
    member, flacs = job
    sample = Reservoir()
    sample.hear_stored(flacs)
    if not sample.windows():
        raise StoreError(f"this background model hears no speech from {member.name!r}; enroll more, or remove them")
    return sample.summarize([classifier])[0]
