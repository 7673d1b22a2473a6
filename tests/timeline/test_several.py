"""When `identify` should send its user to `timeline`."""

import numpy as np
import pytest

from speakerid import Recognizer
from speakerid.audio.decode import load
from speakerid.audio.degrade import add_noise, coloured_noise
from speakerid.decision.calibration import THRESHOLD_NATS, Calibration
from speakerid.decision.evidence import gather
from tests.decision.scoring import scores_of

AS_THEY_ARE = Calibration.of(slope=1, offset=-THRESHOLD_NATS - np.log(2))
ADA, BEN, STRANGER, ADA_IN_NOISE, ADA_LIKE_BEN = [12, -8], [-8, 12], [-8, -8], [-3, -9], [9, 11]


@pytest.mark.parametrize(
    ("windows", "several"),
    [
        ([ADA, BEN], True),
        ([ADA, STRANGER], True),
        ([ADA] * 40 + [BEN] * 10, True),
        ([ADA] * 40 + [BEN], False),
        ([ADA, ADA_LIKE_BEN], False),
        ([[5, -8], ADA_IN_NOISE], False),
        ([STRANGER] * 3, False),
    ],
)
def test_a_second_voice_must_be_far_from_the_first_and_say_enough(windows, several):
    evidence = gather([scores_of(scores, 4.0) for scores in windows], AS_THEY_ARE)
    assert evidence.several_speakers is several
    np.testing.assert_allclose(evidence.scores.raw, np.mean(windows, axis=0))


def test_real_readers_alone_and_together(data):
    readers, cast = data / "speech" / "readers", ["1255", "1630", "3660", "6455"]
    recognizer, random = Recognizer(), np.random.default_rng(0)
    for name in cast:
        recognizer.enroll(name, readers / "enroll" / name)
    said = [
        np.concatenate([load(file) for file in sorted((readers / "other-chapter" / name).rglob("*.flac"))[:10]])
        for name in cast
    ]
    noisy = [add_noise(each, coloured_noise(len(each), random), random, snr_db=10) for each in said]
    pairs = [np.concatenate([said[index][:96_000], said[index - 1][:96_000]]) for index in range(4)]

    def several(recordings):
        return sum(recognizer.identify(each, sample_rate=16_000).several_speakers for each in recordings)

    assert several(said + noisy) == 0
    assert several(pairs) >= 3
