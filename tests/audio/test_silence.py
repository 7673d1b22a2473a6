import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import signal

from speakerid.audio.decode import load
from speakerid.audio.silence import find_speech, remove_silence, short_time_energy_db, zero_crossing_rate

RATE = 16000


def hiss(seconds, level, seed=0):
    return (level * np.random.default_rng(seed).standard_normal(int(seconds * RATE))).astype(np.float32)


def tone(seconds, level, hertz=150):
    return (level * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)).astype(np.float32)


def letter_s(seconds, level):
    high = signal.sosfilt(signal.butter(4, 4000, "high", fs=RATE, output="sos"), hiss(seconds, 1, seed=1))
    return (level * high / high.std()).astype(np.float32)


def in_hiss(*parts):
    joined = np.concatenate(parts)
    return joined + hiss(len(joined) / RATE, 1e-3)


def kept(samples, start, end):
    return find_speech(samples).is_speech[round(start * 50) : round(end * 50)]


def test_a_quiet_s_at_either_edge_of_a_word_stays_and_the_hiss_around_it_goes():
    word = in_hiss(tone(1, 0), letter_s(0.16, 2.5e-3), tone(0.5, 0.3), letter_s(0.16, 2.5e-3), tone(1, 0))
    activity = find_speech(word)
    assert (activity.energy_db[51:57] < activity.threshold_db).all()
    assert kept(word, 1.0, 1.8).all()
    assert not kept(word, 0, 0.94).any()
    assert not kept(word, 1.88, 3).any()


def test_an_equally_quiet_hum_beside_a_word_goes():
    word = in_hiss(tone(1, 0), tone(0.16, 3.5e-3), tone(0.5, 0.3), tone(1, 0))
    assert not kept(word, 0, 1.1).any()


def test_an_s_far_from_any_word_goes():
    assert not kept(in_hiss(tone(0.5, 0), letter_s(0.16, 2.5e-3), tone(1, 0), tone(0.5, 0.3)), 0, 1.5).any()


@pytest.mark.parametrize("steady", [hiss(3, 1e-4), hiss(3, 0.3), tone(3, 0.5, 50), tone(3, 0), hiss(0.01, 0.1)])
def test_steady_sounds_hold_no_speech(steady):
    assert len(remove_silence(steady)) == 0
    assert len(remove_silence(np.pad(steady, 2 * RATE))) < 0.1 * RATE


def test_one_word_in_half_a_minute_of_hiss_is_found():
    samples = in_hiss(tone(20, 0), tone(0.5, 0.1), tone(9, 0))
    assert len(remove_silence(samples)) / RATE == pytest.approx(0.5, abs=0.08)


def test_loudness_offset_and_padding_do_not_move_the_decision(samples):
    speech = load(next((samples / "test/john").iterdir()))
    plain = find_speech(speech).is_speech
    assert 0.5 < plain.mean() < 1
    assert (find_speech(speech / 256).is_speech == plain).all()
    assert (find_speech(speech + np.float32(0.2)).is_speech == plain).all()
    assert (find_speech(np.pad(speech, 320 * 200)).is_speech[200 : 200 + len(plain)] != plain).sum() <= 3


def test_energy_and_crossing_rate_of_a_tone():
    frames = tone(1, 0.5, 1010).reshape(-1, 1600)
    assert short_time_energy_db(frames) == pytest.approx(10 * np.log10(0.5**2 / 2), abs=0.01)
    assert zero_crossing_rate(frames) == pytest.approx(2 * 1010 / RATE, abs=0.002)


@given(arrays(np.float32, st.integers(0, 3000), elements=st.floats(-16, 16, width=32)))
def test_any_samples_give_finite_measures_and_a_subset(samples):
    activity = find_speech(samples)
    assert np.isfinite(activity.energy_db).all()
    assert ((activity.crossing_rate >= 0) & (activity.crossing_rate <= 1)).all()
    assert np.isin(remove_silence(samples), samples).all()
