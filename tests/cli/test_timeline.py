import json
import os

import numpy as np
import pytest
import soundfile

from speakerid import Recognizer
from speakerid.classifiers import BUILT_IN

ORDER = ["linda", "john", "cori", "john", "linda", "cori"]


@pytest.fixture
def talk(samples):
    return samples / "conversation.flac"


def speakers(output):
    return [turn["speaker"] for turn in json.loads(output)["turns"]]


def test_prints_turns_then_talk_time(invoke, sample_store, talk, tmp_path):
    result = invoke("timeline", talk, "--db", sample_store, "--plot", tmp_path / "talk.png")
    turns, totals = (table.splitlines()[1:] for table in result.stdout.split("\n\n"))
    assert [line.split()[2] for line in turns] == ORDER
    assert [line.split()[0] for line in totals] == ["john", "cori", "linda"]
    assert (tmp_path / "talk.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("classifier", [name for name in BUILT_IN if name != "neural"])
def test_works_with_every_classifier(invoke, store, talk, classifier):
    result = invoke("timeline", talk, "--db", store, "--classifier", classifier, "--closed-set", "--json")
    assert speakers(result.stdout) == ORDER


def test_works_with_an_encoder(invoke, store, talk, data):
    neural = "--classifier", "neural", "--encoder", data / "models" / "campplus.onnx"
    assert speakers(invoke("timeline", talk, "--db", store, *neural, "--json").stdout) == ORDER


def test_reads_a_pipe_and_writes_utf8_in_any_locale(spawn, store, talk):
    with Recognizer(store) as recognizer:
        recognizer.rename("linda", "李")
    with talk.open("rb") as file:
        environment = os.environ | {"PYTHONIOENCODING": "ascii"}
        output, _ = spawn("timeline", "-", "--db", store, "--format", "vtt", stdin=file, env=environment).communicate()
    assert output.startswith("WEBVTT\n\n00:00:00.")
    assert output.count("<v 李>李</v>") == 2


def test_the_default_expects_fewer_strangers_than_identify(invoke):
    for command in ("timeline", "listen"):
        assert "strangers to expect. [default: 0.2]" in " ".join(invoke(command, "--help").stdout.split())


def test_no_speech(invoke, sample_store, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(32_000), 16_000)
    result = invoke("timeline", tmp_path / "quiet.wav", "--db", sample_store, "--plot", tmp_path / "quiet.svg")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "no speech" in result.stderr
    assert "no speech" in (tmp_path / "quiet.svg").read_text()


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [((), 1, "no such file"), (("--plot", "x.doc"), 2, ".png"), (("--json", "--format", "vtt"), 2, "not both")],
)
def test_refusals(invoke, sample_store, options, code, message):
    result = invoke("timeline", "missing.wav", "--db", sample_store, *options)
    assert result.exit_code == code
    assert message in result.stderr


def test_identify_points_to_timeline(invoke, sample_store, talk):
    assert "speakerid timeline" in invoke("identify", talk, "--db", sample_store).stderr
    answer = json.loads(invoke("identify", talk, "--db", sample_store, "--json").stdout)
    assert (answer["speaker"], answer["several_speakers"]) == (None, True)


def test_labelling_the_start_names_the_rest(invoke, talk, tmp_path):
    (tmp_path / "start.txt").write_text("0.4\t3.7\tlinda\n4.2\t9.7\tjohn\n10.2\t15.2\tcori\n16\t16\tcough\n")
    result = invoke("enroll", "--labels", tmp_path / "start.txt", talk, "--db", tmp_path / "new.db")
    assert "Left out 1 label" in result.stderr
    assert speakers(invoke("timeline", talk, "--db", tmp_path / "new.db", "--json").stdout) == ORDER


@pytest.mark.parametrize("kind", ["rttm", "audacity"])
def test_our_own_labels_add_to_the_same_people(invoke, store, talk, tmp_path, kind):
    invoke("rename", "john", "John Doe", "--db", store)
    (tmp_path / "labels").write_bytes(invoke("timeline", talk, "--db", store, "--format", kind).stdout_bytes)
    assert invoke("enroll", "--labels", tmp_path / "labels", talk, "--db", store).exit_code == 0
    with Recognizer(store) as recognizer:
        assert {each.speaker: each.recordings for each in recognizer.speakers()} == {
            "cori": 5,
            "John Doe": 5,
            "linda": 5,
        }


def test_missing_audio_is_one_line_and_makes_no_store(invoke, samples, tmp_path):
    result = invoke("enroll", "--labels", samples / "conversation.rttm", "missing.wav", "--db", tmp_path / "new.db")
    assert (result.exit_code, result.stderr) == (1, "Error: missing.wav: no such file; check the path\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        ("--labels", "a.txt"),
        ("--labels", "a.txt", "Ada", "a.wav"),
        ("--labels", "a.txt", "--corpus", "voices"),
        ("--record", "5"),
        ("Ada", "a.wav", "--record", "5"),
        ("Ada", "a.wav", "--device", "1"),
        ("Ada", "--record", "nan"),
        ("Ada", "--record", "9999"),
    ],
)
def test_enroll_usage(invoke, tmp_path, arguments):
    assert invoke("enroll", *arguments, "--db", tmp_path / "new.db").exit_code == 2
