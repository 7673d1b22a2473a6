import numpy as np
import pytest
import soxr

from speakerid import Recognizer
from speakerid.audio.decode import load
from speakerid.features.mfcc import BAND_HERTZ, log_mel, mel_power
from speakerid.features.speech import extract_speech
from speakerid.features.windows import speech_windows


def through(samples, rate):
    return soxr.resample(soxr.resample(samples, 16000, rate), rate, 16000)


@pytest.fixture(scope="module")
def speech(samples):
    return load(samples / "enroll/cori/1.flac")


@pytest.mark.parametrize("rate", [8000, 9600, 11025, 12000, 13000, 16000])
def test_the_bandwidth_is_found(speech, rate):
    found = extract_speech(through(speech, rate))
    assert found.bandwidth_hz == pytest.approx(rate / 2, abs=350)
    assert found.narrowband == (rate == 8000)


def test_missing_treble_is_filled_in_and_the_rest_is_untouched(speech):
    cut = through(speech, 11025)
    found = extract_speech(cut)
    whole, empty = (mel_power(each, at=found.frames) for each in (speech, cut))
    lost = found.bandwidth_hz <= BAND_HERTZ
    assert found.samples is cut
    np.testing.assert_allclose(found.power[:, ~lost], empty[:, ~lost], rtol=1e-4)
    filled_error, empty_error = (
        np.abs(log_mel(each) - log_mel(whole))[:, lost].mean() for each in (found.power, empty)
    )
    assert filled_error < 0.6 * empty_error
    np.testing.assert_allclose(extract_speech(cut / 64).power * 64**2, found.power, rtol=1e-2)


def test_each_window_has_its_own_bandwidth(speech):
    talk = np.resize(speech, 9 * 16000)
    windows = speech_windows(np.concatenate([talk, through(talk, 11025), through(talk, 8000)]))
    assert [round(windows[index].bandwidth_hz, -3) for index in (0, len(windows) // 2, -1)] == [8000, 5000, 4000]


def test_clips_without_treble_do_not_go_to_those_who_enrolled_without(data):
    readers, recognizer = data / "speech/readers", Recognizer()
    for turn, folder in enumerate(sorted((readers / "enroll").iterdir())):
        clips = [through(load(path), 16000 if turn % 4 else 11025) for path in sorted(folder.rglob("*.flac"))]
        recognizer.enroll(folder.name, clips, sample_rate=16000)
    paths = sorted((readers / "same-chapter").rglob("*.flac"))[::2]
    answers = recognizer.identify_all([through(load(path), 11025) for path in paths], sample_rate=16000)
    assert (
        np.mean([said.candidates[0].speaker != path.parts[-3] for said, path in zip(answers, paths, strict=True)])
        < 0.04
    )
