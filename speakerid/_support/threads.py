"""Running one function over many items, in order and in bounded memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice, repeat, takewhile
from typing import Any, Protocol, TypeVar

from speakerid._support.log import log_info
from speakerid.errors import SettingError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

AHEAD = 8
"""Items under way for each worker, so that one slow file does not idle the rest."""
READ_AHEAD, READ_AHEAD_AFTER = 4, 8
"""Items that `read_ahead` holds, and how many must have come before a thread is worth starting."""
PAUSE: Any = object()
"""Among the items of this package's executors: the next may be long in coming, so first give the results so far."""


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
        first = [] if self.jobs == 1 else list(islice(rest, 2))
        if len(first) < 2:
            yield from (function(shared, item) for item in chain(first, rest) if item is not PAUSE)
            return
        from concurrent.futures import ThreadPoolExecutor

        log_info(__name__, "working on %d threads", self.jobs)
        pool = ThreadPoolExecutor(self.jobs)
        try:
            with single_threaded_blas():
                futures = (
                    item if item is PAUSE else pool.submit(function, shared, item) for item in chain(first, rest)
                )
                yield from in_order(futures, ahead=AHEAD * self.jobs)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def has_spare_thread(executor: Executor) -> bool:
    return isinstance(executor, Threads) and executor.jobs > 1


def read_ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items. After the first few, another thread fetches each while the caller works on the one before.

    Only the main thread gets this help: the others belong to batches, which fill the cores as it is.
    """
    rest = iter(items)
    for count, item in enumerate(rest, 1):
        yield item
        if count == READ_AHEAD_AFTER and threading.current_thread() is threading.main_thread():
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(1) as pool:
                fetches = (pool.submit(list, islice(rest, 1)) for _ in repeat(None))
                yield from chain.from_iterable(takewhile(bool, in_order(fetches, ahead=READ_AHEAD)))


def in_order(futures: Iterator[Any], *, ahead: int) -> Iterator[Any]:
    """The results of lazily submitted futures, with at most `ahead` of them waiting."""
    waiting: deque[Any] = deque()
    for future in chain(futures, [PAUSE]):
        if future is not PAUSE:
            waiting.append(future)
        while len(waiting) >= (1 if future is PAUSE else ahead):
            yield waiting.popleft().result()


_blas_lock = threading.RLock()  # The garbage collector may close an abandoned batch while this is held.
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keeps BLAS's own threads from fighting ours. The limit is the whole process's, so the last to leave lifts it."""
    global _blas_users
    with _blas_lock:
        if not _blas_users and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            from threadpoolctl import threadpool_limits

            _blas_limit.enter_context(threadpool_limits(1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
