import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from speakerid import embed, embed_all
from speakerid.errors import SettingError


@pytest.fixture(autouse=True)
def no_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPEAKERID_DB", raising=False)


@pytest.mark.parametrize("telephone", [False, True])
def test_a_voice_is_nearest_to_itself(samples, telephone):
    found = list(embed_all(samples / "test", telephone=telephone))
    vectors, names = (
        np.array([each.vector for each in found]),
        np.array([Path(each.file).parent.name for each in found]),
    )
    cosines, same = vectors @ vectors.T, names[:, None] == names
    np.testing.assert_allclose(cosines.diagonal(), 1, atol=1e-5)
    assert cosines[same].min() > cosines[~same].max()
    np.testing.assert_array_equal(embed(found[0].file, telephone=telephone).vector, vectors[0])


def test_json_lines_and_npz_hold_the_same_vectors(samples, invoke):
    lines = [json.loads(line) for line in invoke("embed", samples / "test").stdout.splitlines()]
    for _ in range(2):  # Its own earlier output is replaced.
        assert [invoke("embed", samples / "test", "--output", name).exit_code for name in ("v.npz", "v.json")] == [0, 0]
    assert list(map(json.loads, Path("v.json").read_text().splitlines())) == lines
    with np.load("v.npz") as saved:
        assert saved["files"].tolist() == [line["file"] for line in lines]
        np.testing.assert_allclose(saved["vectors"], [line["vector"] for line in lines], atol=1e-6)
    assert os.name == "nt" or Path("v.npz").stat().st_mode & 0o077 == 0


def test_silent_and_broken_files_get_no_vector_and_stop_nothing(samples, invoke):
    soundfile.write("silent.wav", np.zeros(16000), 16000)
    files = "silent.wav", "missing.wav", samples / "test/john/1.flac"
    printed = invoke("embed", *files)
    assert printed.exit_code == 1
    assert [json.loads(line)["status"] for line in printed.stdout.splitlines()] == ["no_speech", "error", "ok"]
    assert "missing.wav" in invoke("embed", *files, "--output", "v.npz").stderr
    with np.load("v.npz") as saved:
        assert saved["files"].tolist() == [str(files[2])]


def test_no_recording_and_no_one_elses_arrays_are_overwritten(samples, invoke):
    shutil.copy(samples / "test/john/1.flac", "john.flac")
    np.savez("mine.npz", vectors=np.ones(3))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert invoke("embed", "john.flac", "--output", "john.flac", "--force").exit_code == 2
    assert invoke("embed", "john.flac", "--output", "mine.npz").exit_code == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_classic_method_has_no_vector(samples):
    with pytest.raises(SettingError, match="has no vector"):
        embed(samples / "test/john/1.flac", classifier="gmm")


@pytest.mark.parametrize("name", ["v.npz", "v.jsonl"])
def test_a_run_without_a_vector_keeps_the_earlier_file(samples, invoke, name):
    invoke("embed", samples / "test/john", "--output", name)
    before = Path(name).read_bytes()
    assert invoke("embed", "typo.wav", "--output", name).exit_code == 1
    assert Path(name).read_bytes() == before


def test_a_misleading_extension_or_a_missing_store_is_refused(samples, invoke, tmp_path):
    clip = samples / "test/john/1.flac"
    assert ".npz" in invoke("embed", clip, "--output", "v.npy").stderr
    assert "no such store" in invoke("embed", clip, "--db", "typo.db").stderr
    assert "no such store" in invoke("compare", clip, clip, "--db", "typo.db").stderr
    assert not list(tmp_path.iterdir())
