"""Cached summaries and models. One that is damaged reads as missing, and one that is out of date is never written."""

import zlib
from collections.abc import Mapping, Sequence
from sqlite3 import Connection

from speakerid.store.speakers import Member, joint_digest, roster


def summaries(store: Connection, fingerprint: str) -> dict[int, bytes]:
    """By speaker's id."""
    query = "SELECT speaker, checksum, CAST(arrays AS BLOB) FROM summaries WHERE fingerprint = ?"
    rows = store.execute(query, (fingerprint,))
    return {speaker: packed for speaker, checksum, packed in rows if zlib.crc32(packed) == checksum}


def put_summaries(store: Connection, fingerprint: str, packed: Mapping[Member, bytes]) -> None:
    store.executemany(
        "INSERT OR REPLACE INTO summaries SELECT id, ?, ?, ? FROM speakers WHERE id = ? AND digest = ?",
        ((fingerprint, zlib.crc32(each), each, member.id, member.digest) for member, each in packed.items()),
    )


def model(store: Connection, fingerprint: str, members: Sequence[Member]) -> bytes | None:
    query = "SELECT roster, checksum, CAST(arrays AS BLOB) FROM models WHERE fingerprint = ?"
    row = store.execute(query, (fingerprint,)).fetchone()
    return row[2] if row and row[:2] == (_digest(members), zlib.crc32(row[2])) else None


def put_model(store: Connection, fingerprint: str, members: Sequence[Member], packed: bytes) -> None:
    if (digest := _digest(members)) == _digest(roster(store)):
        store.execute(
            "INSERT OR REPLACE INTO models VALUES (?, ?, ?, ?)", (fingerprint, digest, zlib.crc32(packed), packed)
        )


def _digest(members: Sequence[Member]) -> str:
    return joint_digest(member.digest for member in members)
