"""Writing a store's audio out as a corpus."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from speakerid._support.atomic import replacing
from speakerid._support.cells import csv_line
from speakerid._support.interrupts import tidy_termination
from speakerid.errors import CorpusError, StoreError
from speakerid.store import speakers
from speakerid.store.database import Database

TABLE = "speakers.csv"
Rows = Mapping[int, tuple[str, str]]
"""Each recording's path in the export and its speaker, by its number in the store."""


def export(database: Database, folder: str | os.PathLike[str]) -> int:
    """Fill a new or empty folder, readable by its owner alone, with all of the corpus or none. Counts the files.

    Only a kill that cannot be caught leaves a part, and in plain sight.
    """
    target = Path(folder)
    with database.reading() as store:
        rows = {
            recording.number: (f"{place:04}/{take:04}.flac", member.name)
            for place, member in enumerate(sorted(speakers.roster(store)), 1)
            for take, recording in enumerate(speakers.recordings(store, member.id).values(), 1)
        }
    try:
        if target.exists() and any(target.iterdir()):
            raise CorpusError(f"{target}: is not empty; name a new folder")
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tidy_termination():
            (target / TABLE).touch(mode=0o600, exist_ok=False)
            try:
                return _write(database, rows, target)
            except BaseException:
                for speaker_folder in {(target / path).parent for path, _ in rows.values()}:
                    shutil.rmtree(speaker_folder, ignore_errors=True)
                (target / TABLE).unlink(missing_ok=True)
                raise
    except OSError as error:
        raise CorpusError(f"{target}: cannot be written ({error.strerror}); name another folder") from error


def _write(database: Database, rows: Rows, folder: Path) -> int:
    _write_table(rows, folder)  # First, so that enrolling from a part of an export names what is missing.
    written = {}
    for number, (path, name) in rows.items():
        # A transaction a recording, as one for them all would hold up every writer. Numbers are never reused.
        with database.reading() as store:
            if not store.execute("SELECT 1 FROM recordings WHERE id = ?", (number,)).fetchone():
                continue
            try:
                flac = speakers.audio(store, number)
            except StoreError as error:
                raise StoreError(f"{database.label}: for {name!r}, {error}") from None
        (folder / path).parent.mkdir(mode=0o700, exist_ok=True)
        with replacing(folder / path) as file:
            file.write(flac)
        written[number] = path, name
    if written != rows:
        _write_table(written, folder)
    return len(written)


def _write_table(rows: Rows, folder: Path) -> None:
    with replacing(folder / TABLE) as file:
        file.write("".join(f"{csv_line(row)}\r\n" for row in [("path", "speaker"), *rows.values()]).encode("utf-8-sig"))
