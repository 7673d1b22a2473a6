import numpy as np
import pytest

from speakerid.audio.decode import load
from speakerid.features.filterbank import THREE_D_SPEAKER, WESPEAKER
from tests.embedding.graphs import kaldi_filterbank

FAMILIES = pytest.mark.parametrize(
    ("front_end", "window", "scale"), [(WESPEAKER, "hamming", 32768), (THREE_D_SPEAKER, "povey", 1)]
)


@FAMILIES
def test_speech_with_an_offset_matches_kaldi(front_end, window, scale, samples):
    speech = load(samples / "test/john/1.flac") + np.float32(0.01)
    ours = front_end.log_filterbank(speech)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, kaldi_filterbank(speech, window=window, scale=scale), atol=5e-3)


@FAMILIES
@pytest.mark.parametrize("count", [0, 399, 400, 559, 560])
@pytest.mark.parametrize("level", [0, 0.1])
def test_edges_and_silence_match_kaldi(front_end, window, scale, count, level):
    noise = level * np.random.default_rng(0).standard_normal(count, np.float32)
    expected = kaldi_filterbank(noise, window=window, scale=scale)
    np.testing.assert_allclose(front_end.log_filterbank(noise), expected, atol=5e-3)


def test_chosen_frames_are_those_of_the_whole():
    noise, at = np.random.default_rng(0).standard_normal(4000, np.float32), np.array([0, 3, 22])
    np.testing.assert_allclose(WESPEAKER.log_filterbank(noise, at=at), WESPEAKER.log_filterbank(noise)[at], atol=1e-4)
