"""The file's format, as docs/store.md describes it. A change here needs a new version and a new test fixture."""

from sqlite3 import Connection

APPLICATION_ID = 0x53504B52  # "SPKR"
FORMAT_VERSION = 1

SCHEMA = """
CREATE TABLE speakers (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL DEFAULT '', speech_seconds REAL NOT NULL DEFAULT 0, wideband_seconds REAL NOT NULL DEFAULT 0);
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
    file TEXT NOT NULL, digest TEXT NOT NULL,
    seconds REAL NOT NULL, speech_seconds REAL NOT NULL, wideband_seconds REAL NOT NULL, UNIQUE (speaker, digest));
CREATE TABLE audio (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    checksum INTEGER NOT NULL, flac BLOB NOT NULL);
CREATE TABLE summaries (
    speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE, fingerprint TEXT NOT NULL,
    checksum INTEGER NOT NULL, arrays BLOB NOT NULL, UNIQUE (speaker, fingerprint));
CREATE INDEX summaries_by_fingerprint ON summaries (fingerprint);
CREATE TABLE models (
    fingerprint TEXT PRIMARY KEY, roster TEXT NOT NULL, checksum INTEGER NOT NULL, arrays BLOB NOT NULL);
CREATE TABLE preferences (key TEXT PRIMARY KEY, json TEXT NOT NULL)
"""


def create_tables(connection: Connection) -> None:
    for statement in SCHEMA.split(";"):
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
