import numpy as np
import pytest
from scipy.stats import norm

from speakerid.decision import fitting
from speakerid.decision.calibration import LEVEL_TERMS, Calibration
from speakerid.decision.fitting import STRANGER, STRANGERS_PASSING, Case, adjust_calibration, fit_calibration
from tests.decision.scoring import scores_of

PASSING = STRANGERS_PASSING


def cases(count, sizes=(1, 4, 10), *, shift=0.0, shared_spread=0.0, **quality):
    """Unit-variance scores, 3 higher for the right speaker: the true log ratio is 3 s - 4.5."""
    random = np.random.default_rng(0)
    for size in np.resize(sizes, count):
        for truth in (0, STRANGER):
            raw = random.standard_normal(size) + shift + shared_spread * random.standard_normal()
            raw[0] += 3 * (truth == 0)
            yield Case(scores_of(raw, random.uniform(1, 6), **quality), truth)


def passing(calibration, some):
    return np.mean([calibration.margins(case.scores).max() > 0 for case in some if case.truth == STRANGER])


def test_the_level_is_the_quantile_of_a_strangers_best_score():
    calibration = fit_calibration(list(cases(4000, [1])))
    assert -calibration.margins(scores_of([0]))[0] == pytest.approx(norm.isf(PASSING), abs=0.15)


def test_as_few_strangers_pass_in_every_condition_and_size_of_store(monkeypatch):
    monkeypatch.setattr(fitting, "LENIENCE", {})
    conditions = [{}, {"shift": -1, "degradation": 1}, {"shift": 2, "both_narrowband": 1}]
    calibration = fit_calibration([case for condition in conditions for case in cases(1500, **condition)])
    for condition in conditions:
        for size in (1, 4, 10):
            assert passing(calibration, cases(1500, [size], **condition)) == pytest.approx(PASSING, abs=0.03)


def test_more_strangers_pass_in_noise_and_fewer_between_calls():
    conditions = [{"both_narrowband": 1}, {}, {"degradation": 1}]
    calibration = fit_calibration([case for condition in conditions for case in cases(1000, **condition)])
    calls, clean, noisy = (passing(calibration, cases(1000, **condition)) for condition in conditions)
    assert calls < 0.8 * clean < 0.5 * noisy


def test_small_stores_move_only_the_height_of_a_known_level():
    known = fit_calibration(list(cases(1500)))
    moved = fit_calibration(list(cases(1500, [1], shift=-1)), like=known)
    assert passing(moved, cases(1500, [1], shift=-1)) == pytest.approx(PASSING, abs=0.01)
    assert moved.weights[-len(LEVEL_TERMS) + 1 :] == known.weights[-len(LEVEL_TERMS) + 1 :]


def test_a_score_counts_for_less_when_everyone_scores_high():
    calibration = fit_calibration(list(cases(1500, [4, 10], shared_spread=3)))
    raw = np.array([4.0, 0.5, -1.0, 0.5, 0, 0])
    raised = raw + np.array([0, 3, 3, 3, 3, 3])
    assert calibration.margins(scores_of(raw))[0] > 1 > -1 > calibration.margins(scores_of(raised))[0]


def test_adjusting_finds_the_true_likelihood_ratio():
    adjusted = adjust_calibration(Calibration.of(slope=1, constant=3), list(cases(4000, [4])))
    assert adjusted.ratios(scores_of([3.0, 0.5, -1.0, 0.5]))[:2] == pytest.approx([4.5, -3], abs=0.4)


def test_a_drawn_store_has_the_speaker_first_and_once():
    random, scores = np.random.default_rng(0), scores_of(np.arange(5))
    assert [Case(scores, 2).drawn(size, random).tolist().count(2) for size in (1, 3, 9)] == [1, 1, 1]
    assert Case(scores, 2).drawn(3, random)[0] == 2
    assert sorted(Case(scores, STRANGER).drawn(9, random, among=np.array([1, 4]))) == [1, 4]
