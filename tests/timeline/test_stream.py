import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from speakerid import Clip, Policy, Recognizer
from speakerid.audio.decode import load
from speakerid.errors import AudioError, SettingError, StoreError
from speakerid.timeline import TurnStream, find_turns

RATE = 16_000


def turns_of(recognizer, samples, **options):
    return find_turns(recognizer, samples, sample_rate=RATE, **options)


def streamed(recognizer, chunks, rate=RATE):
    stream = TurnStream(recognizer, sample_rate=rate)
    return [turn for chunk in chunks for turn in stream.push(chunk)] + stream.finish()


def names(turns):
    return [turn.speaker for turn in turns]


def said(talk, turn):
    return talk[int(turn[0] * RATE) : int(turn[1] * RATE)]


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def test_finds_each_turn(recognizer, talk, truth):
    turns = turns_of(recognizer, talk)
    assert names(turns) == [name for _, _, name in truth]
    times = [(turn.start_seconds, turn.end_seconds) for turn in turns]
    np.testing.assert_allclose(times, [turn[:2] for turn in truth], atol=0.35)
    assert all(first.end_seconds <= second.start_seconds for first, second in pairwise(turns))
    assert all(0.5 <= turn.probability <= 1 for turn in turns)


def test_places_changes_that_have_no_pause(recognizer, talk, truth):
    parts = [said(talk, turn)[4000:-6000] for turn in truth]
    turns = turns_of(recognizer, np.concatenate(parts))
    assert names(turns) == [name for _, _, name in truth]
    changes = np.cumsum([len(part) / RATE for part in parts])[:-1]
    assert np.median(np.abs([turn.end_seconds for turn in turns[:-1]] - changes)) < 0.1


