"""Make tests/store/fixtures/format-N.db from the sample audio. Run it once for each new version of the format."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from speakerid import Recognizer
from speakerid.store.format import FORMAT_VERSION

RECORDINGS = {
    "cori": ["audio/test/cori/1.flac", "audio/test/cori/2.flac"],
    "Jöhn / 约翰": ["audio/test/john/2.flac"],
    "linda": ["audio/test/linda/2.flac"],
}


def main() -> None:
    os.chdir(Path(__file__).resolve().parent.parent)  # The store records paths as they are typed.
    path = Path(f"tests/store/fixtures/format-{FORMAT_VERSION}.db")
    if path.exists():
        sys.exit(f"{path} exists, and stands for the stores that users have; raise FORMAT_VERSION for a new one")
    with Recognizer(path, classifier="gmm-ubm") as recognizer:
        for name, files in RECORDINGS.items():
            recognizer.enroll(name, files)
    with closing(sqlite3.connect(path)) as store:
        store.executescript("DELETE FROM summaries; DELETE FROM models; VACUUM")
    print(f"{path}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
