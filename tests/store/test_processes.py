"""What real processes do to a store: dying, being interrupted, running out of room, and racing."""

import ctypes
import functools
import itertools
import json
import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from speakerid import Recognizer, SpeakerIdError
from speakerid.store import export, speakers
from speakerid.store.database import Database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, limits and /proc")
SAMPLE = {"cori": 3, "john": 3, "linda": 3}
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def forked(work):
    """The exit code of a child process that does some work. Forking spares each child the imports."""
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


def limit_files(size_bytes):
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, size_bytes))


def die_at_change(number):
    """Arrange a SIGKILL before that statement which changes the store, with a cache so small that pages spill."""
    connect, count = sqlite3.connect, itertools.count()

    def trace(statement):
        if statement.split()[0] in ("INSERT", "UPDATE", "DELETE", "VACUUM") and next(count) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA writable_schema = ON")
        connection.execute("PRAGMA cache_size = 1")
        connection.execute("PRAGMA writable_schema = OFF")
        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = traced


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.002)


@pytest.fixture
def two_speakers(samples, tmp_path):
    table = tmp_path / "two.csv"
    table.write_text(f"path,speaker\n{samples}/test/cori/1.flac,a\n{samples}/test/john/2.flac,b\n", encoding="utf-8")
    return table


@pytest.mark.parametrize("change", ["first enrollment", "enrollment", "removal"])
def test_kill_before_each_change(change, store, sample_store, two_speakers, whole):
    before = {} if change == "first enrollment" else SAMPLE
    after = {"cori": 3, "linda": 3} if change == "removal" else before | {"a": 1, "b": 1}

    def work():
        die_at_change(number)
        recognizer = Recognizer(store, jobs=1)
        recognizer.remove("john") if change == "removal" else recognizer.enroll_corpus(two_speakers)

    outcomes = []
    for number in itertools.count():  # noqa: B007
        shutil.copy(sample_store, store) if before else store.unlink()
        code = forked(work)
        outcomes.append(whole(store))
        if code != -signal.SIGKILL:
            break
    assert code == 0
    done = outcomes.index(after)
    assert done > 3
    assert outcomes == [before] * done + [after] * (len(outcomes) - done)


@pytest.mark.parametrize("first", [False, True])
def test_death_in_the_middle_of_a_commit(first, store, two_speakers, whole):
    """A process that writes past its limit of file size is killed inside that very write."""

    def work():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        limit_files(size_bytes)
        Recognizer(store, jobs=1).enroll_corpus(two_speakers)

    if first:
        store.write_bytes(b"")
    start = store.stat().st_size
    for size_bytes in (100, 3000, start + 9000, start + 70_000, start + 120_000):  # noqa: B007
        assert forked(work) == -signal.SIGXFSZ
        assert whole(store) == ({} if first else SAMPLE)
    with Recognizer(store) as recognizer:
        assert [each.added for each in recognizer.enroll_corpus(two_speakers)] == [1, 1]


