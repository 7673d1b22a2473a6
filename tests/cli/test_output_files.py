"""Every option that names a file to write."""

import os
import shutil
from pathlib import Path

import pytest

REPEATABLE = [
    "evaluate enroll --test test --scores out.csv",
    "evaluate enroll --test test --report out.html",
    "inspect test/john/1.flac --plot out.png",
    "inspect test/john/1.flac --plot out.pdf",
    "timeline test/john/1.flac --plot out.svg",
]


@pytest.fixture(autouse=True)
def _home(store, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("SPEAKERID_DB", str(store))
    monkeypatch.chdir(tmp_path)
    for part in ("enroll", "test"):
        shutil.copytree(samples / part, part, ignore=shutil.ignore_patterns("[23].flac"))


@pytest.mark.parametrize("command", [*REPEATABLE, "train-background enroll --output out.model"])
@pytest.mark.parametrize("precious", ["store/speakers.db", "test/cori/1.flac"])
def test_stores_and_recordings_are_never_overwritten(invoke, command, precious):
    output = Path(shutil.copy(precious, command.split()[-1]))
    result = invoke(*command.split(), "--force")
    assert (result.exit_code, result.stdout, "never overwritten" in result.stderr) == (2, "", True)
    assert output.read_bytes() == Path(precious).read_bytes()


@pytest.mark.parametrize("command", REPEATABLE)
def test_only_a_commands_own_output_is_replaced_unasked(invoke, command):
    output = Path(command.split()[-1])
    output.write_text("my notes")
    assert (invoke(*command.split()).exit_code, output.read_text()) == (2, "my notes")
    assert invoke(*command.split(), "--force").exit_code == 0
    assert invoke(*command.split()).exit_code == 0


def test_the_table_of_a_corpus_is_an_input(invoke):
    Path("test/speakers.csv").write_text("path,speaker\njohn/1.flac,john\n")
    for corpus in ("test", "test/speakers.csv"):
        assert "an input" in invoke("evaluate", corpus, "--scores", "test/speakers.csv", "--force").stderr


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
@pytest.mark.parametrize("command", REPEATABLE[1::3])
def test_files_are_written_though_the_reader_has_left(spawn, command):
    process = spawn(*command.split(), "-v")
    process.stdout.close()
    process.stderr.close()
    process.wait()
    assert Path(command.split()[-1]).stat().st_size


@pytest.mark.skipif(os.name != "posix", reason="such file names need POSIX")
def test_scores_hold_no_control_characters(invoke):
    Path("test/john/1.flac").rename("test/john/\x1b[2J\n.flac")
    invoke(*REPEATABLE[0].split())
    assert r"test/john/\x1b[2J\n.flac" in Path("out.csv").read_text()
