"""Speakers, their recordings and the store's preferences. Each function runs inside a transaction."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from sqlite3 import Connection, DatabaseError
from typing import Any, NamedTuple

from speakerid._support.names import clash, name_key, not_enrolled
from speakerid.errors import SpeakerError, StoreError
from speakerid.results import Speaker, StoredRecording


class Member(NamedTuple):
    """A row of the table of speakers."""

    id: int
    name: str
    digest: str
    """Of all the speaker's audio: what a cached model depends on."""
    speech_seconds: float
    wideband_seconds: float


class NewRecording(NamedTuple):
    file: str
    digest: str
    seconds: float
    speech_seconds: float
    wideband_seconds: float


_MEMBERS = f"SELECT {', '.join(Member._fields)} FROM speakers"
_MEMBER_TYPES = (int, str, str, float, float)


def roster(store: Connection) -> list[Member]:
    """Everyone, ordered by their audio, so that neither names nor the order of enrollment shape a model."""
    return list(map(Member._make, _rows(store, _MEMBER_TYPES, f"{_MEMBERS} ORDER BY digest, name")))


def joint_digest(digests: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(digests)).encode()).hexdigest()[:32]


def find(store: Connection, name: str) -> Member | None:
    """The speaker of that name. Refuses a name that could be mistaken for theirs."""
    member = _similar(store, name)
    if member and member.name != name:
        raise clash(name, member.name)
    return member


def require(store: Connection, name: str) -> Member:
    member = _similar(store, name)
    if member is None or member.name != name:
        raise not_enrolled(name, (member.name for member in roster(store)))
    return member


def summary_of_all(store: Connection) -> list[Speaker]:
    rows = _rows(
        store,
        (str, int, float),
        "SELECT name, (SELECT count(*) FROM recordings WHERE speaker = speakers.id), speech_seconds"
        " FROM speakers ORDER BY name_key",
    )
    return [Speaker(name, count, round(seconds, 2)) for name, count, seconds in rows]


def recordings(store: Connection, speaker: int) -> dict[str, StoredRecording]:
    """A speaker's recordings by their digests, oldest first."""
    query = "SELECT digest, id, file, seconds, speech_seconds FROM recordings WHERE speaker = ? ORDER BY id"
    return {
        digest: StoredRecording(number, file, round(seconds, 2), round(speech_seconds, 2))
        for digest, number, file, seconds, speech_seconds in _rows(store, (str, int, str, float, float), query, speaker)
    }


def owners(store: Connection) -> dict[str, tuple[str, str]]:
    """Every recording's speaker and file, by its digest."""
    query = "SELECT recordings.digest, name, file FROM recordings JOIN speakers ON speakers.id = speaker"
    return {digest: (name, file) for digest, name, file in _rows(store, (str, str, str), query)}


def audio(store: Connection, recording: int) -> bytes:
    row = store.execute("SELECT checksum, CAST(flac AS BLOB) FROM audio WHERE recording = ?", (recording,)).fetchone()
    if row is None or row[1] is None or zlib.crc32(row[1]) != row[0]:
        raise StoreError(
            f"the stored audio of recording {recording} is damaged; restore a copy of the store,"
            f" or drop it with `speakerid remove NAME --recording {recording}`"
        )
    return row[1]


def add(store: Connection, name: str, new: Iterable[tuple[NewRecording, bytes]]) -> tuple[Member, int]:
    """Give a speaker, new or not, the recordings that they do not have. Returns how many those were."""
    if find(store, name) is None:
        store.execute("INSERT INTO speakers (name, name_key) VALUES (?, ?)", (name, name_key(name)))
    speaker = require(store, name).id
    added = 0
    for recording, flac in new:
        cursor = store.execute(
            f"INSERT OR IGNORE INTO recordings (speaker, {', '.join(NewRecording._fields)}) VALUES (?, ?, ?, ?, ?, ?)",
            (speaker, *recording),
        )
        if cursor.rowcount:
            store.execute("INSERT INTO audio VALUES (?, ?, ?)", (cursor.lastrowid, zlib.crc32(flac), flac))
            added += 1
    if added:
        _audio_changed(store, speaker)
    return require(store, name), added


def rename(store: Connection, old: str, new: str) -> None:
    member, holder = require(store, old), _similar(store, new)
    if holder and holder.id != member.id:
        raise SpeakerError(f"{new!r} clashes with {holder.name!r}, who is already enrolled; choose another name")
    store.execute("UPDATE speakers SET name = ?, name_key = ? WHERE id = ?", (new, name_key(new), member.id))


def remove(store: Connection, name: str, recording: int | None) -> None:
    """Delete a speaker or one recording, and every model that it had a part in."""
    member = require(store, name)
    numbers = [stored.number for stored in recordings(store, member.id).values()]
    if recording is not None and recording not in numbers:
        raise SpeakerError(f"{name!r} has no recording {recording}; `speakerid list NAME` shows the numbers")
    if recording is None or len(numbers) == 1:
        store.execute("DELETE FROM speakers WHERE id = ?", (member.id,))
    else:
        store.execute("DELETE FROM recordings WHERE id = ?", (recording,))
    _audio_changed(store, member.id)


def preferences(store: Connection) -> dict[str, Any]:
    try:
        return {key: json.loads(text) for key, text in _rows(store, (str, str), "SELECT key, json FROM preferences")}
    except ValueError as error:
        raise DatabaseError("a preference is not JSON") from error


def prefer(store: Connection, changes: Mapping[str, Any]) -> None:
    """Set some preferences. None deletes one."""
    for key, value in changes.items():
        if value is None:
            store.execute("DELETE FROM preferences WHERE key = ?", (key,))
        else:
            store.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", (key, json.dumps(value)))


def _similar(store: Connection, name: str) -> Member | None:
    rows = _rows(store, _MEMBER_TYPES, f"{_MEMBERS} WHERE name_key = ?", name_key(name))
    return Member._make(rows[0]) if rows else None


def _rows(store: Connection, types: tuple[type, ...], query: str, *parameters: object) -> list[Any]:
    """SQLite hands out whatever type a damaged row claims to have."""
    rows = store.execute(query, parameters).fetchall()
    if any({*map(type, column)} != {kind} for column, kind in zip(zip(*rows, strict=True), types, strict=False)):
        raise DatabaseError("a value has the wrong type")
    return rows


def _audio_changed(store: Connection, speaker: int) -> None:
    query = "SELECT digest, speech_seconds, wideband_seconds FROM recordings WHERE speaker = ? ORDER BY digest"
    rows = _rows(store, (str, float, float), query, speaker)
    store.execute(
        "UPDATE speakers SET digest = ?, speech_seconds = ?, wideband_seconds = ? WHERE id = ?",
        (joint_digest(row[0] for row in rows), sum(row[1] for row in rows), sum(row[2] for row in rows), speaker),
    )
    store.execute("DELETE FROM summaries WHERE speaker = ?", (speaker,))
    store.execute("DELETE FROM models")
