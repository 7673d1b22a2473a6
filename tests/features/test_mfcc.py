import librosa
import numpy as np
import pytest
import soxr

from speakerid.audio.decode import load
from speakerid.audio.degrade import telephone
from speakerid.features.mfcc import FLOOR, feature_names, mel_power, mfcc
from speakerid.features.speech import WINDOW_FRAMES, extract_speech


@pytest.fixture(scope="module")
def speech(samples):
    return load(sorted((samples / "enroll/linda").iterdir())[0])


def librosa_mel(speech):
    options = {"n_fft": 512, "hop_length": 320, "center": False, "fmin": 40, "fmax": 7700, "htk": True, "norm": None}
    return librosa.feature.melspectrogram(y=speech.astype(np.float64), sr=16000, n_mels=64, **options)


def test_mel_power_agrees_with_librosa(speech):
    expected = librosa_mel(speech).T
    np.testing.assert_allclose(mel_power(speech), expected, rtol=1e-3, atol=1e-7 * expected.mean())


def test_cepstra_and_deltas_agree_with_librosa(speech):
    mel = librosa_mel(speech)
    cepstra = librosa.feature.mfcc(S=np.log(mel / mel.mean() + FLOOR), n_mfcc=40)
    expected = np.vstack([cepstra, librosa.feature.delta(cepstra, width=3, mode="nearest")]).T
    np.testing.assert_allclose(mfcc(speech), expected, atol=2e-3)
    assert len(feature_names()) == expected.shape[1]


def test_loudness_and_offset_drop_out(speech):
    np.testing.assert_allclose(mfcc(speech / 100), mfcc(speech), atol=2e-3)
    np.testing.assert_allclose(mfcc(speech + np.float32(0.1)), mfcc(speech), atol=2e-2)


def test_too_few_samples_give_no_rows():
    assert mfcc(np.zeros(100, np.float32)).shape == (0, 80)


def test_the_telephone_band_is_told_from_the_sound(speech):
    assert not extract_speech(speech).narrowband
    assert extract_speech(telephone(speech)).narrowband
    assert extract_speech(soxr.resample(soxr.resample(speech, 16000, 8000), 8000, 16000)).narrowband


def test_windows_cover_the_speech_evenly(speech):
    whole = extract_speech(np.tile(speech, 3))
    lengths = [len(window.frames) for window in whole.windows()]
    assert WINDOW_FRAMES / 2 <= max(lengths) - 1 <= min(lengths) <= WINDOW_FRAMES
    assert (np.concatenate([window.frames for window in whole.windows()]) == whole.frames).all()
