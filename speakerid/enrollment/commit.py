"""An enrollment from start to finish: check the names, read every file, build the model, then commit it all at once."""

import io
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from sqlite3 import Connection
from typing import IO

from speakerid._support.names import clash, name_key
from speakerid._support.progress import tracked
from speakerid.audio.decoding import Decoding
from speakerid.classifiers.base import Classifier
from speakerid.decision.configuration import Configuration
from speakerid.decision.gallery import combine, is_telephone_only
from speakerid.enrollment.label_check import LabelCheck, Voiceprint, against_the_rest
from speakerid.enrollment.models import Models
from speakerid.enrollment.reading import Enrollee, shared_audio
from speakerid.enrollment.reservoir import Reservoir
from speakerid.errors import EnrollmentError, StoreError
from speakerid.results import Enrollment
from speakerid.settings import ENOUGH_SPEECH_SECONDS
from speakerid.sources import Source
from speakerid.store import cache, speakers
from speakerid.store.database import Database
from speakerid.store.speakers import Member

IN_MEMORY_BYTES = 64 << 20
"""Beyond this, new audio waits for its commit beside the store, in a file that has no name."""
PREPARED_SPEAKERS = 300
"""Up to this many speakers, enrolling also builds their joint model, so that the first answer is quick."""
LISTED_FAULTS = 10


@dataclass(frozen=True)
class Request:
    name: str
    sources: Sequence[Source]
    named: frozenset[str] = frozenset()
    """Sources that the user picked one by one. In the others, silence is no reason to refuse the rest."""
    skipped: int = 0


def enroll(
    requests: Sequence[Request], configuration: Configuration, decoding: Decoding, models: Models, *, skip_bad: bool
) -> list[Enrollment]:
    database, models = models.database, models._replace(deferred=[])
    with database.reading() as store:
        known, preferences = _check_names(store, requests), speakers.preferences(store)
        members = speakers.roster(store)
    database.require_writable()
    if not skip_bad:
        configuration.wideband.check_speakers(len(members) + known.count(None))
    check = LabelCheck(configuration.wideband.background)
    jobs = ((request, *_stored(models, member)) for request, member in zip(requests, known, strict=True))
    shared = configuration, check, decoding, any(map(is_telephone_only, members))
    read = models.executor.map(_read_speaker, shared, jobs)
    with _open_spool(database) as spool:
        enrollees, sizes, new = [], [], {}
        for enrollee, flacs, found in tracked(read, models.progress, "Enrolling", len(requests)):
            enrollees.append(enrollee)
            sizes.append(_set_aside(flacs, spool, database))
            if flacs:
                new[enrollee.name] = found
        _refuse_faults(requests, enrollees, skip_bad=skip_bad)
        with database.reading() as store:
            _refuse(list(shared_audio(enrollees, speakers.owners(store))))
            roster: list[Member | Enrollee] = [each for each in speakers.roster(store) if each.name not in new]
        roster += [each for each in enrollees if each.name in new]
        roster.sort(key=lambda each: (each.digest, each.name))
        if any(map(is_telephone_only, roster)):
            _complete(models, configuration.narrowband, list(zip(enrollees, known, sizes, strict=True)), spool)
        switching = any(preferences.get(key) != value for key, value in configuration.to_remember.items())
        _prepare(models, configuration, roster, switching=switching)
        warnings = _warnings(models, check, roster, new)
        spool.seek(0)
        with database.writing() as store:
            _refuse(list(shared_audio(enrollees, speakers.owners(store))))  # Another process may have been quicker.
            results = [_add(store, *each, spool) for each in zip(requests, enrollees, sizes, strict=True)]
            models.commit(store, configuration)
    return [replace(result, warnings=(*result.warnings, *warnings.get(result.speaker, ()))) for result in results]


def _check_names(store: Connection, requests: Sequence[Request]) -> list[Member | None]:
    seen: dict[str, str] = {}
    for request in requests:
        if (first := seen.setdefault(name_key(request.name), request.name)) != request.name:
            raise clash(request.name, first)
    return [speakers.find(store, request.name) for request in requests]


def _stored(models: Models, member: Member | None) -> tuple[set[str], list[bytes]]:
    """The digests and the audio that a speaker has already."""
    if member is None:
        return set(), []
    with models.database.reading() as store:
        digests = set(speakers.recordings(store, member.id))
    return digests, models.audio_of(member)


def _read_speaker(
    shared: tuple[Configuration, LabelCheck, Decoding, bool], job: tuple[Request, set[str], list[bytes]]
) -> tuple[Enrollee, list[bytes], list[Voiceprint]]:
    """The slow half, done before the store is locked. With the speaker come their new recordings' FLAC files."""
    (configuration, check, decoding, needs_narrowband), (request, digests, stored) = shared, job
    enrollee, flacs = Enrollee(request.name, digests), []
    new: list[Voiceprint] = []

    def keep(flac: bytes, speech: Reservoir) -> None:
        flacs.append(flac)
        new.extend(check.voiceprints(enrollee.recordings[-1].file, speech.windows()))

    reservoir = enrollee.read(request.sources, decoding, keep=keep)
    if not flacs:
        return enrollee, [], []
    reservoir.merge(earlier := Reservoir.of_stored(stored))
    classifiers = [configuration.wideband, check]
    if needs_narrowband or any(window.narrowband for window in reservoir.windows()):
        classifiers.append(configuration.narrowband)
    enrollee.summarize(reservoir, classifiers)
    return enrollee, flacs, list(against_the_rest(new, list(check.voiceprints("", earlier.windows()))))


