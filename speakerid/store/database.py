"""Opening the file, and transactions on it."""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from speakerid.errors import StoreError
from speakerid.store.format import APPLICATION_ID, FORMAT_VERSION, create_tables

WAIT_SECONDS = 600
"""How long to wait for another process's transaction. A large enrollment takes a while to commit."""
POLL_SECONDS = 0.1
"""SQLite waits for a lock in slices of this length, as Ctrl-C cannot reach it while it does."""
CHECKED_BYTES = 64 << 20
"""A store up to this size is searched for damage before it is first written. A larger one would take too long."""

_READ, _WRITE = "BEGIN", "BEGIN IMMEDIATE"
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
        self.path = None if path is None else os.path.abspath(path)  # noqa: PTH100
        self.label = "the store in memory" if path is None else path or "''"
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._changes = 0
        self._found_whole = False

    def exists(self) -> bool:
        with self._explained():
            return self.path is None or self._status() is not None

    def require_writable(self) -> None:
        """Refuse now what a write would refuse after long work."""
        if self.path is not None:
            path = os.path.realpath(self.path)
            if not os.path.isdir(folder := os.path.dirname(path)):  # noqa: PTH112, PTH120
                raise StoreError(f"{self.label}: its folder does not exist; make it, or check --db")
            if not os.access(folder, os.W_OK) or (self.exists() and not os.access(path, os.W_OK)):
                raise self._refusal(sqlite3.SQLITE_READONLY)

    def revision(self) -> tuple[int, int]:
        """Differs once any process has changed the store."""
        with self._lock, self._explained():
            connection = self._connect()
            return self._changes, _patiently(connection, "PRAGMA data_version")[0] if connection else -1

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A consistent view of the store."""
        with self._lock, self._explained():
            if connection := self._connect():
                with _transaction(connection, _READ):
                    if self._has_tables(connection):
                        yield connection
                        return
            with closing(sqlite3.connect(":memory:")) as empty:
                create_tables(empty)
                yield empty

    @contextmanager
    def writing(self, *, wait_seconds: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        """All that is done in the block reaches the disk, or none of it."""
        with self._lock, self._explained():
            try:
                connection = self._created(wait_seconds)
                with _transaction(connection, _WRITE, wait_seconds):
                    self._has_tables(connection)
                    self._require_whole(connection)
                    yield connection
            finally:
                self._changes += 1

    def scrub(self) -> None:
        """Rewrite the file. Deleted rows are zeroed already, but not copies that moving a row has left in a page."""
        with self._lock, self._explained():
            if connection := self._connect():
                _patiently(connection, "VACUUM")

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection, self._found_whole = None, False
                self._changes += 1

    def _status(self) -> os.stat_result | None:
        try:
            return None if self.path is None else os.stat(self.path)  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _connect(self) -> sqlite3.Connection | None:
        """None while there is no file. A file that was deleted or replaced since the last call is let go."""
        status = self._status()
        if (identity := (status.st_dev, status.st_ino) if status else None) != self._identity:
            self.close()
            self._identity = identity
        if self._connection is None and (status or self.path is None):
            if status:
                self._require_ours(status)
            connection = self._open("mode=rw")
            try:
                for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "fullfsync = ON"):
                    _patiently(connection, f"PRAGMA {pragma}")
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _open(self, mode: str) -> sqlite3.Connection:
        uri = ":memory:" if self.path is None else f"file:%{os.fsencode(self.path).hex('%')}?{mode}"
        return sqlite3.connect(uri, timeout=POLL_SECONDS, isolation_level=None, check_same_thread=False, uri=True)

    def _require_ours(self, status: os.stat_result) -> None:
        """Look at the header alone: an ordinary connection would play another program's journal into its file.

        SQLite does the looking, as closing a descriptor of our own would drop every lock this process has on the file.
        """
        if not stat.S_ISREG(status.st_mode):
            raise StoreError(f"{self.label}: a folder or device, not a store; name a file with --db")
        if status.st_size:
            with closing(self._open("immutable=1")) as header:
                header.execute("PRAGMA writable_schema = ON")  # Tolerates a file whose commit is under way.
                self._has_tables(header)

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        """False for an empty file. Refuses a file that is not ours to read."""
        if _patiently(connection, "PRAGMA application_id")[0] != APPLICATION_ID:
            if (status := self._status()) and status.st_size:  # SQLite takes a file of one byte for an empty one.
                raise self._refusal(sqlite3.SQLITE_NOTADB)
            return False
        if (version := _patiently(connection, "PRAGMA user_version")[0]) > FORMAT_VERSION:
            raise StoreError(f"{self.label}: written by a newer speakerid (store format {version}); upgrade speakerid")
        return True

    def _created(self, wait_seconds: float) -> sqlite3.Connection:
        """The tables get a commit of their own, so that the header is on disk before any other page is."""
        if self.path is not None and not self.exists():
            with suppress(FileExistsError):
                os.close(os.open(os.path.realpath(self.path), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        if (connection := self._connect()) is None:
            raise self._refusal(sqlite3.SQLITE_CANTOPEN)
        with _transaction(connection, _READ):
            if self._has_tables(connection):
                return connection
        with _transaction(connection, _WRITE, wait_seconds):
            if not self._has_tables(connection):
                if self.path is not None:
                    with suppress(OSError):  # It may have been made by `touch`. A memory card has no permissions.
                        os.chmod(self.path, 0o600)  # noqa: PTH101
                create_tables(connection)
        return connection

    def _require_whole(self, connection: sqlite3.Connection) -> None:
        if not self._found_whole and (status := self._status()) and status.st_size <= CHECKED_BYTES:
            if connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                raise self._refusal(sqlite3.SQLITE_CORRUPT)
            self._found_whole = True

    def _refusal(self, code: int) -> StoreError:
        return StoreError(f"{self.label}: {_EXPLANATIONS.get(code, _EXPLANATIONS[sqlite3.SQLITE_CORRUPT])}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged schema.
            raise self._refusal(_code(error)) from error
        except OSError as error:
            raise StoreError(f"{self.label}: {error.strerror}; check the path, the permissions and the disk") from error


@contextmanager
def _transaction(connection: sqlite3.Connection, begin: str, wait_seconds: float = WAIT_SECONDS) -> Iterator[None]:
    try:
        _patiently(connection, begin, wait_seconds)
        yield
        if begin != _READ:  # COMMIT would fail for a damaged page that the reader has done without.
            _patiently(connection, "COMMIT", wait_seconds)
    finally:
        connection.rollback()


def _patiently(connection: sqlite3.Connection, statement: str, wait_seconds: float = WAIT_SECONDS) -> Any:
    """The first row of a statement that may need a lock which another process holds."""
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            return connection.execute(statement).fetchone()
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline:
                raise


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