@pytest.mark.parametrize("rate", [16_000, 44_100])
@settings(max_examples=8)
@given(cuts=st.lists(st.integers(0, 200_000), max_size=30))
def test_chunk_sizes_change_nothing(recognizer, talk, rate, cuts):
    samples = soxr.resample(talk[: 12 * RATE], RATE, rate)
    whole = find_turns(recognizer, samples, sample_rate=rate)
    assert len(whole) == 3
    assert streamed(recognizer, np.split(samples, np.cumsum(cuts, dtype=int) // 4), rate) == whole


def test_tiny_chunks_in_one_reused_array(recognizer, talk):
    def chunks(reused):
        for chunk in talk[: 6 * RATE].reshape(-1, len(reused)):
            reused[:] = chunk
            yield reused

    assert streamed(recognizer, chunks(np.empty(8, np.float32))) == turns_of(recognizer, talk[: 6 * RATE])


def test_integers_channels_and_scale_change_nothing(recognizer, samples):
    pcm = soundfile.read(samples / "conversation.flac", 11 * RATE, dtype="int16")[0]
    expected = turns_of(recognizer, pcm)
    assert streamed(recognizer, [pcm]) == expected
    assert streamed(recognizer, [np.stack([pcm, pcm], axis=1)]) == expected
    assert streamed(recognizer, np.array_split(np.stack([pcm, -pcm], axis=1), 777)) == expected
    assert names(streamed(recognizer, [pcm.astype(float)])) == names(expected)


def test_samples_that_are_not_numbers_are_passed_over(recognizer, talk, truth):
    damaged = talk.copy()
    damaged[[30_000, 90_000, 200_000]] = np.nan, np.inf, -1e38
    assert names(streamed(recognizer, [damaged])) == [name for _, _, name in truth]


def test_guesses_come_within_two_seconds_and_leave_the_turns_alone(recognizer, talk, truth):
    stream, turns, guesses = TurnStream(recognizer, sample_rate=RATE), [], []
    assert stream.guess() is None
    for start in range(0, len(talk), 4000):
        turns += stream.push(talk[start : start + 4000])
        guesses += filter(None, [stream.guess()])
    for start, _, name in truth:
        assert any(guess.speaker == name and start < guess.at_seconds <= start + 2 for guess in guesses)
    assert len(turns) >= 3
    assert turns + stream.finish() == turns_of(recognizer, talk)


def test_a_long_pause_ends_a_turn_without_waiting_for_the_next(recognizer, talk, truth):
    stream, john = TurnStream(recognizer, sample_rate=RATE), said(talk, truth[1])
    assert names(stream.push(np.concatenate([john, silence(5)]))) == ["john"]
    assert stream.guess() is None
    (second,) = stream.push(john) + stream.finish()
    assert second.start_seconds == pytest.approx(len(john) / RATE + 5, abs=0.35)
    assert second.end_seconds <= stream.seconds


def test_a_monologue_is_one_turn_in_bounded_memory(recognizer, talk, truth):
    john, stream = said(talk, truth[1]), TurnStream(recognizer, sample_rate=RATE)
    turns = stream.push(john)
    tracemalloc.start()
    try:
        for _ in range(25):
            turns += stream.push(john)
        held_bytes = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert names(turns + stream.finish()) == ["john"]
    assert held_bytes < 25 * john.nbytes / 3


@pytest.mark.parametrize("seconds", [0, 0.01, 1, 20])
def test_no_speech_gives_no_turns(recognizer, seconds):
    hiss = np.random.default_rng(0).normal(0, 0.01, int(seconds * RATE))
    assert turns_of(recognizer, silence(seconds)) == turns_of(recognizer, hiss) == []


def test_a_stranger_has_no_name_unless_the_set_is_closed(store, talk, truth):
    with Recognizer(store) as recognizer:
        recognizer.remove("john")
        turns = turns_of(recognizer, talk)
        assert names(turns) == [None if name == "john" else name for _, _, name in truth]
        assert turns[1].probability > 0.5
        assert None not in names(turns_of(recognizer, talk, policy=Policy(closed_set=True)))


def test_a_prior_of_zero_rules_a_speaker_out(recognizer, talk):
    assert set(names(turns_of(recognizer, talk, policy=Policy(priors={"john": 0})))) == {"linda", None, "cori"}


def test_a_clip_keeps_the_times_of_its_file(recognizer, samples, truth):
    (turn,) = find_turns(recognizer, Clip(samples / "conversation.flac", 10, 15.5))
    assert turn.speaker == "cori"
    assert (turn.start_seconds, turn.end_seconds) == pytest.approx(truth[2][:2], abs=0.35)


@pytest.mark.parametrize("chunk", [b"\0\0", [0.0], np.zeros(4, complex), np.zeros((2, 4000)), np.zeros((2, 2, 2))])
def test_refuses_what_is_not_audio(recognizer, chunk):
    with pytest.raises(AudioError, match="is not audio"):
        TurnStream(recognizer, sample_rate=RATE).push(chunk)


def test_refuses_misuse(recognizer):
    with pytest.raises(StoreError, match="enroll someone"):
        TurnStream(Recognizer(), sample_rate=RATE)
    with pytest.raises(SettingError, match="sample rate"):
        TurnStream(recognizer, sample_rate=16)
    stream = TurnStream(recognizer, sample_rate=RATE)
    assert stream.finish() == []
    with pytest.raises(SettingError, match="finished"):
        stream.push(silence(1))


def test_real_readers_on_another_day(data):
    readers, cast = data / "speech" / "readers", ["1255", "1630", "3660", "6455", "700"]
    recognizer = Recognizer()
    for name in cast[:4]:
        recognizer.enroll(name, readers / "enroll" / name)
    clips = {name: sorted((readers / "other-chapter" / name).rglob("*.flac")) for name in cast}
    order = [(name, clips[name][index]) for pair in range(0, 8, 2) for name in cast for index in (pair, pair + 1)]
    turns = turns_of(recognizer, np.concatenate([load(clip) for _, clip in order]))
    right_seconds = sum(
        max(0, min(turn.end_seconds, 3 * index + 3) - max(turn.start_seconds, 3 * index))
        for index, (name, _) in enumerate(order)
        for turn in turns
        if turn.speaker == (name if name in cast[:4] else None)
    )
    assert right_seconds > 0.85 * 3 * len(order)


def test_tones_and_music_get_no_name(recognizer, data):
    files = [*(data / "formats" / "no-speech").iterdir(), *(data / "formats" / "public").iterdir()]
    audio = [file for file in files if file.suffix not in (".md", ".txt", "")]
    assert audio
    assert [(file.name, turn) for file in audio for turn in find_turns(recognizer, file) if turn.speaker] == []
