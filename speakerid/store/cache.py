"""Cached summaries and models. One that is damaged reads as missing, and one that is out of date is never written."""

import zlib
from collections.abc import Mapping
from sqlite3 import SQLITE_CORRUPT, Connection, DatabaseError
from typing import Any

from speakerid.store.speakers import Member, joint_digest, roster


def summaries(store: Connection, fingerprint: str) -> dict[int, bytes]:
    """By speaker's id."""
    query = "SELECT speaker, checksum, CAST(arrays AS BLOB) FROM summaries WHERE fingerprint = ?"
    return _sound(store, query, fingerprint)


def put_summaries(store: Connection, fingerprint: str, packed: Mapping[Member, bytes]) -> None:
    store.executemany(
        "INSERT OR REPLACE INTO summaries SELECT id, ?, ?, ? FROM speakers WHERE id = ? AND digest = ?",
        ((fingerprint, zlib.crc32(each), each, member.id, member.digest) for member, each in packed.items()),
    )


def model(store: Connection, fingerprint: str, digest: str) -> bytes | None:
    """`digest` is the joint one of the model's speakers."""
    query = "SELECT CAST(roster AS BLOB), checksum, CAST(arrays AS BLOB) FROM models WHERE fingerprint = ?"
    return _sound(store, query, fingerprint).get(digest.encode())


def put_model(store: Connection, fingerprint: str, digest: str, packed: bytes) -> None:
    if digest == joint_digest(member.digest for member in roster(store)):
        store.execute(
            "INSERT OR REPLACE INTO models VALUES (?, ?, ?, ?)", (fingerprint, digest, zlib.crc32(packed), packed)
        )


def _sound(store: Connection, query: str, fingerprint: str) -> dict[Any, bytes]:
    """The arrays by their keys, from rows of key, checksum and arrays."""
    try:
        rows = store.execute(query, (fingerprint,))
        return {key: packed for key, checksum, packed in rows if packed and zlib.crc32(packed) == checksum}
    except DatabaseError as error:
        if getattr(error, "sqlite_errorcode", SQLITE_CORRUPT) & 0xFF != SQLITE_CORRUPT:
            raise
        return {}
