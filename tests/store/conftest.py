import sqlite3
from contextlib import closing

import pytest

from speakerid import Recognizer
from speakerid.store import speakers
from speakerid.store.database import Database


@pytest.fixture(scope="session")
def sql():
    def run(path, statement, *parameters):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return connection.execute(statement, parameters).fetchall()

    return run


@pytest.fixture(scope="session")
def whole(sql):
    """Checks a store from its pages to its audio's checksums, and gives each speaker's count of recordings."""

    def check(path):
        with Recognizer(path) as recognizer:
            counts = {each.speaker: each.recordings for each in recognizer.speakers()}
        with closing(Database(str(path))) as database, database.reading() as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not store.execute("PRAGMA foreign_key_check").fetchall()
            for member in speakers.roster(store):
                recordings = speakers.recordings(store, member.id)
                assert member.digest == speakers.joint_digest(recordings)
                assert all(speakers.audio(store, each.number).startswith(b"fLaC") for each in recordings.values())
        return counts

    return check


@pytest.fixture(scope="session")
def snapshot():
    return lambda folder: {path.name: path.read_bytes() for path in folder.iterdir()}
