"""Opening the file, its format, and transactions on it."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from speakerid.errors import StoreError

APPLICATION_ID = 0x53504B52  # "SPKR"
FORMAT_VERSION = 1
WAIT_SECONDS = 600
"""How long to wait for another process's transaction. A large enrollment takes a while to commit."""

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

_EXPLANATIONS = {
    sqlite3.SQLITE_NOTADB: "not a speakerid store; name another file with --db",
    sqlite3.SQLITE_CORRUPT: "the store is damaged; restore a copy, or enroll again into a new file",
    sqlite3.SQLITE_FULL: "the disk is full, so nothing was changed; free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk failed or is full, so nothing was changed; check it and try again",
    sqlite3.SQLITE_READONLY: "the store cannot be written; check its permissions and its folder's",
    sqlite3.SQLITE_CANTOPEN: "the store cannot be opened; check the path and the permissions",
    sqlite3.SQLITE_BUSY: "another program keeps the store locked; close it and try again",
}


class Database:
    """One connection, shared by threads. The file is made by the first write; until then it reads as empty.

    It uses SQLite's rollback journal and not its write-ahead log, so that a store is one file that can be copied,
    can be read where nothing can be written, and keeps no deleted page beside it.
    """

    def __init__(self, path: str | None) -> None:
        self.path = path
        self.label = path or "the store in memory"
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._changes = 0

    def exists(self) -> bool:
        return self.path is None or os.path.exists(self.path)  # noqa: PTH110

    def revision(self) -> tuple[int, int]:
        """Differs once any process has changed the store."""
        with self._lock, self._explained():
            connection = self._connect()
            return self._changes, connection.execute("PRAGMA data_version").fetchone()[0] if connection else -1

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A consistent view of the store."""
        with self._lock, self._explained():
            if connection := self._connect():
                with _transaction(connection, "BEGIN"):
                    if self._has_tables(connection):
                        yield connection
                        return
            empty = sqlite3.connect(":memory:")
            try:
                _create_tables(empty)
                yield empty
            finally:
                empty.close()

    @contextmanager
    def writing(self, *, wait_seconds: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        """All that is done in the block reaches the disk, or none of it."""
        with self._lock, self._explained():
            if self.path is not None and not self.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            connection = self._connect()
            assert connection is not None
            connection.execute(f"PRAGMA busy_timeout = {int(wait_seconds * 1000)}")
            try:
                with _transaction(connection, "BEGIN IMMEDIATE"):
                    if not self._has_tables(connection):
                        if self.path is not None:
                            os.chmod(self.path, 0o600)  # noqa: PTH101  It may have been made by `touch`.
                        _create_tables(connection)
                    yield connection
            finally:
                self._changes += 1
                connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    def scrub(self) -> None:
        """Rewrite the file. Deleted rows are zeroed already, but not copies that moving a row has left in a page."""
        with self._lock, self._explained():
            if connection := self._connect():
                connection.execute("VACUUM")

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None
                self._changes += 1

    def _connect(self) -> sqlite3.Connection | None:
        """None while there is no file. A file that was deleted or replaced since the last call is let go."""
        if self.path is not None:
            status = os.stat(self.path) if self.exists() else None  # noqa: PTH116
            identity = (status.st_dev, status.st_ino) if status else None
            if identity != self._identity:
                self.close()
                self._identity = identity
            if status is None:
                return None
        if self._connection is None:
            location = ":memory:" if self.path is None else os.path.abspath(self.path)  # noqa: PTH100
            connection = sqlite3.connect(location, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "fullfsync = ON"):
                    connection.execute(f"PRAGMA {pragma}")
            except sqlite3.Error:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        """False for an empty file. Refuses a file that is not ours to read."""
        application, version = (
            connection.execute(f"PRAGMA {key}").fetchone()[0] for key in ("application_id", "user_version")
        )
        if application != APPLICATION_ID:
            # SQLite takes a file of one byte for an empty one.
            has_content = self.path is not None and os.path.getsize(self.path)  # noqa: PTH202
            if has_content:
                raise StoreError(f"{self.label}: {_EXPLANATIONS[sqlite3.SQLITE_NOTADB]}")
            return False
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.label}: written by a newer speakerid (store format {version}); upgrade speakerid")
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            explanation = _EXPLANATIONS.get(code, f"{_EXPLANATIONS[sqlite3.SQLITE_CORRUPT]} ({error})")
            raise StoreError(f"{self.label}: {explanation}") from error
        except OSError as error:
            raise StoreError(f"{self.label}: {error.strerror}; check the path, the permissions and the disk") from error


@contextmanager
def _transaction(connection: sqlite3.Connection, begin: str) -> Iterator[None]:
    connection.execute(begin)
    try:
        yield
        connection.commit()
    finally:
        connection.rollback()


def _create_tables(connection: sqlite3.Connection) -> None:
    for statement in SCHEMA.split(";"):
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
