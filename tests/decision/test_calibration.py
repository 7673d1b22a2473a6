import numpy as np
import pytest

from speakerid import Policy, Recognizer
from speakerid.audio.decode import load
from speakerid.audio.degrade import add_noise, coloured_noise, reverberate, synthetic_room
from speakerid.decision.bayes import posterior_probabilities, prior_probabilities
from speakerid.decision.calibration import LARGEST_SIMULATED_STORE, Calibration
from speakerid.decision.scores import contrast, crowding
from speakerid.features.windows import speech_windows
from speakerid.settings import DEFAULT_THRESHOLD
from tests.decision.scoring import scores_of


def probability(calibration, scores):
    priors = prior_probabilities(list(map(str, range(len(scores.raw)))), Policy())
    return posterior_probabilities(calibration.ratios(scores), priors)[0]


@pytest.fixture(scope="module")
def bundled():
    return Recognizer().configuration().calibration


@pytest.mark.parametrize("size", [1, 2, LARGEST_SIMULATED_STORE])
def test_a_lone_score_at_the_level_just_reaches_the_threshold(size):
    scores = scores_of([4, *[-50] * (size - 1)])
    assert probability(Calibration.of(slope=2, constant=4), scores) == pytest.approx(DEFAULT_THRESHOLD)


def test_a_larger_store_asks_for_more(bundled):
    random = np.random.default_rng(0)
    chances = [probability(bundled, scores_of([7, *random.normal(-0.8, 1.3, size)])) for size in (20, 500, 10_000)]
    assert chances[0] > DEFAULT_THRESHOLD > chances[2] and chances == sorted(chances, reverse=True)


def test_the_bundled_level_rises_with_a_shared_channel_and_falls_in_noise(bundled):
    def margin(raw=(5, 0, 0, -1, -1), **given):
        return bundled.margins(scores_of(raw, **given))[0]

    assert margin(degradation=1) > margin() > margin(both_narrowband=1)
    assert margin() > margin(crowding=9) and margin() > margin((5, 3, 3, 2, 2))


def test_the_channel_never_changes_the_order_of_speakers(bundled):
    scores = scores_of([5, 4.9], both_narrowband=[1, 0], degradation=[0, 1])
    assert bundled.ratios(scores).argmax() == 0


def test_noise_and_echo_lower_the_contrast_and_loudness_does_not(samples):
    clip, random = load(samples / "test/john/1.flac"), np.random.default_rng(0)
    noisy = add_noise(clip, coloured_noise(len(clip), random), random, snr_db=10)
    clean, quiet, *blurred = (
        contrast(speech_windows(np.float32(each))[0])
        for each in (clip, clip / 64, noisy, reverberate(clip, synthetic_room(random)))
    )
    assert quiet == pytest.approx(clean, abs=0.01)
    assert max(blurred) < clean - 0.4


def test_crowding_is_the_mean_score_of_the_nearest_rival():
    assert crowding(np.array([[99, 1, 4], [1, 99, 2], [4, 2, 99]])) == pytest.approx(10 / 3)
    assert crowding(np.array([[99]])) == crowding(None) == 0
