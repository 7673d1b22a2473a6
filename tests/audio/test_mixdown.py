import numpy as np
import pytest

from speakerid.audio.mixdown import Mixdown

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
    np.testing.assert_array_equal(mixdown.push(frames(ADA, ADA)), ADA)
