"""--files-from, --output and --resume."""

import csv
import json
import os
import re
import shutil
import subprocess
import time
import tracemalloc
from pathlib import Path

import pytest

from speakerid import Recognizer
from speakerid.cli.file_list import read_file_list

FILES = ["a.flac", "é, 'b'.flac", "gone.wav"]


@pytest.fixture(autouse=True)
def _home(store, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("SPEAKERID_DB", str(store))
    monkeypatch.chdir(tmp_path)
    shutil.copy(samples / "test/cori/1.flac", FILES[0])
    shutil.copy(samples / "test/john/2.flac", FILES[1])
    Path("list.txt").write_text("\n".join(FILES), encoding="utf-8")


@pytest.mark.parametrize(
    "form",
    ["{}\n{}\n{}\n", "\ufeff{}\r\n{}\r\n{}", "{}\r{}\r{}", "# calls\n\n {}\t\n  \n{} \n{}\n\n", '"{}"\n"{}"\n"{}"'],
)
def test_lists_as_people_save_them(form):
    Path("list.txt").write_bytes(form.format(*FILES).encode())
    assert list(read_file_list("list.txt")) == FILES


@pytest.mark.skipif(os.name != "posix", reason="such file names need POSIX")
def test_a_line_that_names_a_file_is_not_tidied():
    names = ["# 1.wav", " a.flac", '"a.flac"']
    for name in names:
        Path(name).touch()
    Path("list.txt").write_bytes("\n".join(names).encode() + b"\ncaf\xe9.wav")
    assert list(read_file_list("list.txt")) == [*names, os.fsdecode(b"caf\xe9.wav")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a.flac".encode("utf-16"), "UTF-8"), (b"a\0b\0", "a line"), (b"a" * 99_999, "a line"), (b"\n", "no audio")],
    ids=["utf-16", "print0", "endless", "empty"],
)
def test_what_is_no_list(invoke, content, cause):
    Path("list.txt").write_bytes(content)
    result = invoke("identify", "--files-from", "list.txt")
    assert (result.exit_code, result.stdout, cause in result.stderr) == (1, "", True)


def test_a_list_answers_as_arguments_do(invoke, samples):
    folder = samples / "test/linda"
    listed = invoke("identify", folder, "--files-from", "list.txt", "--json")
    assert listed.stdout == invoke("identify", folder, *FILES, "--json").stdout
    assert listed.stdout.count("\n") == 6


@pytest.mark.parametrize(("output", "flag"), [("out.jsonl", "--json"), ("out.CSV", "--csv")])
def test_resuming_from_any_cut_gives_the_same_file(invoke, output, flag):
    command = "identify", "--files-from", "list.txt"
    invoke(*command, "--output", output)
    whole = Path(output).read_bytes()
    assert re.sub(rb'(?m),(setup|\w{12})$|, "setup": "\w{12}"', b"", whole) == invoke(*command, flag).stdout_bytes
    ends = [index + 1 for index, byte in enumerate(whole) if byte == ord("\n")]
    cuts = {0, 1, whole.index(b"b'.flac") - 4, *(end + step for end in ends for step in (-1, 0, 30))}
    for left in [*(whole[:cut] for cut in cuts), whole[: ends[0] + 3] + bytes(99)]:
        Path(output).write_bytes(left)
        result = invoke(*command, "--output", output, "--resume")
        assert (Path(output).read_bytes(), result.exit_code) == (whole, 1)
        assert "2 match, 1 error" in result.stderr


def test_resuming_does_not_read_answered_files_again(invoke):
    assert invoke("identify", FILES[0], "--output", "out", "--resume").exit_code == 0
    Path(FILES[0]).unlink()
    assert invoke("identify", *FILES[:2], "--output", "out", "--resume").exit_code == 0
    assert [json.loads(line)["speaker"] for line in Path("out").read_text().splitlines()] == ["cori", "john"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (FILES, "already exists"),
        ([*FILES[::-1], "--resume"], "line 1 is not the JSON answer for gone.wav"),
        ([FILES[0], FILES[2], "--resume"], "line 2 is not"),
        ([*FILES[:2], "--resume"], "line 3 goes on after"),
        ([*FILES, "--resume", "--csv"], "CSV heading"),
    ],
)
def test_answers_are_never_overwritten_or_mixed(invoke, arguments, cause):
    invoke("identify", *FILES, "--output", "out")
    os.truncate("out", Path("out").stat().st_size - 5)
    before = Path("out").read_bytes()
    result = invoke("identify", *arguments, "--output", "out")
    assert (result.exit_code, cause in result.stderr, Path("out").read_bytes()) == (2, True, before)


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize(
    ("change", "options"),
    [
        ("rename john jack", ""),
        ("remove linda --yes", ""),
        ("enroll cori a.flac", ""),
        ("list", "--classifier gaussian"),
        ("list", "--threshold 0.3"),
        ("list", "--prior john=2"),
        ("list", "--channel 1"),
    ],
)
def test_answers_of_two_setups_are_not_mixed(invoke, output, change, options):
    invoke("identify", FILES[0], "--output", output)
    before = Path(output).read_bytes()
    assert invoke(*change.split()).exit_code == 0
    result = invoke("identify", *FILES, "--output", output, "--resume", *options.split())
    assert (result.exit_code, "other speakers, options" in result.stderr) == (2, True)
    assert Path(output).read_bytes() == before