def _open_spool(database: Database) -> IO[bytes]:
    """Voices go to no disk but the store's: the system's temporary folder may be shared, or not encrypted."""
    if database.path is None:
        return io.BytesIO()
    return tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(Path(database.path).resolve().parent))


def _set_aside(flacs: Sequence[bytes], spool: IO[bytes], database: Database) -> list[int]:
    try:
        sizes = [spool.write(flac) for flac in flacs]
        spool.flush()
    except OSError as error:
        raise StoreError(f"{database.label}: {error.strerror}, so nothing was enrolled; free some space") from error
    return sizes


def _refuse_faults(requests: Sequence[Request], enrollees: Sequence[Enrollee], *, skip_bad: bool) -> None:
    """Silence is a fault in a file that the user picked, and for a speaker who has nothing else."""
    for request, enrollee in zip(requests, enrollees, strict=True):
        nothing = not enrollee.recordings and not enrollee.repeated
        silent, enrollee.silent_files = enrollee.silent_files, []
        for file in silent:
            (enrollee.bad_files if nothing or file in request.named else enrollee.silent_files).append(
                f"{file}: no speech was found; check that someone talks in it"
            )
        if nothing and not enrollee.bad_files:
            enrollee.bad_files.append(f"there is no audio for {request.name!r}; give audio files or a folder of them")
    anything_good = any(each.recordings or each.repeated for each in enrollees)
    if not (skip_bad and anything_good):
        hint = "; --skip-bad goes on without bad files" if anything_good else ""
        _refuse([fault for each in enrollees for fault in each.bad_files], hint)


def _refuse(faults: list[str], hint: str = "") -> None:
    if faults:
        more = [f"and {len(faults) - LISTED_FAULTS} more"] if len(faults) > LISTED_FAULTS else []
        raise EnrollmentError("\n".join(faults[:LISTED_FAULTS] + more) + f" (nothing was enrolled{hint})")


def _complete(
    models: Models, classifier: Classifier, read: Sequence[tuple[Enrollee, Member | None, list[int]]], spool: IO[bytes]
) -> None:
    """Give a classifier's summary to those who were read before it was known to be needed."""
    fingerprint = classifier.fingerprint()
    lacking = {each.name: each for each, _, sizes in read if sizes and fingerprint not in each.summaries}
    if not lacking:
        return

    def jobs() -> Iterator[tuple[str, list[bytes]]]:
        spool.seek(0)
        for enrollee, member, sizes in read:
            flacs = list(map(spool.read, sizes))
            if enrollee.name in lacking:
                yield enrollee.name, flacs + _stored(models, member)[1]

    for enrollee, summary in zip(lacking.values(), models.build(classifier, jobs(), len(lacking)), strict=True):
        enrollee.summaries[fingerprint] = summary


def _prepare(
    models: Models, configuration: Configuration, roster: Sequence[Member | Enrollee], *, switching: bool
) -> None:
    """Build the model that the store will answer with, so that one which cannot be built stops the enrollment."""
    configuration.wideband.check_speakers(len(roster))
    if switching or (models.database.path is not None and len(roster) <= PREPARED_SPEAKERS):
        try:
            models.gallery(configuration, roster).prepare_essential()
        except StoreError:  # Someone else's audio is damaged. Only a switch would make that matter more than it did.
            if switching:
                raise


def _warnings(
    models: Models, check: LabelCheck, roster: Sequence[Member | Enrollee], new: Mapping[str, list[Voiceprint]]
) -> dict[str, list[str]]:
    if not new:
        return {}
    try:
        summaries = models.summaries(roster, check)
    except StoreError:  # Someone else's audio is damaged: no reason to refuse this enrollment.
        roster = [each for each in roster if each.name in new]
        summaries = models.summaries(roster, check)
    present = {each.name: summary for each, summary in zip(roster, summaries, strict=True) if summary}
    names, compare = list(present), check.comparer(combine(check, list(present.values())))
    return {name: list(check.doubts(name, found, names, compare)) for name, found in new.items()}


def _add(store: Connection, request: Request, enrollee: Enrollee, sizes: Sequence[int], spool: IO[bytes]) -> Enrollment:
    name, seconds, added = request.name, 0.0, 0
    if enrollee.recordings or speakers.find(store, name):
        member, added = speakers.add(store, name, zip(enrollee.recordings, map(spool.read, sizes), strict=True))
        seconds = round(member.speech_seconds, 2)
        for fingerprint, summary in enrollee.summaries.items():
            cache.put_summaries(store, fingerprint, {member._replace(digest=enrollee.digest): summary})
    repeated = enrollee.repeated + len(enrollee.recordings) - added
    faults = tuple(enrollee.bad_files), tuple(f"{fault} (left out)" for fault in enrollee.silent_files)
    return Enrollment(name, added, repeated, seconds, seconds >= ENOUGH_SPEECH_SECONDS, request.skipped, *faults)
