import json
import pickle
import shutil

import numpy as np
import pytest
import soxr

from speakerid import Recognizer
from speakerid.audio.decode import load
from speakerid.audio.degrade import telephone
from speakerid.background.model import load_background
from speakerid.classifiers import neural
from speakerid.classifiers.neural import Neural
from speakerid.embedding import pretrained
from speakerid.embedding.encoder import open_encoder
from speakerid.embedding.network import Network
from speakerid.features.speech import extract_speech
from tests.embedding.graphs import write_encoder


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def toy(tmp_path):
    return write_encoder(tmp_path / "toy.onnx")


@pytest.fixture
def campplus(data):
    return str(data / "models/campplus.onnx")


@pytest.fixture
def speech(samples):
    return load(samples / "test/john/1.flac")


@pytest.fixture
def lengths(monkeypatch):
    """The number of frames in each call of an encoder."""
    seen, run = [], Network.run
    monkeypatch.setattr(Network, "run", lambda self, features: seen.append(len(features)) or run(self, features))
    return seen


def make(encoder, *, narrowband=False):
    return Neural({"encoder": encoder}, load_background(), narrowband=narrowband)


def window(samples):
    return extract_speech(samples).windows()[0]


def test_constructing_and_pickling_fetch_nothing(monkeypatch):
    monkeypatch.setattr(neural, "open_encoder", pytest.fail)
    classifier = pickle.loads(pickle.dumps(Neural({}, load_background(), narrowband=False)))
    assert classifier.settings["encoder"] == neural.DEFAULT_ENCODER


def test_a_used_classifier_survives_pickling(toy, speech):
    classifier = make(toy)
    expected = classifier.embedder.embed(window(speech))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(classifier)).embedder.embed(window(speech)), expected)


def test_the_fingerprint_follows_the_file_and_not_its_path(toy, tmp_path):
    assert make(str(shutil.copy(toy, tmp_path / "copy.onnx"))).fingerprint() == make(toy).fingerprint()
    before = make(toy).fingerprint()
    assert make(write_encoder(tmp_path / "toy.onnx", offset=1)).fingerprint() != before


def test_a_store_finds_its_encoder_from_another_folder(toy, tmp_path, samples, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Recognizer(tmp_path / "s.db", classifier="neural", settings={"encoder": "toy.onnx"}) as recognizer:
        recognizer.enroll("john", samples / "enroll/john/1.flac")
        expected = recognizer.identify(samples / "test/john/1.flac")
    monkeypatch.chdir(samples)
    with Recognizer(tmp_path / "s.db") as recognizer:
        assert recognizer.identify(samples / "test/john/1.flac") == expected


def test_loudness_does_not_matter(tmp_path, speech):
    three_d = write_encoder(tmp_path / "a.onnx", ports=("x", "embedding"), metadata={"framework": "3d-speaker"})
    loud, quiet = (make(three_d).embedder.embed(window(speech * np.float32(gain))) for gain in (1, 2**-10))
    np.testing.assert_allclose(quiet, loud, atol=1e-4)


def test_long_pauses_are_left_out_and_nothing_is_padded(toy, speech, lengths):
    classifier, second = make(toy), speech[8000:24000]
    classifier.embedder.embed(window(np.concatenate([second, np.zeros(160_000, np.float32), second])))
    assert 100 < lengths[-1] <= 200 + 2 * pretrained.MARGIN_SAMPLES // 160
    classifier.embedder.embed(window(second[:8000]))
    assert lengths[-1] <= 48


def test_a_long_enrollment_costs_a_bounded_number_of_calls(toy, speech, lengths):
    classifier = make(toy)
    classifier.fingerprint()
    lengths.clear()
    classifier.summarize([window(speech)] * 400)
    assert len(lengths) == pretrained.MOST_PARTS + len(pretrained.DECOY_SPEEDS)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1, 100), (0, 1), (0, 0)])
@pytest.mark.parametrize("enrolled", [["john"], ["john", "cori"]])
def test_an_encoder_whose_cosines_are_all_high_names_no_stranger(tmp_path, samples, gain, offset, enrolled):
    encoder = write_encoder(tmp_path / "a.onnx", gain=gain, offset=offset)
    john, linda = (
        make(encoder).embedder.embed(window(load(samples / f"test/{name}/1.flac"))) for name in ("john", "linda")
    )
    assert john @ linda > 0.85 or not john.any()
    with Recognizer(classifier="neural", settings={"encoder": encoder}, jobs=1) as recognizer:
        for name in enrolled:
            recognizer.enroll(name, samples / "enroll" / name)
        assert [answer.status for answer in recognizer.identify_all(samples / "test/linda")] == ["unknown"] * 3


def test_the_telephone_band_hears_wideband_speech_as_a_call(campplus, speech):
    call = window(soxr.resample(soxr.resample(telephone(speech), 16000, 8000), 8000, 16000))
    wide, narrow = make(campplus), make(campplus, narrowband=True)
    assert (
        narrow.embedder.embed(window(speech)) @ narrow.embedder.embed(call)
        > 0.9
        > wide.embedder.embed(window(speech)) @ wide.embedder.embed(call)
    )


def test_audio_at_8_khz_loses_its_bass_as_enrolled_speech_does(campplus, speech):
    resampled = window(soxr.resample(soxr.resample(speech, 16000, 8000), 8000, 16000))
    narrow = make(campplus, narrowband=True)
    assert resampled.narrowband
    assert narrow.embedder.embed(resampled) @ narrow.embedder.embed(window(speech)) > 0.97


def test_an_existing_store_changes_to_neural_without_enrolling_again(campplus, store, samples, invoke):
    files = [samples / f"test/{name}/1.flac" for name in ("cori", "john", "linda")]
    result = invoke("identify", "--db", store, "--classifier", "neural", "--encoder", campplus, "--json", *files)
    assert [json.loads(line)["speaker"] for line in result.stdout.splitlines()] == ["cori", "john", "linda"]


def test_a_last_rectifier_makes_no_difference(campplus, samples, tmp_path):
    import onnx

    model = onnx.load(campplus)
    assert model.graph.node[-1].op_type == "Relu"
    model.graph.node[-1].op_type = "Identity"
    onnx.save(model, tmp_path / "plain.onnx")
    speech = load(samples / "test/john/1.flac")
    rectified, plain = (open_encoder(str(each)).embed(speech) for each in (campplus, tmp_path / "plain.onnx"))
    assert plain.min() < 0
    np.testing.assert_array_equal(rectified, plain)


@pytest.mark.parametrize("enrolled", [1, 2, 8])
@pytest.mark.parametrize(
    ("enroll", "probes"), [("readers/enroll", "readers/other-chapter"), ("field/calls/enroll", "field/calls/probes")]
)
def test_real_voices_are_named_and_strangers_are_not(campplus, data, enroll, probes, enrolled):
    names = sorted(path.name for path in (data / "speech" / probes).iterdir())[:16]
    files = [(name, file) for name in names for file in sorted((data / "speech" / probes / name).rglob("*.flac"))[:3]]
    said = []
    for members in np.reshape(names[:8], (-1, enrolled)).tolist():
        with Recognizer(classifier="neural", settings={"encoder": campplus}, jobs=1) as recognizer:
            for name in members:
                recognizer.enroll(name, data / "speech" / enroll / name)
            said += [(name in members, name, recognizer.identify(file).speaker) for name, file in files]
    assert np.mean([answer == name for known, name, answer in said if known]) >= 0.66
    assert np.mean([answer is not None for known, _, answer in said if not known]) <= 0.09
