"""Timing each classifier as if it ran alone."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from speakerid.features.speech import Speech


@dataclass
class Stopwatch:
    """Processor time of the thread that uses it, so that other work on the machine does not count."""

    seconds: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.thread_time()
        try:
            yield
        finally:
            self.seconds += time.thread_time() - start


@contextmanager
def unshared(windows: Sequence[Speech]) -> Iterator[None]:
    """Forgets what a classifier leaves in the windows' memos, so that the next does not gain by it."""
    before = [set(window.memo) for window in windows]
    yield
    for window, keys in zip(windows, before, strict=True):
        for key in window.memo.keys() - keys:
            del window.memo[key]
