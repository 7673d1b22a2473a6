import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from speakerid.audio.decode import load
from speakerid.embedding import encoder as module
from speakerid.embedding import hub, network
from speakerid.embedding.encoder import open_encoder
from speakerid.errors import ModelError
from tests.embedding.graphs import kaldi_filterbank, write_encoder

THREE_D = {"ports": ("x", "embedding"), "metadata": {"framework": "3d-speaker"}}


@pytest.fixture(scope="module")
def speech(samples):
    return load(samples / "enroll/john/1.flac")


@pytest.mark.parametrize(
    ("family", "window", "scale"),
    [({}, "hamming", 32768), (THREE_D, "povey", 1), ({"ports": ("feature", "embedding")}, "povey", 1)],
)
def test_each_family_gets_its_own_front_end(tmp_path, speech, family, window, scale):
    expected = kaldi_filterbank(speech, window=window, scale=scale).var(axis=0)
    embedding = open_encoder(write_encoder(tmp_path / "a.onnx", **family)).embed(speech)
    np.testing.assert_allclose(embedding, expected / np.linalg.norm(expected), atol=1e-4)


@pytest.mark.parametrize(
    "oddity",
    [
        {"ports": ("audio_signal", "embs")},
        {"ports": ("x", "embedding")},
        {"shape": ("B", "T", 64)},
        {"shape": (1, 200, 80)},
        {"metadata": {"sample_rate": "8000"}},
    ],
)
def test_another_kind_of_model_is_refused_with_what_was_expected(tmp_path, oddity):
    with pytest.raises(ModelError, match=r"a.onnx: takes .*expected .*WeSpeaker.*3D-Speaker"):
        open_encoder(write_encoder(tmp_path / "a.onnx", **oddity))


@pytest.mark.parametrize("content", [b"", b"<html>Sign in</html>", b"version https://git-lfs.github.com/spec/v1\n"])
def test_a_file_that_is_no_model_is_refused_in_one_line(tmp_path, content, capfd):
    (tmp_path / "a.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"\A[^\n]*a.onnx: is not an ONNX model[^\n]*\Z"):
        open_encoder(str(tmp_path / "a.onnx"))
    assert capfd.readouterr() == ("", "")


def test_the_runtimes_own_format_is_refused_and_onnx_is_read_under_any_name(tmp_path, speech):
    runtime, location = network._runtime(), write_encoder(tmp_path / "a.onnx")
    options = runtime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "a.ort")
    runtime.InferenceSession(location, options)
    with pytest.raises(ModelError, match=r"a.ort: is not an ONNX model.*\.onnx file"):
        open_encoder(str(tmp_path / "a.ort"))
    expected = open_encoder(location).embed(speech)
    np.testing.assert_array_equal(open_encoder(str(shutil.copy(location, tmp_path / "b.ort"))).embed(speech), expected)


def test_a_model_damaged_at_any_byte_works_or_is_refused(tmp_path):
    whole = Path(write_encoder(tmp_path / "a.onnx", **THREE_D)).read_bytes()
    refused = 0
    for at in range(0, len(whole), 3):
        (path := tmp_path / f"{at}.onnx").write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
        try:
            open_encoder(str(path))
        except ModelError as error:
            assert str(error).isprintable()
            refused += 1
    assert refused


def test_weights_that_the_digest_would_miss_are_refused(tmp_path):
    location = write_encoder(tmp_path / "a.onnx")
    onnx.save(onnx.load(location), location, save_as_external_data=True, size_threshold=0)
    with pytest.raises(ModelError, match="weights in another file"):
        open_encoder(location)


def test_a_model_that_gives_a_number_for_each_frame_is_refused(tmp_path):
    model = onnx.load(location := write_encoder(tmp_path / "a.onnx"))
    model.graph.node[1].attribute[0].ints[0] = 2
    onnx.save(model, location)
    with pytest.raises(ModelError, match="embeddings of one size"):
        open_encoder(location)


def test_a_model_that_gives_nan_is_refused(tmp_path):
    with pytest.raises(ModelError, match="finite"):
        open_encoder(write_encoder(tmp_path / "a.onnx", gain=np.nan))


def test_a_huge_file_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "LARGEST_BYTES", 10)
    with pytest.raises(ModelError, match="is over"):
        open_encoder(write_encoder(tmp_path / "a.onnx"))


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(module, "find_spec", lambda name: name != "onnxruntime")
    with pytest.raises(ModelError, match=r'needs onnxruntime;.*pip install "\.\[neural\]"'):
        open_encoder("/nowhere.onnx")


def test_the_digest_follows_the_content_and_not_the_path(tmp_path):
    first = open_encoder(write_encoder(tmp_path / "a.onnx"))
    assert open_encoder(str(shutil.copy(first.location, tmp_path / "b.onnx"))).digest == first.digest
    assert open_encoder(write_encoder(tmp_path / "a.onnx", offset=1)).digest != first.digest


def test_another_process_loads_the_same_model_or_says_so(tmp_path, speech):
    encoder = open_encoder(write_encoder(tmp_path / "a.onnx"))
    expected, travelled = encoder.embed(speech), pickle.loads(pickle.dumps(encoder))
    module._load.cache_clear()
    np.testing.assert_array_equal(travelled.embed(speech), expected)
    module._load.cache_clear()
    write_encoder(tmp_path / "a.onnx", offset=1)
    with pytest.raises(ModelError, match="not the model that this run began with"):
        travelled.embed(speech)


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path, speech, cache):
    location = write_encoder(tmp_path / "a.onnx")
    expected = open_encoder(location).embed(speech)
    (kept,) = cache.iterdir()
    for spoil in (lambda: kept.write_bytes(b"damaged"), lambda: (shutil.rmtree(cache), cache.touch())):
        spoil()
        module._load.cache_clear()
        np.testing.assert_array_equal(open_encoder(location).embed(speech), expected)


def test_a_gpu_is_asked_for_first_and_the_cpu_stands_in(tmp_path, speech, monkeypatch):
    runtime, asked = network._runtime(), []
    start = runtime.InferenceSession

    def without_a_card(graph, options, *, providers, **rest):
        asked.append(providers)
        if len(providers) > 1:
            raise RuntimeError("no CUDA-capable device is detected")
        return start(graph, options, providers=providers, **rest)

    monkeypatch.setattr(runtime, "get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"])
    monkeypatch.setattr(runtime, "InferenceSession", without_a_card)
    assert open_encoder(write_encoder(tmp_path / "a.onnx")).embed(speech).shape == (80,)
    assert asked[0][0][0] == "CUDAExecutionProvider"


def test_the_runtime_is_told_to_send_no_telemetry(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    open_encoder(write_encoder(tmp_path / "a.onnx"))
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
