import itertools
import operator
import threading
from contextlib import closing

import numpy  # noqa: F401  (loads BLAS)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from speakerid._support.threads import AHEAD, PAUSE, READ_AHEAD, Threads, read_ahead
from speakerid.errors import SettingError


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 100])
def test_each_item_gets_its_result(jobs, count):
    assert list(Threads(jobs).map(operator.mul, 2, range(count))) == list(range(0, 2 * count, 2))


def test_results_keep_their_order_when_the_first_ends_last():
    def work(second_done, item):
        return second_done.set() or "second" if item else second_done.wait(60) and "first"

    assert list(Threads(2).map(work, threading.Event(), [0, 1])) == ["first", "second"]


def test_items_are_taken_as_results_are():
    items = itertools.count()
    with closing(Threads(2).map(operator.add, 0, items)) as results:
        assert next(items) == 0
        assert list(itertools.islice(results, 3)) == [1, 2, 3]
    assert next(items) <= 4 + 2 * AHEAD


def test_an_error_comes_in_its_turn():
    results = Threads(2).map(operator.truediv, 4, [2, 0, 1])
    assert next(results) == 2
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_no_threads_is_refused():
    with pytest.raises(SettingError, match="1 or more"):
        Threads(0)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_pause_brings_out_the_results_so_far(jobs):
    results = []

    def items():
        yield from (PAUSE, 1, PAUSE)
        assert results == [2]
        yield from (2, 3, PAUSE)
        assert results == [2, 4, 6]

    for result in Threads(jobs).map(operator.mul, 2, items()):
        results.append(result)
    assert results == [2, 4, 6]


def test_overlapping_batches_give_blas_its_threads_back(monkeypatch):
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    if not counts():
        pytest.skip("this BLAS cannot be limited")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, user_api="blas"):
        first, second = (Threads(2).map(operator.add, 0, range(3)) for _ in range(2))
        next(first), next(second), list(first)
        assert counts() == {1}
        list(second)
        assert counts() == {2}


@pytest.mark.parametrize("count", [0, 1, 8, 9, 100])
def test_reading_ahead_keeps_the_items(count):
    assert list(read_ahead(range(count))) == list(range(count))


def test_reading_ahead_raises_an_error_in_its_place():
    read = read_ahead(1 / (50 - number) for number in range(100))
    assert len(list(itertools.islice(read, 50))) == 50
    with pytest.raises(ZeroDivisionError):
        next(read)


def test_reading_ahead_is_bounded_and_ends_with_its_reader():
    fetchers = []
    with closing(read_ahead(fetchers.append(threading.current_thread()) for _ in itertools.count())) as read:
        list(itertools.islice(read, 50))
    assert len(fetchers) <= 50 + READ_AHEAD
    assert fetchers[0] is threading.current_thread()
    assert not fetchers[-1].is_alive()
