import numpy as np
import pytest

from speakerid.audio.mixdown import LiveMixdown, Mixdown

ADA, BOB = np.random.default_rng(0).normal(0, 0.1, (2, 4000)).astype(np.float32)
SILENCE = np.zeros_like(ADA)


def frames(*channels):
    return np.stack(channels, 1)


@pytest.mark.parametrize(
    "channels, wanted",
    [
        ((ADA, ADA), ADA),
        ((ADA, -ADA), ADA),
        ((ADA + 0.5, 0.5 - ADA), ADA),
        ((SILENCE, ADA), ADA / 2),
        ((SILENCE, ADA, -ADA), ADA * 2 / 3),
        ((ADA, BOB), (ADA + BOB) / 2),
        ((ADA, BOB, -ADA, -BOB), (ADA + BOB) / 2),
    ],
)
def test_no_voice_is_lost(channels, wanted):
    np.testing.assert_allclose(Mixdown().push(frames(*channels)), wanted, atol=1e-6)


def test_polarity_holds_until_a_block_contradicts_it():
    mixdown = Mixdown()
    mixdown.push(frames(ADA, -ADA))
    np.testing.assert_array_equal(mixdown.push(frames(SILENCE, -BOB)), BOB / 2)
    long = np.tile(ADA, 33)
    np.testing.assert_array_equal(mixdown.push(frames(long, long)), long)


def test_a_moment_of_opposition_does_not_turn_a_channel():
    mixdown = Mixdown()
    mixdown.push(frames(ADA, ADA))
    assert not mixdown.push(frames(BOB, -BOB)[:400]).any()


@pytest.mark.parametrize("size", [1, 333, 9000])
def test_live_sound_is_mixed_alike_in_chunks_of_any_size(size):
    def mixed(chunks):
        mixdown = LiveMixdown(700)
        return np.concatenate([*map(mixdown.push, chunks), mixdown.push(frames(BOB)), mixdown.finish()])

    sound = np.concatenate([frames(ADA, ADA), frames(9 * BOB, -9 * BOB)])
    result = mixed(sound[start : start + size] for start in range(0, len(sound), size))
    np.testing.assert_array_equal(result, mixed([sound]))
    np.testing.assert_array_equal(result[4200:], np.concatenate([9 * BOB[200:], BOB]))
