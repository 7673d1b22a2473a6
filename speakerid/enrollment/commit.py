"""An enrollment from start to finish: check the names, read every file, then commit all of it at once."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from sqlite3 import Connection
from typing import IO, Any

from speakerid._support.names import clash, name_key
from speakerid._support.packing import unpack
from speakerid._support.progress import tracked
from speakerid.enrollment.label_check import doubts
from speakerid.enrollment.models import Models
from speakerid.enrollment.reading import Intake, Method, Request, Stored, take_in
from speakerid.errors import EnrollmentError, StoreError
from speakerid.results import Enrollment
from speakerid.settings import ENOUGH_SPEECH_SECONDS
from speakerid.store import cache, speakers
from speakerid.store.speakers import Member

IN_MEMORY_BYTES = 64 << 20
"""Beyond this, new audio waits for its commit in a temporary file that has no name."""
LISTED_FAULTS = 10


def enroll(
    requests: Sequence[Request], method: Method, models: Models, preferences: Mapping[str, Any], *, skip_bad: bool
) -> list[Enrollment]:
    with models.database.reading() as store:
        known = _check_names(store, requests)
        members = speakers.roster(store)
    models.database.require_writable()
    jobs = ((request, _stored(models, known[request.name])) for request in requests)
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        intakes, sizes = [], []
        for intake in tracked(models.executor.map(take_in, method, jobs), models.progress, "Enrolling", len(requests)):
            sizes.append(_set_aside(intake.flacs, spool))
            intakes.append(replace(intake, flacs=[]))
        _refuse_faults(requests, intakes, skip_bad=skip_bad)
        warnings = _warnings(requests, intakes, members, method, models)
        spool.seek(0)
        with models.database.writing() as store:
            for key, value in preferences.items():
                speakers.prefer(store, key, value)
            results = [_commit(store, *each, method, spool) for each in zip(requests, intakes, sizes, strict=True)]
    return [replace(result, warnings=(*result.warnings, *warnings.get(result.speaker, ()))) for result in results]


def _check_names(store: Connection, requests: Sequence[Request]) -> dict[str, Member | None]:
    seen: dict[str, str] = {}
    for request in requests:
        if (first := seen.setdefault(name_key(request.name), request.name)) != request.name:
            raise clash(request.name, first)
    return {request.name: speakers.find(store, request.name) for request in requests}


def _stored(models: Models, member: Member | None) -> Stored:
    if member is None:
        return Stored()
    with models.database.reading() as store:
        digests = list(speakers.recordings(store, member.id))
    return Stored(digests, models.audio_of(member))


def _set_aside(flacs: Sequence[bytes], spool: IO[bytes]) -> list[int]:
    try:
        sizes = [spool.write(flac) for flac in flacs]
        spool.flush()
    except OSError as error:
        raise StoreError(
            f"{tempfile.gettempdir()}: {error.strerror}, so nothing was enrolled; free some space"
        ) from error
    return sizes


def _refuse_faults(requests: Sequence[Request], intakes: Sequence[Intake], *, skip_bad: bool) -> None:
    for request, intake in zip(requests, intakes, strict=True):
        if not intake.recordings and not intake.repeated:
            intake.bad_files += intake.silent_files
            intake.silent_files = []
            if not intake.bad_files:
                intake.bad_files.append(f"there is no audio for {request.name!r}; give audio files or a folder of them")
    faults = [fault for intake in intakes for fault in intake.bad_files]
    anything_good = any(intake.recordings or intake.repeated for intake in intakes)
    if faults and not (skip_bad and anything_good):
        more = [f"and {len(faults) - LISTED_FAULTS} more"] if len(faults) > LISTED_FAULTS else []
        ending = " (nothing was enrolled" + ("; --skip-bad goes on without bad files)" if anything_good else ")")
        raise EnrollmentError("\n".join(faults[:LISTED_FAULTS] + more) + ending)


def _warnings(
    requests: Sequence[Request], intakes: Sequence[Intake], members: Sequence[Member], method: Method, models: Models
) -> dict[str, list[str]]:
    new = {request.name: intake for request, intake in zip(requests, intakes, strict=True) if intake.summaries}
    if not new:
        return {}
    others = [member for member in members if member.name not in new]
    try:
        summaries = models.summaries(method.voiceprints, others)
    except StoreError:  # Someone else's audio is damaged or was just removed: no reason to refuse this enrollment.
        others, summaries = [], []
    summaries += [unpack(intake.summaries[-1]) for intake in new.values()]
    names, prints = [*(member.name for member in others), *new], method.voiceprints.combine(summaries)["prints"]
    background = method.voiceprints.background
    return {name: list(doubts(name, intake.impressions, names, prints, background)) for name, intake in new.items()}


def _commit(
    store: Connection, request: Request, intake: Intake, sizes: Sequence[int], method: Method, spool: IO[bytes]
) -> Enrollment:
    seconds, added = 0.0, 0
    if intake.recordings or speakers.find(store, request.name):
        member, added = speakers.add(store, request.name, zip(intake.recordings, map(spool.read, sizes), strict=True))
        seconds = round(member.speech_seconds, 2)
        for classifier, summary in zip([*method.classifiers, method.voiceprints], intake.summaries, strict=False):
            cache.put_summaries(store, classifier.fingerprint(), {member._replace(digest=intake.digest): summary})
    repeated = intake.repeated + len(intake.recordings) - added
    faults = tuple(intake.bad_files), tuple(f"{fault} (left out)" for fault in intake.silent_files)
    return Enrollment(
        request.name, added, repeated, seconds, seconds >= ENOUGH_SPEECH_SECONDS, request.skipped, *faults
    )
