"""What counts as speech."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from speakerid.audio.decode import load, read_blocks
from speakerid.audio.degrade import add_noise, reverberate, synthetic_room
from speakerid.audio.files import AudioFiles
from speakerid.audio.silence import find_speech
from speakerid.features.speech import detect_speech
from speakerid.features.windows import speech_windows, stream_windows

RATE, HOP = 16000, 320


def at(samples, dbfs):
    return (samples / samples.std() * 10 ** (dbfs / 20)).astype(np.float32)


def tone(seconds, *hertz):
    return np.sin(2 * np.pi * np.outer(np.arange(round(seconds * RATE)) / RATE, hertz)).sum(axis=1)


def hiss(seconds):
    return np.random.default_rng(0).standard_normal(round(seconds * RATE))


def kept_frames(samples):
    return np.array([frame for window in speech_windows(samples) for frame in window.frames], int)


def seconds(windows):
    return sum(window.seconds for window in windows)


SOUNDS = {
    "beep": tone(0.6, 880),
    "keypad": np.tile(np.append(tone(0.12, 697, 1209), np.zeros(1280)), 10),
    "ringing": np.tile(np.append(tone(0.4, 400, 450), np.zeros(3200)), 3),
    "bang": hiss(0.6) * np.exp(-np.arange(9600) / 1000),
    "gusts": hiss(4) * (1.1 + tone(4, 0.7)),
}


@pytest.fixture(scope="module")
def speech(samples):
    return at(load(samples / "test/john/1.flac")[: 3 * RATE], -26)


@pytest.fixture(scope="module")
def other(samples):
    return load(samples / "enroll/linda/1.flac")


@pytest.mark.parametrize("name", SOUNDS)
def test_a_loud_sound_is_not_speech_and_does_not_hide_quiet_speech(name, speech):
    sound = at(SOUNDS[name], -12)
    assert not speech_windows(np.pad(sound, RATE))
    frames, alone = kept_frames(np.append(sound, at(speech, -52))) - len(sound) // HOP, kept_frames(speech)
    assert np.isin(alone, frames).mean() > 0.9
    assert (frames < 0).sum() <= 6


def test_a_click_in_quiet_speech_is_left_out(speech):
    samples = at(speech, -50)
    samples[20000:20100] += at(hiss(0.1), -12)[:100]
    frames = kept_frames(samples)
    assert 20000 // HOP not in frames and len(frames) > 0.9 * len(kept_frames(speech))


def test_loudness_and_a_long_lead_in_change_nothing(speech):
    alone = kept_frames(speech)
    assert np.array_equal(kept_frames(speech / 512), alone)
    late = kept_frames(np.pad(speech, (25 * RATE, 0)) + at(hiss(28), -75)) - 25 * RATE // HOP
    assert len(np.setxor1d(late, alone)) <= 0.06 * len(alone)


@pytest.mark.parametrize("lead_seconds", [4, 70])
def test_a_far_talker_does_not_outweigh_the_near_one(speech, other, lead_seconds):
    near = np.pad(speech, (lead_seconds * RATE, 4 * RATE))
    far = at(reverberate(np.resize(other, len(near)), synthetic_room(np.random.default_rng(0))), -45)
    assert seconds(stream_windows([far])) > 0.5 * len(far) / RATE
    assert seconds(stream_windows([near + far])) == pytest.approx(seconds(speech_windows(speech)), abs=0.6)


def test_the_quieter_party_is_still_detected_as_speech(speech, other):
    quiet = at(other[: 3 * RATE], -44)
    found = detect_speech(np.append(speech, quiet))[0].is_speech[len(speech) // HOP :]
    assert found.sum() > 0.8 * len(kept_frames(quiet))


def test_a_shout_does_not_silence_the_rest(speech, other):
    talk = np.tile(speech, 3)
    assert len(kept_frames(np.append(talk, at(other[RATE : RATE + 6400], -8)))) > 0.85 * len(kept_frames(talk))


def test_every_piece_of_a_long_recording_comes_out_in_order(speech):
    blocks = [np.pad(speech * (1 + turn / 50), (0, 27 * RATE)) for turn in range(20)]
    peaks = [window.samples.max() for window in stream_windows(blocks)]
    assert peaks == [block.max() for block in blocks]


@given(arrays(np.float32, st.integers(0, 12000), elements=st.floats(-16, 16, width=32)))
def test_any_samples_give_finite_windows(samples):
    assert all(np.isfinite(window.power).all() for window in speech_windows(samples))


def test_single_words_are_speech(data):
    assert np.mean([not speech_windows(load(path)) for path in AudioFiles(data / "speech/digits")]) <= 0.01


@pytest.mark.parametrize(
    ("folder", "most"), [("formats/no-speech", 0), ("formats/public", 1), ("noise/test", 2), ("music/test", 1)]
)
def test_noise_and_music_are_not_speech(data, folder, most):
    assert sum(bool(list(stream_windows(read_blocks(path)))) for path in AudioFiles(data / folder)) <= most


@pytest.mark.parametrize("folder", ["noise/test", "music/test"])
def test_speech_over_noise_or_music_is_kept(data, folder):
    sounds, random = [load(path) for path in AudioFiles(data / folder)], np.random.default_rng(0)
    shares = []
    for turn, path in enumerate(list(AudioFiles(data / "speech/readers/same-chapter"))[::5]):
        clean = load(path)
        energy_db = find_speech(clean).energy_db
        noisy = add_noise(clean, sounds[turn % len(sounds)], random, snr_db=5)
        shares.append(np.isin((energy_db > np.quantile(energy_db, 0.6)).nonzero(), kept_frames(noisy)).mean())
    assert np.mean(shares) > 0.95
    assert np.mean(np.array(shares) < 0.5) < 0.03


def test_every_real_call_holds_speech(data):
    assert all(speech_windows(load(path)) for path in AudioFiles(data / "speech/field/calls/probes"))
