import json
import shutil
from pathlib import Path

import pytest

from speakerid import Recognizer
from speakerid.results import Enrollment


@pytest.fixture(autouse=True)
def folder(samples, tmp_path, monkeypatch):
    """A current folder with the sample speakers in voices/, and talk.flac."""
    shutil.copytree(samples / "enroll", tmp_path / "voices")
    shutil.copy(samples / "conversation.flac", tmp_path / "talk.flac")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPEAKERID_DB", raising=False)


def enrolled():
    with Recognizer("speakers.db") as recognizer:
        return {each.speaker: each.recordings for each in recognizer.speakers()}


def test_a_blank_split_enrolls_and_people_only_in_the_test_split_are_named(invoke):
    rows = ["cori/1.flac,cori,train", "cori/2.flac,cori,test", "john/1.flac,john,", "linda/1.flac,linda,test"]
    Path("voices/list.csv").write_text("\n".join(["path,speaker,split", *rows]))
    assert "only in the test or dev split: 'linda'." in invoke("enroll", "--corpus", "voices/list.csv").stderr
    assert enrolled() == {"cori": 1, "john": 1}


def test_a_loose_recording_and_an_empty_folder_are_named(invoke):
    shutil.move("voices/linda/1.flac", "voices/linda.flac")
    Path("voices/ada").mkdir()
    notes = invoke("enroll", "--corpus", "voices").stderr
    assert "1 recording with no speaker: 'voices/linda.flac'" in notes
    assert "1 folder with no audio: 'ada'" in notes
    assert "not audio" not in notes


@pytest.mark.parametrize("command", ["evaluate", "calibrate", "train-background"])
def test_every_command_that_takes_a_corpus_names_a_loose_recording(invoke, store, command):
    shutil.move("voices/linda/1.flac", "voices/linda.flac")
    notes = invoke(command, "voices", env={"SPEAKERID_DB": str(store)}).stderr
    assert "1 recording with no speaker: 'voices/linda.flac'" in notes
    assert "not audio" not in notes


def test_a_folder_added_to_an_export_is_not_passed_over(invoke, sample_store):
    invoke("export", "out", "--db", sample_store)
    shutil.copytree("voices/linda", "out/ada")
    result = invoke("enroll", "--corpus", "out")
    assert result.exit_code == 1
    assert "out/ada/1.flac: no row of out/speakers.csv gives its speaker" in result.stderr
    assert invoke("enroll", "--corpus", "out/speakers.csv").exit_code == 0


@pytest.mark.parametrize("kind", ["table", "json", "rttm", "audacity", "vtt"])
def test_every_format_of_a_timeline_goes_back_in(invoke, sample_store, kind):
    Path("labels").write_bytes(invoke("timeline", "talk.flac", "--db", sample_store, "--format", kind).stdout_bytes)
    assert invoke("enroll", "--labels", "labels", "talk.flac").exit_code == 0
    assert enrolled() == {"cori": 2, "john": 2, "linda": 2}


def test_people_with_only_a_fragment_or_an_overlap_are_named_and_the_rest_enroll(invoke):
    Path("labels").write_text("0.4\t3.7\tlinda\n4.2\t9.7\tjohn\n5\t6\tbob\n11\t11.05\tcori\n")
    result = invoke("enroll", "--labels", "labels", "talk.flac")
    assert (result.exit_code, enrolled()) == (0, {"linda": 1, "john": 2})
    assert "not enrolled" in next(line for line in result.stdout.splitlines() if line.startswith("cori"))
    assert "overlap someone else's: 'bob'" in result.stderr


@pytest.mark.parametrize(
    ("where", "arguments"),
    [
        (".", "voices/cori/1.flac voices/cori/2.flac"),
        (".", "voices/cori voices/john"),
        (".", "talk.flac voices/cori"),
        (".", "mistyped.flac talk.flac"),
        ("voices", "cori john linda"),
    ],
)
def test_a_forgotten_name_is_refused(invoke, monkeypatch, where, arguments):
    monkeypatch.chdir(where)
    result = invoke("enroll", *arguments.split())
    assert (result.exit_code, Path("speakers.db").exists()) == (2, False)
    assert "is a path, not a name" in result.stderr


@pytest.mark.parametrize("name", ["cori", "AC/DC", "cori@example.com.au"])
def test_a_name_may_look_like_a_path(invoke, monkeypatch, name):
    monkeypatch.chdir("voices")
    invoke("enroll", name, "cori")
    assert enrolled() == {name: 3}


def test_a_new_store_is_announced_once(invoke):
    first, second = (invoke("enroll", name, f"voices/{name}", "--db", "typo.db", "--json") for name in ("cori", "john"))
    assert json.loads(first.stdout)["added"] == 3
    assert "Started a new store, typo.db." in first.stderr
    assert first.stderr.count("speakerid use neural") == 1
    assert second.stderr == ""


def test_whoever_picks_a_classifier_is_not_offered_another(invoke):
    assert invoke("enroll", "cori", "voices/cori", "--classifier", "vq").stderr == "Started a new store, speakers.db.\n"


def test_too_little_speech_is_not_rounded_up_to_enough(invoke, monkeypatch):
    monkeypatch.setattr(Recognizer, "enroll", lambda *_, **__: Enrollment("ada", 1, 0, 14.98, enough=False))
    assert "14.9 s of speech, add more: 15 s is enough" in invoke("enroll", "ada", "talk.flac").stdout
