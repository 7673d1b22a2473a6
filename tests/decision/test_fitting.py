import numpy as np
import pytest

from speakerid.decision.calibration import Calibration
from speakerid.decision.fitting import STRANGER, Case, draw_cases, fit_calibration


def cases(count, *, shared_spread=0.0):
    """Unit-variance scores, 3 higher for the right speaker: the true log ratio is 3 s - 4.5."""
    random = np.random.default_rng(0)
    for _ in range(count):
        scores = random.standard_normal(12) + shared_spread * random.standard_normal()
        scores[0] += 3
        yield from draw_cases(Case(scores, random.uniform(1, 6), 0), [1, 4, 10], random)


def test_it_finds_the_true_likelihood_ratio():
    ratios = fit_calibration(list(cases(1500))).ratios(np.array([3.0, 0.5, -1.0, 0.5]), 3)
    assert ratios[:2] == pytest.approx([4.5, -3], abs=0.4)


def test_a_score_counts_for_less_when_everyone_scores_high():
    calibration = fit_calibration(list(cases(500, shared_spread=3)))
    scores = np.array([3.0, 0.5, -1.0, 0.5, 0, 0])
    raised = scores + np.array([0, 3, 3, 3, 3, 3])
    assert calibration.ratios(scores, 3)[0] > 1 > -1 > calibration.ratios(raised, 3)[0]


def test_a_strong_start_is_kept():
    start = Calibration.linear(midpoint=5, slope=1)
    refitted = fit_calibration(list(cases(20)), start=start, strength=1e7)
    assert refitted.weights == pytest.approx(start.weights, abs=0.05)


def test_drawn_strangers_never_meet_their_own_score():
    drawn = list(draw_cases(Case(np.arange(5.0), 3, 2), [1, 3, 9], np.random.default_rng(0)))
    assert [len(case.scores) for case in drawn] == [1, 1, 3, 3, 4, 5]
    assert all(2 not in case.scores if case.truth == STRANGER else case.scores[case.truth] == 2 for case in drawn)
