"""Every command that reads files takes --track."""

import json
import shutil

import av
import pytest

from speakerid.audio.decode import load


def write_tracks(path, *files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format="matroska") as output:
        streams = [output.add_stream("flac", rate=16_000, layout="mono") for _ in files]
        for stream, file in zip(streams, files, strict=True):
            frame = av.AudioFrame.from_ndarray(load(file)[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = 16_000, 0
            output.mux(stream.encode(frame) + stream.encode(None))


@pytest.fixture(scope="module")
def calls(samples, tmp_path_factory):
    """A corpus in which every first track is the same recording of cori, and the second is the folder's speaker."""
    folder = tmp_path_factory.mktemp("calls")
    for file in samples.glob("test/*/*.flac"):
        write_tracks(folder / file.parent.name / f"{file.stem}.mka", samples / "enroll/cori/1.flac", file)
    return folder


@pytest.fixture
def run(invoke, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: invoke(*arguments, env={"SPEAKERID_DB": str(store)})


def fields(result):
    return json.loads(result.stdout.splitlines()[0])


@pytest.mark.parametrize(("track", "name"), [(1, "cori"), (2, "john")])
def test_each_track_has_its_own_speaker(run, calls, track, name):
    arguments = calls / "john/1.mka", "--track", track, "--json"
    assert fields(run("identify", *arguments))["speaker"] == name
    assert run("verify", "john", *arguments).exit_code == (0 if name == "john" else 3)
    assert {turn["speaker"] for turn in fields(run("timeline", *arguments))["turns"]} == {name}


def test_inspect_counts_the_tracks_and_measures_one(run, calls, samples):
    assert "2 tracks mixed" in run("inspect", calls / "john/1.mka").stdout
    second = fields(run("inspect", calls / "john/1.mka", "--track", 2, "--json"))
    alone = fields(run("inspect", samples / "test/john/1.flac", "--json"))
    assert (second["tracks"], second["seconds"]) == (1, pytest.approx(alone["seconds"], abs=0.02))
    assert second["speech_seconds"] == pytest.approx(alone["speech_seconds"], abs=0.1)


def test_enrolling_stores_the_track_alone(run, calls, tmp_path):
    (tmp_path / "labels.txt").write_text("0\t3\tada\n")
    for arguments in (["ada", calls / "john"], ["--corpus", calls], ["--labels", "labels.txt", calls / "john/1.mka"]):
        assert "no track 3" in run("enroll", *arguments, "--track", 3).stderr
    assert run("enroll", "--corpus", calls, "--track", 2, "--db", "new.db").exit_code == 0
    assert "the same audio" in run("enroll", "--corpus", calls, "--track", 1, "--db", "other.db").stderr
    assert run("enroll", "ada", "--record", 20, "--track", 1).exit_code == 2


@pytest.mark.parametrize("command", ["evaluate", "calibrate"])
def test_a_corpus_of_tracks_measures_as_its_plain_files_do(run, calls, samples, store, sample_store, command):
    tracks = fields(run(command, calls, "--track", 2, "--json"))
    shutil.copy(sample_store, store)
    plain = fields(run(command, samples / "test", "--json"))
    keys = ("accuracy", "tests") if command == "evaluate" else ("before", "recordings")
    assert [tracks[key] for key in keys] == [plain[key] for key in keys]
    assert "no track 3" in run(command, calls, "--track", 3).stderr


def test_answers_for_one_track_are_not_resumed_for_another(run, calls):
    arguments = "identify", calls / "john", "--output", "answers.csv", "--resume", "--track"
    assert run(*arguments, 2).exit_code == run(*arguments, 2).exit_code == 0
    assert "other speakers, options" in run(*arguments, 1).stderr