def test_a_copy_of_the_store_with_other_caches_carries_on(invoke, store):
    invoke("identify", FILES[0], "--output", "out")
    invoke("identify", FILES[0], "--classifier", "gaussian")
    moved = "--db", shutil.copy(store, "moved.db"), "--jobs", 1
    assert "(1 from before)" in invoke("identify", *FILES, "--output", "out", "--resume", *moved).stderr


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_errors_are_retried_in_their_places(invoke, output):
    files = ["late 1.flac", FILES[0], "late 2.flac", "late 3.flac", FILES[1], FILES[0]]
    assert invoke("identify", *files[:-1], "--output", output).exit_code == 1
    for number in (1, 2, 3):
        shutil.copy(FILES[number % 2], f"late {number}.flac")
    result = invoke("identify", *files, "--output", output, "--resume")
    assert (result.exit_code, "6 answers (2 from before): 6 match." in result.stderr) == (0, True)
    resumed = Path(output).read_bytes()
    assert invoke("identify", *files, "--output", output, "--force").exit_code == 0
    assert Path(output).read_bytes() == resumed


def test_an_interrupted_retry_keeps_what_it_has_done(invoke, monkeypatch):
    command = "identify", "first.flac", "second.flac", FILES[0], "--output", "out", "--resume", "--jobs", 1
    invoke(*command)
    shutil.copy(FILES[0], "first.flac")
    identify_all = Recognizer.identify_all

    def interrupted(*arguments, **options):
        yield next(identify_all(*arguments, **options))
        raise KeyboardInterrupt

    monkeypatch.setattr(Recognizer, "identify_all", interrupted)
    assert invoke(*command).exit_code == 130
    assert [json.loads(line)["status"] for line in Path("out").read_text().splitlines()] == ["match", "error", "match"]


@pytest.mark.parametrize("output", ["store/speakers.db", "store/speakers.db-journal", "list.txt", FILES[0]])
def test_force_has_its_limits(invoke, output):
    result = invoke("identify", "--files-from", "list.txt", "--output", output, "--force")
    assert (result.exit_code, "never overwritten" in result.stderr) == (2, True)


def test_csv_tells_of_several_speakers(invoke, samples):
    rows = csv.DictReader(invoke("identify", samples / "conversation.flac", FILES[0], "--csv").stdout.splitlines())
    assert [(row["status"], row["several_speakers"]) for row in rows] == [("unknown", "1"), ("match", "0")]


def test_verify_prints_csv(invoke):
    result = invoke("verify", "john", *FILES[:2], "--csv")
    rows = [(row["file"], row["status"], row["best_candidate"]) for row in csv.DictReader(result.stdout.splitlines())]
    assert (rows, result.exit_code) == ([(FILES[0], "unknown", "john"), (FILES[1], "match", "john")], 3)


def test_redirected_csv_is_utf_8_under_a_legacy_code_page(spawn):
    process = spawn("identify", FILES[1], "--csv", encoding=None, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert FILES[1].encode() in process.communicate()[0]


@pytest.mark.parametrize("flag", ["--json", "--csv"])
def test_another_file_is_not_taken_for_a_torn_line(invoke, flag):
    Path("out").write_text("my only notes")
    assert invoke("identify", *FILES, flag, "--output", "out", "--resume").exit_code == 2
    assert Path("out").read_text() == "my only notes"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX locks")
def test_a_run_holds_its_file_until_it_is_killed(invoke, spawn):
    process = spawn("identify", "--files-from", "-", "--output", "out", "--jobs", 1, stdin=subprocess.PIPE)
    print(*FILES[:2], sep="\n", file=process.stdin, flush=True)
    while not Path("out").exists() or Path("out").read_text().count("\n") < 2:
        assert process.poll() is None
        time.sleep(0.01)
    assert "another run" in invoke("identify", *FILES, "--output", "out", "--resume").stderr
    process.kill()
    process.wait()
    assert "(2 from before)" in invoke("identify", *FILES, "--output", "out", "--resume").stderr
    invoke("identify", *FILES, "--output", "at-once")
    assert Path("out").read_text() == Path("at-once").read_text()


def test_memory_does_not_grow_with_the_list(invoke):
    def peak_bytes(count):
        Path("list.txt").write_text("".join(f"{'gone/' * 160}{number}.wav\n" for number in range(count)))
        tracemalloc.start()
        try:
            result = invoke("identify", "--files-from", "list.txt", "--output", "out", "--resume", "--jobs", 2)
            assert f"{count:,} error" in result.stderr
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    few, *many = map(peak_bytes, (200, 2000, 2001))
    assert max(many) < few + 1_000_000  # Keeping the names alone would take 1.5 MB more.
