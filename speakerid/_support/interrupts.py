"""Signals that arrive during a step that must not be cut in half."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A Ctrl-C that arrives in the block takes effect when it ends."""
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield
        return
    held: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def tidy_termination() -> Iterator[None]:
    """A `kill` or a closed terminal still ends the process, but only after the block's `finally` clauses have run."""
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        if not received:
            received.append(number)
            raise SystemExit(128 + number)

    on_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [each for each in signal.Signals if on_main_thread and each.name in ("SIGTERM", "SIGHUP")]
    taken = [each for each in fatal if signal.getsignal(each) == signal.SIG_DFL]
    try:
        for each in taken:
            signal.signal(each, unwind)
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
