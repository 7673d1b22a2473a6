import math

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import log_loss, roc_curve

from speakerid.errors import SettingError
from speakerid.evaluation import metrics


@pytest.fixture(params=[0, 1, 6], ids="{} decimals".format)
def sides(request):
    random = np.random.default_rng(request.param)
    return random.normal(2, 2, 200).round(request.param), random.normal(-2, 1.5, 3000).round(request.param)


def labelled(targets, nontargets):
    return np.repeat([1, 0], [len(targets), len(nontargets)]), np.concatenate([targets, nontargets])


def test_the_tradeoff_is_scikit_learns_even_with_ties(sides):
    false_alarms, hits, _ = roc_curve(*labelled(*sides), drop_intermediate=False)
    assert np.allclose(metrics.error_tradeoff(*sides), (1 - hits[::-1], false_alarms[::-1]))
    assert metrics.min_detection_cost(*sides) == pytest.approx(np.min(1 - hits + 99 * false_alarms))


def test_cllr_is_the_balanced_log_loss_in_bits(sides):
    labels, scores = labelled(*sides)
    loss = log_loss(labels, 1 / (1 + np.exp(-scores)), sample_weight=1 / np.bincount(labels)[labels])
    assert metrics.cllr(*sides) == pytest.approx(loss / math.log(2))


@pytest.mark.parametrize(
    ("targets", "nontargets", "eer", "cost"),
    [
        ([3, 4], [1, 2], 0, 0),
        ([1, 2], [3, 4], 1, 1),
        ([0, 0], [0, 0, 0], 0.5, 1),
        ([2, 5, 6, 7], [0, 1, 1.5, 3], 0.25, 0.25),
        ([-np.inf, 5, 6, 7], [-np.inf, 1, 2, 3], 0.25, 0.25),
    ],
)
def test_cases_worked_by_hand(targets, nontargets, eer, cost):
    sides = np.array(targets, float), np.array(nontargets, float)
    assert (metrics.equal_error_rate(*sides), metrics.min_detection_cost(*sides)) == pytest.approx((eer, cost))


def test_no_speech_costs_one_bit():
    assert metrics.cllr(np.array([-np.inf]), np.array([-np.inf])) == pytest.approx(1)


@pytest.mark.parametrize("measure", [metrics.equal_error_rate, metrics.min_detection_cost, metrics.cllr])
@pytest.mark.parametrize("nontargets", [[], [np.nan]])
def test_a_figure_without_meaning_is_refused(measure, nontargets):
    with pytest.raises(SettingError):
        measure(np.ones(3), np.array(nontargets))


@pytest.mark.parametrize("right", [0, 70, 100])
def test_the_interval_is_wilsons_when_errors_are_spread_evenly(right):
    expected = binomtest(right, 100).proportion_ci(method="wilson")
    assert metrics.share_interval(np.arange(100) < right, np.arange(100) % 10) == pytest.approx(expected, abs=1e-6)


def test_the_interval_counts_speakers_when_each_is_all_right_or_all_wrong():
    # Ten speakers give nine degrees of freedom, and seven of ten is about six of nine.
    low, high = metrics.share_interval(np.arange(1000) < 700, np.arange(1000) // 100)
    assert (low, high) == pytest.approx(binomtest(6, 9).proportion_ci(method="wilson"), abs=0.04)
