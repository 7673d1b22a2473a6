import json

import numpy as np
import pytest
import soundfile
import soxr

from speakerid.audio.decode import load


@pytest.fixture
def speech(samples):
    return load(samples / "enroll/cori/1.flac")


@pytest.fixture
def inspect(invoke, tmp_path):
    def run(audio, *options, rate=16000):
        soundfile.write(tmp_path / "$a^$ 録音.wav", audio, rate)
        return json.loads(invoke("inspect", tmp_path / "$a^$ 録音.wav", "--json", *options).stdout)

    return run


def test_it_tells_the_speech_that_identify_hears(invoke, samples, sample_store):
    file = samples / "test/cori/1.flac"
    heard = json.loads(invoke("identify", file, "--db", sample_store, "--json").stdout)["speech_seconds"]
    shown = invoke("inspect", file).stdout
    assert f"Speech     {heard:.1f} s" in shown and f"Length     {soundfile.info(file).duration:.1f} s" in shown


def test_bandwidth_is_that_of_the_sound_and_not_of_the_file(inspect, speech):
    wide, call = inspect(speech), inspect(soxr.resample(soxr.resample(speech, 16000, 8000), 8000, 48000), rate=48000)
    assert wide["bandwidth_hz"] > 7000 and not wide["telephone"]
    assert (call["sample_rate"], call["telephone"], call["bandwidth_hz"]) == (48000, True, pytest.approx(3900, abs=200))


@pytest.mark.parametrize("snr_db", [10, 25])
def test_snr_is_near_that_of_added_noise(inspect, speech, snr_db):
    noise = np.random.default_rng(0).normal(0, speech.std() / 10 ** (snr_db / 20), len(speech))
    assert inspect((speech + noise) / 2)["snr_db"] == pytest.approx(snr_db + 2, abs=3)  # Pauses dilute `speech.std()`.


def test_clipping_is_counted_and_remarked_on(inspect, speech):
    found = inspect((4 * speech).clip(-1, 1))
    assert found["clipped_share"] == pytest.approx(np.mean(np.abs(4 * speech) >= 0.999), abs=1e-4)
    assert any("clipped" in remark for remark in found["remarks"])


def test_the_picture_skips_to_the_speech(inspect, speech, tmp_path):
    inspect(np.append(np.zeros(61 * 16000), speech), "--plot", tmp_path / "late.svg")
    picture = (tmp_path / "late.svg").read_text(encoding="utf-8")
    assert all(text in picture for text in ("$a^$ 録音.wav", "Kept as speech", "Speech above", "MFCCs", ">60<"))


def test_silence_is_explained_and_drawn(inspect, tmp_path):
    found = inspect(np.zeros(16000), "--plot", tmp_path / "silence.png")
    assert (found["speech_seconds"], found["snr_db"], found["bandwidth_hz"]) == (0, None, 0)
    assert (tmp_path / "silence.png").read_bytes().startswith(b"\x89PNG")


def test_a_picture_never_overwrites_the_recording(invoke, samples):
    done = invoke("inspect", samples / "test/cori/1.flac", "--plot", "memo.flac")
    assert done.exit_code == 2 and ".png" in done.stderr
