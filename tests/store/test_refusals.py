"""Files that are not a sound store of ours are refused, and keep every byte."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from speakerid import Recognizer
from speakerid.errors import StoreError

PAGE_BYTES = 4096


@pytest.fixture
def refused(samples, snapshot, tmp_path):
    def check(path, cause):
        before, clip = snapshot(path.parent), samples / "test/cori/1.flac"
        for action in (
            lambda recognizer: recognizer.speakers(),
            lambda recognizer: recognizer.identify(clip),
            lambda recognizer: recognizer.enroll("new", clip),
            lambda recognizer: recognizer.rename("cori", "new"),
            lambda recognizer: recognizer.remove("cori"),
            lambda recognizer: recognizer.export(tmp_path / "out"),
        ):
            with Recognizer(path) as recognizer, pytest.raises(StoreError, match=f"{path.name}: .*{cause}"):
                action(recognizer)
        assert snapshot(path.parent) == before

    return check


@pytest.mark.parametrize("content", [b"x", b"shopping list\n" * 500, bytes(8192), b"SQLite format 3\0"], ids=len)
def test_other_files(store, refused, content):
    store.write_bytes(content)
    refused(store, "not a speakerid store")


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("crashed", [False, True])
def test_other_programs_databases(tmp_path, refused, journal, crashed):
    live, left = tmp_path / "live", tmp_path / "left"
    live.mkdir()
    with closing(sqlite3.connect(live / "notes.db", isolation_level=None)) as other:
        other.executescript(f"""
            PRAGMA journal_mode = {journal}; PRAGMA cache_size = 1;
            CREATE TABLE speakers (name); INSERT INTO speakers VALUES (randomblob(50000));
            BEGIN; UPDATE speakers SET name = randomblob(200000)""")
        shutil.copytree(live, left)
    assert len(list(left.iterdir())) > 1
    refused((left if crashed else live) / "notes.db", "not a speakerid store")


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_newer_format(store, refused, sql, journal):
    sql(store, f"PRAGMA journal_mode = {journal}")
    sql(store, "PRAGMA user_version = 2")
    refused(store, "upgrade speakerid")


@pytest.mark.parametrize("size_bytes", [200, PAGE_BYTES, 500_000])
def test_a_store_cut_short(store, refused, size_bytes):
    os.truncate(store, size_bytes)
    refused(store, "damaged")


def test_a_value_of_the_wrong_type(store, refused, sql):
    sql(store, "UPDATE speakers SET speech_seconds = 'long'")
    refused(store, "damaged")


@pytest.mark.parametrize("table", ["audio", "summaries", "models"])
def test_a_store_with_a_bad_page_answers_but_is_not_written(store, sql, samples, table):
    ((page,),) = sql(store, "SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with store.open("r+b") as file:
        file.seek((page - 1) * PAGE_BYTES)
        file.write(b"\xff" * PAGE_BYTES)
    before = store.read_bytes()
    with Recognizer(store) as recognizer:
        assert recognizer.identify(samples / "test/john/1.flac").speaker == "john"
        with pytest.raises(StoreError, match="damaged"):
            recognizer.enroll("new", samples / "test/cori/1.flac")
    assert store.read_bytes() == before


def test_a_folder_or_device(tmp_path):
    for path in (tmp_path, ""):
        with pytest.raises(StoreError, match="not a store"):
            Recognizer(path).speakers()


def test_only_enrolling_makes_a_store(tmp_path, samples, invoke):
    clip, path = samples / "test/cori/1.flac", tmp_path / "missing.db"
    for arguments in (
        ["identify", clip],
        ["verify", "a", clip],
        ["list", "a"],
        ["rename", "a", "b"],
        ["remove", "a", "--yes"],
        ["export", tmp_path / "out"],
    ):
        result = invoke(*arguments, "--db", path)
        assert (result.exit_code, "no such store" in result.stderr) == (1, True)
    assert "Nobody is enrolled" in invoke("list", "--db", path).stderr
    assert invoke("enroll", "a", tmp_path / "missing.wav", "--db", path).exit_code == 1
    assert "folder does not exist" in invoke("enroll", "a", clip, "--db", tmp_path / "no/a.db").stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="such names need POSIX")
@pytest.mark.parametrize("name", [":memory:", "file:a?mode=ro", "50% #1 声.db"])
def test_any_path_is_just_a_path(name, tmp_path, samples, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Recognizer(name) as recognizer:
        recognizer.enroll("cori", samples / "test/cori/1.flac")
        monkeypatch.chdir(samples)
        assert len(recognizer.speakers()) == 1
    assert [path.name for path in tmp_path.iterdir()] == [name]
