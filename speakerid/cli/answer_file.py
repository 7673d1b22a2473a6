"""A file of answers that a later run can carry on. It is its own record of how far the work has got, and with what."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, get_args

from speakerid._support.atomic import replacing
from speakerid._support.cells import csv_line
from speakerid._support.log import log_info
from speakerid.cli.answers import CSV_COLUMNS, answer_line
from speakerid.cli.batch import Batch
from speakerid.cli.output import counted, note
from speakerid.errors import SettingError
from speakerid.output.files import OutputFile
from speakerid.recognizer import Recognizer
from speakerid.results import Identification, Status
from speakerid.sources import Source, describe

MAX_LINE_BYTES = 64 << 20
HEADING = csv_line((*CSV_COLUMNS, "setup"))


def setup_digest(recognizer: Recognizer, **options: object) -> str:
    """A digest of all but the recording that decides an answer. `options` are those given to `identify_all`.

    The store's path and its caches have no part in it.
    """
    configuration = recognizer.configuration()
    method = configuration.wideband.fingerprint(), repr(configuration.calibration)
    setup = recognizer.owners(), recognizer.speakers(), method, options
    return hashlib.sha256(json.dumps(setup, sort_keys=True, default=vars).encode()).hexdigest()[:12]


class AnswerFile:
    """Lines are appended as they come, so only the retrying of errors replaces the file as a whole."""

    def __init__(self, path: str, inputs: Iterable[object], *, as_csv: bool, resume: bool, force: bool) -> None:
        if path == "-":
            raise SettingError("--output takes a file; leave it out to print the answers")
        self._output = OutputFile(path, inputs=inputs, force=True)  # Its lines will tell whether it may be carried on.
        self._label, self._path = path, Path(os.path.realpath(path))
        self._as_csv, self._resume, self._force = as_csv, resume, force

    def save(self, batch: Batch, answers: Iterable[Identification], setup: str) -> None:
        """Write the batch's `answers`, which have not been started, in their places among those that the file holds."""
        lines = (f"{answer_line(answer, as_csv=self._as_csv, setup=setup)}\n".encode() for answer in answers)
        earlier = kept_bytes = 0
        with self._output.explained(), ExitStack() as stack:
            if self._output.is_stream() and not self._path.is_file():
                file = stack.enter_context(self._output.open_stream())
            else:
                stack.enter_context(self._locked())
                failed = array("q")
                if self._resume:
                    spool = stack.enter_context(tempfile.TemporaryFile("w+"))
                    kept_bytes, failed = self._take_answered(batch, setup, spool)
                    earlier = batch.statuses.total()
                    log_info(__name__, "keeping %d answers, and retrying %d errors", earlier, len(failed))
                elif self._path.stat().st_size and not self._force:
                    remedy = "add --resume to carry it on or --force to replace it, or name another file"
                    raise SettingError(f"{self._label}: already exists; {remedy}")
                os.truncate(self._path, kept_bytes)
                if failed:
                    self._retry(failed, lines)
                    stack.enter_context(self._locked())
                file = stack.enter_context(self._path.open("ab"))
            if self._as_csv and not kept_bytes:
                file.write(f"{HEADING}\n".encode())
            for line in lines:
                file.write(line)
                file.flush()
        if total := batch.statuses.total():
            kept = f" ({earlier:,} from before)" if earlier else ""
            counts = ", ".join(f"{count:,} {each}" for each in get_args(Status) if (count := batch.statuses[each]))
            note(f"{self._label} holds {counted(total, 'answer')}{kept}: {counts}.")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keeps other runs from the file, which is made if it is missing."""
        with self._path.open("ab") as file:
            if sys.platform == "win32":
                file.close()  # It has no such locks, and cannot replace an open file.
            else:
                import fcntl

                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    remedy = "wait for that one, or stop it"
                    raise SettingError(f"{self._label}: another run is writing it; {remedy}") from None
                except OSError:  # Some network file systems have no locks.
                    pass
            yield

    def _take_answered(self, batch: Batch, setup: str, spool: IO[str]) -> tuple[int, "array[int]"]:
        """Take the answered recordings off the batch. Gives the bytes of whole lines, and the errors' line numbers.

        There may be millions of errors, so their paths wait in `spool`.
        """
        kept_bytes, failed = 0, array("q")
        pipes: dict[int, Source] = {}
        unfinished: list[Source] = []
        ending = (f",{setup}" if self._as_csv else f', "setup": "{setup}"}}').encode()
        with self._path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                is_heading = self._as_csv and number == 1
                source = None if is_heading else batch.take()
                if source is None and not is_heading:
                    raise self._mismatch(number, "goes on after the last recording given")
                start = HEADING.encode() if source is None else self._start(describe(source))
                if not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
                    torn = line.rstrip(b"\0")  # A power cut can leave zeros.
                    if start.startswith(torn) or torn.startswith(start):
                        unfinished = [] if source is None else [source]
                        break
                status = next((each for each in get_args(Status) if line.startswith(start + each.encode())), None)
                if not line.endswith(b"\n") or not (line.startswith(start) if is_heading else status):
                    kind = "CSV" if self._as_csv else "JSON"
                    wanted = (
                        "this release's CSV heading" if source is None else f"the {kind} answer for {describe(source)}"
                    )
                    raise self._mismatch(number, f"is not {wanted}")
                if status == "error":
                    failed.append(number)
                    if isinstance(source, str):
                        print(json.dumps(source), file=spool)
                    elif source is not None:
                        pipes[number] = source
                elif status:
                    if not line.rstrip().endswith(ending):
                        raise self._mismatch(number, "was answered with other speakers, options or another release")
                    batch.statuses[status] += 1
                kept_bytes += len(line)
        spool.seek(0)
        batch.again = chain((pipes.get(number) or json.loads(spool.readline()) for number in failed), unfinished)
        return kept_bytes, failed

    def _retry(self, failed: Iterable[int], lines: Iterator[bytes]) -> None:
        """Put the next of `lines` in the place of each failed one. If that is cut short, those that are done stay."""
        stop, done = None, 0
        with replacing(self._path) as new, self._path.open("rb") as old:
            for number in failed:
                try:
                    line = next(lines)
                except BaseException as error:
                    stop = error
                    break
                new.writelines(islice(old, number - 1 - done))
                old.readline()
                new.write(line)
                done = number
            shutil.copyfileobj(old, new)
        if stop is not None:
            raise stop

    def _start(self, file: str) -> bytes:
        """How a recording's line begins, up to its status."""
        return (csv_line((file, "")) if self._as_csv else f'{{"file": {json.dumps(file)}, "status": "').encode()

    def _mismatch(self, number: int, fault: str) -> SettingError:
        remedy = "resume with the same list, store and options, or start anew in another file"
        return SettingError(f"{self._label}: line {number:,} {fault}; {remedy}")
