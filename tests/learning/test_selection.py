import numpy as np
import pytest
from numpy.testing import assert_array_equal

from speakerid.learning.selection import select_features


@pytest.fixture
def table():
    """Four classes told apart by columns 2 and 7 together; column 5 repeats 2, and the rest is noise or constant."""
    labels = np.arange(2000) % 4
    rows = np.random.default_rng(0).normal(size=(2000, 10))
    rows[:, 2] += 5 * (labels % 2)
    rows[:, 7] += 3 * (labels // 2)
    rows[:, 5], rows[:, 0] = rows[:, 2], 1
    return rows, labels


@pytest.mark.parametrize("method", ["adaboost", "forward", "backward"])
def test_keeps_the_columns_that_complement_each_other(table, method):
    selection = select_features(*table, method=method, keep=2)
    assert sorted(selection.columns) in ([2, 7], [5, 7])
    assert_array_equal(selection.apply(table[0]), table[0][:, selection.columns])
    assert selection.curve.min() < 0.12


@pytest.mark.parametrize("method", ["adaboost", "forward", "backward"])
def test_chooses_how_many_to_keep(table, method):
    columns = select_features(*table, method=method).columns
    assert 7 in columns
    assert 2 <= len(columns) < 10
