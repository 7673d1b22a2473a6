import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerid.audio.resample import Resampler
from speakerid.errors import SettingError


def resampled(blocks, rate):
    resampler = Resampler(rate)
    return np.concatenate([*map(resampler.push, blocks), resampler.finish()])


@given(st.sampled_from([8000, 16000, 44100, 48000]), st.lists(st.integers(0, 9000), max_size=9))
def test_block_size_does_not_matter(rate, cuts):
    samples = np.random.default_rng(0).normal(0, 0.1, 9000)
    np.testing.assert_array_equal(resampled(np.split(samples, sorted(cuts)), rate), resampled([samples], rate))


def test_sound_above_8_khz_does_not_fold_down():
    tone = np.sin(2 * np.pi * 9000 * np.arange(48000) / 48000)
    assert np.abs(resampled([tone], 48000)[500:-500]).max() < 1e-4


def test_a_senseless_rate_is_refused():
    with pytest.raises(SettingError, match="sample rate 16:"):
        Resampler(16)
