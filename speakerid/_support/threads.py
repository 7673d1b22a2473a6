"""Running one function over many items, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

from speakerid.errors import SettingError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

AHEAD = 8
"""Items under way for each worker, so that one slow file does not idle the rest."""


class Executor(Protocol):
    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        """Yield `function(shared, item)` for each item. `function` is top-level and the rest can be pickled."""


class Threads:
    """This machine's cores. Decoding, FFTs and matrix products all release the interpreter's lock."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise SettingError(f"jobs is {jobs}; give 1 or more")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.jobs = jobs or cores or 1

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        rest = iter(items)
        first = list(islice(rest, 2))
        if len(first) < 2 or self.jobs == 1:
            yield from (function(shared, item) for item in chain(first, rest))
            return
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(self.jobs)
        try:
            with single_threaded_blas():
                futures = (pool.submit(function, shared, item) for item in chain(first, rest))
                yield from in_order(futures, ahead=AHEAD * self.jobs)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def in_order(futures: Iterator[Any], *, ahead: int) -> Iterator[Any]:
    """The results of lazily submitted futures, with at most `ahead` of them waiting."""
    waiting = deque(islice(futures, ahead))
    while waiting:
        yield waiting.popleft().result()
        waiting.extend(islice(futures, 1))


def single_threaded_blas() -> AbstractContextManager[Any]:
    """Keeps BLAS's own threads from fighting ours."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":
        return nullcontext()
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, user_api="blas")
