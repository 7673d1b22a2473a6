"""A file of answers that a later run can carry on. It is its own record of how far the work has got."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, get_args

from speakerid._support.cells import csv_line
from speakerid.cli.answers import CSV_COLUMNS, write_csv, write_json
from speakerid.cli.batch import Batch
from speakerid.cli.output import counted, note
from speakerid.errors import SettingError
from speakerid.results import Identification, Status
from speakerid.sources import describe

MAX_LINE_BYTES = 64 << 20


def save_answers(path: str, batch: Batch, answers: Iterable[Identification], *, as_csv: bool, resume: bool) -> None:
    """Write the batch's `answers`, which have not been started, after those that the file holds."""
    with _opened(path) as output:
        kept_bytes = 0
        if size_bytes := os.fstat(output.fileno()).st_size:
            if not resume:
                raise SettingError(f"{path}: already exists; add --resume to carry it on, or name another file")
            if (kept_bytes := _skip_answered(path, batch, as_csv=as_csv)) < size_bytes:
                output.truncate(kept_bytes)
        earlier = batch.statuses.total()
        if as_csv:
            write_csv(answers, output, header=not kept_bytes)
        else:
            write_json(answers, output)
    if total := batch.statuses.total():
        kept = f" ({earlier:,} from before)" if earlier else ""
        counts = ", ".join(f"{count:,} {status}" for status in get_args(Status) if (count := batch.statuses[status]))
        note(f"{path} holds {counted(total, 'answer')}{kept}: {counts}.")


@contextmanager
def _opened(path: str) -> Iterator[TextIO]:
    """For appending, by this process alone."""
    if path == "-":
        raise SettingError("--output takes a file; leave it out to print the answers")
    try:
        with Path(path).open("a", encoding="utf-8", newline="") as output:
            _lock(output, path)
            yield output
    except OSError as error:
        raise OSError(error.errno, error.strerror, error.filename or path) from error


def _lock(output: TextIO, path: str) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(output, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingError(f"{path}: another run is writing it; wait for that one, or stop it") from None
        except OSError:  # Some network file systems have no locks.
            return


def _skip_answered(path: str, batch: Batch, *, as_csv: bool) -> int:
    """Take the answered recordings off the batch, and count the bytes of the file's whole lines."""
    kept_bytes = 0
    with Path(path).open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            is_header = as_csv and number == 1
            source = None if is_header else batch.peek()
            if source is None and not is_header:
                raise _mismatch(path, number, "goes on after the last recording given")
            start = csv_line(CSV_COLUMNS).encode() if source is None else _start(describe(source), as_csv=as_csv)
            if not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                torn = line.rstrip(b"\0")  # A power cut can leave zeros.
                if start.startswith(torn) or torn.startswith(start):
                    break
            status = _status(line.removeprefix(start))
            if not line.startswith(start) or not line.endswith(b"\n") or not (status or is_header):
                kind = "CSV" if as_csv else "JSON"
                wanted = "the CSV heading" if source is None else f"the {kind} answer for {describe(source)}"
                raise _mismatch(path, number, f"is not {wanted}")
            if status:
                batch.skip(status)
            kept_bytes += len(line)
    return kept_bytes


def _start(file: str, *, as_csv: bool) -> bytes:
    """How a recording's line begins, up to its status."""
    return (csv_line((file, "")) if as_csv else f'{{"file": {json.dumps(file)}, "status": "').encode()


def _status(rest: bytes) -> str | None:
    return next((status for status in get_args(Status) if rest.startswith(status.encode())), None)


def _mismatch(path: str, number: int, fault: str) -> SettingError:
    return SettingError(f"{path}: line {number:,} {fault}; resume with the same list and format, or name another file")
