import numpy as np
import pytest
from scipy import signal

from speakerid.audio.degrade import add_noise, coloured_noise, reverberate, synthetic_room, telephone
from speakerid.audio.pieces import PIECE_SAMPLES, pieces

RANDOM = np.random.default_rng
WHITE = RANDOM(0).standard_normal(160_000).astype(np.float32)


def decibels_at(samples, hertz):
    frequencies, power = signal.welch(samples, 16000, nperseg=512)
    return 10 * np.log10(np.interp(hertz, frequencies, power))


def test_noise_is_added_at_the_ratio_asked_for():
    added = add_noise(WHITE, coloured_noise(5000, RANDOM(1)), RANDOM(2), snr_db=10) - WHITE
    assert 20 * np.log10(WHITE.std() / added.std()) == pytest.approx(10, abs=0.01)


def test_pink_noise_falls_three_decibels_an_octave():
    low, high = decibels_at(coloured_noise(160_000, RANDOM(1)), [500, 4000])
    assert low - high == pytest.approx(9, abs=1)


def test_reverberation_is_convolution_at_the_same_power():
    room = synthetic_room(RANDOM(1))
    expected = signal.lfilter(room, 1, WHITE[:20_000])
    np.testing.assert_allclose(
        reverberate(WHITE[:20_000], room), expected * WHITE[:20_000].std() / expected.std(), atol=1e-3
    )


def test_the_telephone_keeps_its_band_alone():
    hertz = [100, 1000, 2500, 4500]
    low, *middle, high = decibels_at(telephone(WHITE), hertz) - decibels_at(WHITE, hertz)
    assert middle == pytest.approx([0, 0], abs=0.3)
    assert max(low, high) < -35


@pytest.mark.parametrize("block", [7_000, 480_000, 2_000_000])
def test_pieces_do_not_depend_on_the_blocks_and_a_short_tail_stays_with_the_last(block):
    samples = np.arange(2 * PIECE_SAMPLES + 16_000, dtype=np.float32)
    cut = list(pieces(samples[start : start + block] for start in range(0, len(samples), block)))
    assert [len(piece) for piece in cut] == [PIECE_SAMPLES, PIECE_SAMPLES + 16_000]
    assert (np.concatenate(cut) == samples).all()
