import json

import pytest

from speakerid import Recognizer
from speakerid.classifiers.vq import VectorQuantiser


def test_it_switches_and_builds_every_model(invoke, store, samples):
    clip = samples / "test/john/1.flac"
    before = invoke("identify", clip, "--db", store, "--json").stdout
    assert "now uses vq, for 3 speakers" in invoke("use", "vq", "--set", "clusters=8", "--db", store).stdout
    switched = store.read_bytes()
    shown = json.loads(invoke("use", "--db", store, "--json").stdout)
    assert (shown["classifier"], shown["settings"]["clusters"], shown["background"]) == ("vq", 8, "bundled")
    assert invoke("identify", clip, "--db", store, "--json").stdout != before
    with Recognizer(store) as recognizer:
        recognizer.gallery().model(narrowband=True)
    assert store.read_bytes() == switched
    invoke("use", "gmm-ubm", "--db", store)
    assert invoke("identify", clip, "--db", store, "--json").stdout == before


def test_it_can_come_before_the_first_enrollment(invoke, samples, tmp_path):
    path = tmp_path / "new.db"
    assert "nobody is enrolled" in invoke("use", "--db", path).stdout
    assert invoke("use", "nonesuch", "--db", path).exit_code == 2
    assert invoke("use", "neural", "--encoder", tmp_path / "missing.onnx", "--db", path).exit_code == 1
    assert not path.exists()
    assert invoke("use", "gaussian", "--db", path).exit_code == 0
    assert invoke("enroll", "john", samples / "enroll/john", "--db", path).exit_code == 0
    assert "uses gaussian, for 1 speaker." in invoke("use", "--db", path).stdout


@pytest.mark.parametrize("command", ["use", "enroll"])
def test_an_interrupted_switch_changes_nothing(invoke, store, samples, monkeypatch, command):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(VectorQuantiser, "combine", interrupt)
    before, new = store.read_bytes(), ["ada", samples / "test/cori/1.flac"] if command == "enroll" else []
    assert invoke(command, *new, "--classifier", "vq", "--db", store).exit_code == 130
    assert store.read_bytes() == before


def test_it_replaces_what_the_recognizer_was_opened_with(store):
    tasks = set()
    with Recognizer(store, classifier="vq", settings={"clusters": 8}, progress=lambda task, *_: tasks.add(task)) as one:
        assert one.gallery().configuration.name == "vq"
        one.use("gaussian")
        assert one.gallery().configuration.name == "gaussian"
    assert "Building models" in tasks
