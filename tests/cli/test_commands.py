"""The commands' names, fields and exit codes."""

import csv
import io
import json
import os
import shutil

import numpy as np
import pytest
import soundfile

from speakerid import Recognizer


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(autouse=True)
def _home(store, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("SPEAKERID_DB", str(store))
    monkeypatch.chdir(tmp_path)
    for name in ("cori", "john"):
        shutil.copy(samples / f"test/{name}/1.flac", f"{name}.flac")
    soundfile.write("quiet.wav", np.zeros(16_000), 16_000)


def test_identify_answers_every_file_in_order(invoke, store):
    result = invoke("identify", "./john.flac", "gone.wav", "quiet.wav", "cori.flac", "--json", "--top", 2)
    answers = objects(result)
    assert result.exit_code == 1
    assert [(each["file"], each["status"], each["speaker"], "error" in each) for each in answers] == [
        ("./john.flac", "match", "john", False),
        ("gone.wav", "error", None, True),
        ("quiet.wav", "no_speech", None, False),
        ("cori.flac", "match", "cori", False),
    ]
    assert all(each.keys() >= {"probability", "speech_seconds", "candidates"} for each in answers)
    with Recognizer(store) as recognizer:
        assert answers[0]["candidates"] == [vars(each) for each in recognizer.identify("john.flac").candidates[:2]]


def test_unknown_has_candidates_and_is_no_error(invoke):
    result = invoke("identify", "john.flac", "--prior", "john=0", "--threshold", 1, "--json")
    (answer,) = objects(result)
    assert (result.exit_code, answer["status"], answer["speaker"], len(answer["candidates"])) == (0, "unknown", None, 3)


def test_the_table(invoke):
    result = invoke("identify", "john.flac", "gone.wav", "quiet.wav")
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [
        ["File", "Speaker"],
        ["john.flac", "john"],
        ["quiet.wav", "(no"],
    ]
    assert result.stderr == "Error: gone.wav: no such file; check the path\n"


@pytest.mark.parametrize(
    "line",
    [
        "identify",
        "identify john.flac --json --csv",
        "identify john.flac --top 0",
        "identify john.flac --threshold 2",
        "identify john.flac --classifier nonesuch",
        "identify john.flac --set nonesuch=1",
        "identify john.flac --resume",
        "identify john.flac --jobs 2 --scheduler nonesuch",
        "identify - -",
        "identify - --files-from -",
        "enroll ada",
        "rename cori",
        "nonesuch",
    ],
)
def test_wrong_usage_exits_with_2(invoke, line):
    result = invoke(*line.split())
    assert (result.exit_code, result.stdout, result.stderr.count("Error: ")) == (2, "", 1)


def test_verify_exits_with_its_verdict(invoke):
    assert [invoke("verify", "john", file).exit_code for file in ("john.flac", "quiet.wav", "gone")] == [0, 3, 1]
    assert invoke("verify", "john", "john.flac", "cori.flac", "--threshold", 0.9).exit_code == 3
    assert "did you mean 'john'?" in invoke("verify", "jon", "john.flac").stderr


def test_enroll_list_rename_remove(invoke, monkeypatch, tmp_path):
    monkeypatch.delenv("SPEAKERID_DB")
    assert "s of speech, add more" in invoke("enroll", " Ada ", "cori.flac").stdout
    assert (tmp_path / "speakers.db").exists()
    assert invoke("enroll", "Ada", "john.flac").exit_code == invoke("rename", "Ada", "Eve").exit_code == 0
    (speaker,), recordings = objects(invoke("list", "--json")), objects(invoke("list", "Eve", "--json"))
    seconds = pytest.approx(sum(each["speech_seconds"] for each in recordings))
    assert speaker == {"speaker": "Eve", "recordings": 2, "speech_seconds": seconds}
    assert invoke("remove", "Eve", "--recording", recordings[0]["number"], "--yes").exit_code == 0
    assert [each["file"] for each in objects(invoke("list", "Eve", "--json"))] == ["john.flac"]
    assert invoke("remove", "Eve", "--recording", 99, "--yes").exit_code == 1
    assert invoke("remove", "Eve", "--yes").exit_code == 0
    assert "nobody is enrolled" in invoke("identify", "john.flac").stderr


@pytest.mark.parametrize(("typed", "code", "left"), [("y\n", 0, 2), ("n\n", 1, 3), ("\n", 1, 3), ("", 1, 3)])
def test_remove_asks_first(invoke, typed, code, left):
    result = invoke("remove", "john", input=typed)
    assert "Erase john and 3 recordings?" in result.stderr
    assert (result.exit_code, len(objects(invoke("list", "--json")))) == (code, left)


def test_export_and_enroll_again(invoke):
    assert objects(invoke("export", "out", "--json")) == [{"folder": "out", "recordings": 9}]
    assert invoke("enroll", "--corpus", "out", "--db", "new.db").exit_code == 0
    for command in (["list"], ["identify", "john.flac"]):
        assert objects(invoke(*command, "--json", "--db", "new.db")) == objects(invoke(*command, "--json")) != []


@pytest.mark.skipif(os.name != "posix", reason="such file names need POSIX")
def test_users_text_stays_text(invoke):
    name, file = "=[red]:smile:[/]", "@a\r=1\x1b[2J\n.flac"
    invoke("rename", "john", name)
    shutil.copy("john.flac", file)
    assert name in invoke("list").stdout
    table = invoke("identify", file, f"{file}.gone", color=True)
    assert name in table.stdout
    assert [line.isprintable() for line in table.output.split("\n")] == [True] * 4
    (row,) = csv.DictReader(io.StringIO(invoke("identify", file, "--csv").stdout))
    assert (row["file"], row["speaker"]) == (r"'@a\r=1\x1b[2J\n.flac", f"'{name}")
    assert objects(invoke("identify", file, "--json"))[0]["file"] == file