def test_kill_as_the_command_writes_then_run_it_again(store, two_speakers, spawn, invoke, whole):
    journal, command = Path(f"{store}-journal"), ("enroll", "--corpus", two_speakers, "--db", store)
    with closing(sqlite3.connect(store, isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT * FROM speakers")  # Holds the commit back.
        process = spawn(*command)
        wait_until(journal.exists, process)
        assert journal.stat().st_mode & 0o077 == 0
        process.kill()
        process.wait()
    assert whole(store) == SAMPLE
    assert invoke(*command).exit_code == 0
    assert whole(store) == SAMPLE | {"a": 1, "b": 1}


def test_ctrl_c_while_waiting_to_commit(store, samples, spawn, snapshot):
    before = snapshot(store.parent)
    with closing(sqlite3.connect(store, isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT * FROM speakers")
        process = spawn(
            *("enroll", "a", samples / "test/cori/1.flac", "--db", store),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_until(Path(f"{store}-journal").exists, process)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "Error: interrupted\n")
    assert process.returncode == 130
    assert snapshot(store.parent) == before


@pytest.mark.parametrize("room_bytes", [-1_000_000, 20_000])
def test_a_full_disk(store, samples, spawn, whole, room_bytes):
    limit = store.stat().st_size + room_bytes
    process = spawn("enroll", "a", samples / "test/cori", "--db", store, preexec_fn=lambda: limit_files(limit))
    printed, complaint = process.communicate()
    assert (process.returncode, printed, complaint.count("\n")) == (1, "", 1)
    assert "full, so nothing was changed" in complaint
    assert whole(store) == SAMPLE


def test_identify_on_a_full_disk_does_without_its_cache(store, samples, spawn, sql, whole):
    sql(store, "DELETE FROM models")
    clip = samples / "test/john/1.flac"
    process = spawn("identify", clip, "--json", "--db", store, preexec_fn=lambda: limit_files(0))
    assert json.loads(process.communicate()[0])["speaker"] == "john"
    assert whole(store) == SAMPLE


def test_eight_enrollments_race_to_make_a_store_while_identify_answers(tmp_path, samples, spawn, whole):
    path, clips = tmp_path / "new.db", sorted(samples.glob("test/*/*.flac"))
    names = ["a", "b", "c", "d", "e", "same", "same", "same"]
    processes = [spawn("enroll", name, clip, "--db", path) for name, clip in zip(names, clips, strict=False)]
    answers = []
    with Recognizer(path) as watcher:
        while not answers or any(process.poll() is None for process in processes):
            if watcher.speakers():
                with Recognizer(path) as fresh:
                    answers += [fresh.identify(clips[-1]), watcher.identify(clips[-1])]
            else:
                assert not any(process.poll() for process in processes)
            time.sleep(0.05)
        assert [process.wait() for process in processes] == [0] * 8
        assert all(answer.candidates for answer in answers)
        assert whole(path) == dict.fromkeys("abcde", 1) | {"same": 3}
        with Recognizer() as calm:
            for name, clip in zip(names, clips, strict=False):
                calm.enroll(name, clip)
            assert watcher.identify(clips[-1], top=6) == calm.identify(clips[-1], top=6)


def obey_permissions():
    """Root does too, once it has given up this capability."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_read_only_store(store, samples, spawn, sql, snapshot, locked):
    for table in ("models", "summaries"):
        sql(store, f"DELETE FROM {table}")
    before, clip = snapshot(store.parent), samples / "test/john/1.flac"
    store.chmod(0o400) if locked == "file" else store.parent.chmod(0o500)
    try:
        answer = spawn("identify", clip, "--json", "--db", store, preexec_fn=obey_permissions).communicate()
        assert (json.loads(answer[0])["speaker"], answer[1]) == ("john", "")
        for change in (["enroll", "a", clip], ["remove", "john", "--yes"]):
            process = spawn(*change, "--db", store, preexec_fn=obey_permissions)
            assert "cannot be written" in process.communicate()[1]
            assert process.returncode == 1
    finally:
        store.parent.chmod(0o700)
    assert snapshot(store.parent) == before


def test_a_thread_that_waits_to_write_holds_up_no_answer(store, samples, sql, caplog):
    sql(store, "DELETE FROM models")
    caplog.set_level("INFO", "speakerid")
    with Recognizer(store) as recognizer, ThreadPoolExecutor(2) as pool:
        with closing(sqlite3.connect(store, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            renaming = pool.submit(recognizer.rename, "john", "jack")
            while "waiting" not in caplog.text and not renaming.done():
                time.sleep(0.01)
            assert pool.submit(recognizer.identify, samples / "test/john/1.flac").result(60).speaker == "john"
        renaming.result()
        assert recognizer.identify(samples / "test/john/1.flac").speaker == "jack"


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_remove_makes_no_file_outside_the_stores_folder(store, sql, tmp_path):
    sql(store, "UPDATE audio SET flac = randomblob(3000000)")  # More than SQLite keeps in memory.
    before, trace = store.stat().st_size, tmp_path / "trace"
    command = [sys.executable, "-B", "-m", "speakerid", "remove", "john", "--yes", "--db", store]
    subprocess.run(["strace", "-f", "-e", "trace=%file", "-o", trace, *command], check=True, capture_output=True)
    made = re.findall(r'"(.*)".*O_(?:CREAT|TMPFILE)', trace.read_text())
    assert {Path(path).parent for path in made} == {store.parent}
    assert list(store.parent.iterdir()) == [store]
    assert store.stat().st_size < 0.7 * before


def test_death_while_the_file_is_rewritten(store, whole):
    def work():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        sqlite3.connect = functools.partial(sqlite3.connect, factory=Dying)
        Recognizer(store).remove("john")

    class Dying(sqlite3.Connection):
        def backup(self, target):
            target.execute("PRAGMA cache_size = 1")
            limit_files(store.stat().st_size // 2)
            super().backup(target)

    assert forked(work) == -signal.SIGXFSZ
    assert whole(store) == {"cori": 3, "linda": 3}
    with Recognizer(store) as recognizer:
        recognizer.remove("cori")
    assert list(store.parent.iterdir()) == [store]


def test_a_connection_stays_good_across_a_removal(store, samples, spawn, whole):
    with Recognizer(store) as recognizer:
        recognizer.rename("cori", "a")
        assert recognizer.identify(samples / "test/john/1.flac").speaker == "john"
        assert spawn("remove", "john", "--yes", "--db", store).wait() == 0
        assert recognizer.identify(samples / "test/john/1.flac").speaker != "john"
        recognizer.rename("a", "b")
    assert whole(store) == {"b": 3, "linda": 3}


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_an_export_that_is_ended_hides_no_voices(store, tmp_path, end):
    folder = tmp_path / "out"

    def work():
        audio = speakers.audio
        speakers.audio = lambda store, number: os.kill(os.getpid(), end) if number == 5 else audio(store, number)
        Recognizer(store).export(folder)

    assert forked(work) == -end
    if end == signal.SIGTERM:
        assert not list(folder.iterdir())
    else:
        assert sorted(path.name for path in folder.iterdir()) == ["0001", "0002", "speakers.csv"]
        with pytest.raises(SpeakerIdError, match=r"0002\.flac"):
            Recognizer().enroll_corpus(folder)


def test_an_export_leaves_out_a_speaker_who_is_removed_meanwhile(store, tmp_path):
    class Raced(Database):
        readings = 0

        def reading(self):
            self.readings += 1
            if self.readings == 2:
                with Recognizer(store) as other:
                    other.remove("john")
            return super().reading()

    with closing(Raced(str(store))) as database:
        assert export.export(database, tmp_path / "out") == 6
    assert [each.speaker for each in Recognizer().enroll_corpus(tmp_path / "out")] == ["cori", "linda"]
