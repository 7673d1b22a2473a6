"""Opening the file, and transactions on it."""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from speakerid._support.interrupts import tidy_termination
from speakerid._support.log import log_info
from speakerid.errors import StoreError
from speakerid.store.format import APPLICATION_ID, FORMAT_VERSION, create_tables

WAIT_SECONDS = 600
"""How long to wait for another process's transaction. A large enrollment takes a while to commit."""
POLL_SECONDS = 0.1
"""SQLite waits for a lock in slices of this length, as Ctrl-C cannot reach it while it does."""
CHECKED_BYTES = 64 << 20
"""A store up to this size is searched for damage before it is first written. A larger one would take too long."""
COPY_SUFFIX = "-scrub.partial"
"""Of the copy that lies beside the store during `scrub`."""

_PRAGMAS = ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "fullfsync = ON", "temp_store = MEMORY")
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


class _Handle:
    """A connection that threads take turns with, and what is known of the file that it has open."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.connection: sqlite3.Connection | None = None
        self.identity: tuple[int, int] | None = None
        self.closings = 0
        self.found_whole = False

    def close(self) -> None:
        with self.lock:
            if self.connection is not None:
                self.connection.close()
                self.connection, self.found_whole = None, False
                self.closings += 1


class Database:
    """A store, shared by threads. The file is made by the first write; until then it reads as empty.

    It uses SQLite's rollback journal and not its write-ahead log, so that a store is one file that can be copied,
    can be read where nothing can be written, and keeps no deleted page beside it.

    Reading and writing have a connection each, so that a thread which waits for its turn to write holds up no reader.
    """

    def __init__(self, path: str | None) -> None:
        self.path = None if path is None else os.path.abspath(path)  # noqa: PTH100
        self.label = "the store in memory" if path is None else path or "''"
        self._reader = _Handle()
        self._writer = self._reader if path is None else _Handle()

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
        with self._holding(self._reader):
            connection = self._connect(self._reader)
            version = _patiently(connection, "PRAGMA data_version")[0] + connection.total_changes if connection else -1
            return self._reader.closings, version

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A consistent view of the store."""
        with self._holding(self._reader):
            if connection := self._connect(self._reader):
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
        with self._holding(self._writer, wait_seconds):
            connection = self._created(wait_seconds)
            with _transaction(connection, _WRITE, wait_seconds):
                self._has_tables(connection)
                self._require_whole(connection)
                yield connection

    def scrub(self) -> None:
        """Rewrite the file. Deleted rows are zeroed already, but not copies that moving a row has left in a page.

        A plain VACUUM would build its copy in the system's temporary folder, or else in memory. This one is built
        beside the store and written back in one transaction, so other processes can keep the file open.
        """
        with self._holding(self._writer):
            if self.path is None or not (connection := self._connect(self._writer)):
                return
            copy = os.path.realpath(self.path) + COPY_SUFFIX
            log_info(__name__, "rewriting %s by way of %s", self.label, copy)
            with tidy_termination(), closing(self._writer):
                with _transaction(connection, "BEGIN EXCLUSIVE"):
                    connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # Keeps the lock until it is closed.
                try:
                    _discard(copy)
                    os.close(os.open(copy, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
                    connection.execute("VACUUM INTO ?", (_uri(copy, "mode=rw"),))
                    with closing(_open(copy, "immutable=1")) as rewritten:
                        rewritten.backup(connection)
                finally:
                    _discard(copy)

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    @contextmanager
    def _holding(self, handle: _Handle, wait_seconds: float = -1) -> Iterator[None]:
        if not handle.lock.acquire(timeout=wait_seconds):
            raise self._refusal(sqlite3.SQLITE_BUSY)
        try:
            with self._explained():
                yield
        finally:
            handle.lock.release()

    def _status(self) -> os.stat_result | None:
        try:
            return None if self.path is None else os.stat(self.path)  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _connect(self, handle: _Handle) -> sqlite3.Connection | None:
        """None while there is no file. A file that was deleted or replaced since the last call is let go."""
        status = self._status()
        if (identity := (status.st_dev, status.st_ino) if status else None) != handle.identity:
            handle.close()
            handle.identity = identity
        if handle.connection is None and (status or self.path is None):
            if status:
                self._require_ours(status)
            connection = _open(self.path, "mode=rw")
            try:
                for pragma in _PRAGMAS:
                    _patiently(connection, f"PRAGMA {pragma}")
            except BaseException:
                connection.close()
                raise
            handle.connection = connection
            log_info(
                __name__, "opened %s to %s", self.path or self.label, "write" if handle is self._writer else "read"
            )
        return handle.connection

    def _require_ours(self, status: os.stat_result) -> None:
        """Look at the header alone: an ordinary connection would play another program's journal into its file.

        SQLite does the looking, as closing a descriptor of our own would drop every lock this process has on the file.
        """
        if not stat.S_ISREG(status.st_mode):
            raise StoreError(f"{self.label}: a folder or device, not a store; name a file with --db")
        if status.st_size:
            with closing(_open(self.path, "immutable=1")) as header:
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
        if (connection := self._connect(self._writer)) is None:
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
        if not self._writer.found_whole and (status := self._status()) and status.st_size <= CHECKED_BYTES:
            if connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                raise self._refusal(sqlite3.SQLITE_CORRUPT)
            self._writer.found_whole = True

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


def _uri(path: str, mode: str) -> str:
    return f"file:%{os.fsencode(path).hex('%')}?{mode}"


def _open(path: str | None, mode: str) -> sqlite3.Connection:
    uri = ":memory:" if path is None else _uri(path, mode)
    return sqlite3.connect(uri, timeout=POLL_SECONDS, isolation_level=None, check_same_thread=False, uri=True)


def _discard(copy: str) -> None:
    for path in (copy, f"{copy}-journal"):
        with suppress(FileNotFoundError):
            os.unlink(path)  # noqa: PTH108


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
    deadline, has_waited = time.monotonic() + wait_seconds, False
    while True:
        try:
            return connection.execute(statement).fetchone()
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline:
                raise
        if not has_waited:
            log_info(__name__, "waiting up to %g s for another user of the store", wait_seconds)
            has_waited = True


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
