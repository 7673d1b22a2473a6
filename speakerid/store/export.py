"""Writing a store's audio out as a corpus."""

import csv
import os
import shutil
import tempfile
from pathlib import Path

from speakerid._support.cells import as_text
from speakerid.enrollment.models import Models
from speakerid.errors import CorpusError
from speakerid.store import speakers


def export(models: Models, folder: str | os.PathLike[str]) -> int:
    """Fill a new or empty folder, readable by its owner alone, with all of the corpus or none. Counts the files."""
    target = Path(folder)
    try:
        if target.exists() and any(target.iterdir()):
            raise CorpusError(f"{target}: is not empty; name a new folder")
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target, prefix=".") as draft:
            count = _write(models, Path(draft))
            for path in sorted(Path(draft).iterdir()):  # The table comes last.
                shutil.move(path, target)
    except OSError as error:
        raise CorpusError(f"{target}: cannot be written ({error.strerror}); name another folder") from error
    return count


def _write(models: Models, folder: Path) -> int:
    with models.database.reading() as store:
        members = sorted(speakers.roster(store))
    rows = []
    for number, member in enumerate(members, 1):
        (folder / f"{number:04}").mkdir(mode=0o700)
        for take, flac in enumerate(models.audio_of(member), 1):
            rows.append((f"{number:04}/{take:04}.flac", as_text(member.name)))
            (folder / rows[-1][0]).write_bytes(flac)
    table = os.open(folder / "speakers.csv", os.O_CREAT | os.O_WRONLY, 0o600)
    with os.fdopen(table, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("path", "speaker"), *rows])
    return len(rows)
