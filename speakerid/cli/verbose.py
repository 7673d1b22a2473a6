"""What -v turns on."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from speakerid.cli.output import note


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._start = time.time()

    def emit(self, record: logging.LogRecord) -> None:
        seconds, module = record.created - self._start, record.name.removeprefix("speakerid.")
        with suppress(OSError):  # The work goes on though the log's reader has left.
            note(f"[{seconds:6.2f} s] {module}: {self.format(record)}")


@contextmanager
def showing_log() -> Iterator[None]:
    """Shows all messages of the `speakerid` logger on standard error, clear of the progress bar."""
    logger, handler = logging.getLogger("speakerid"), _Notes()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(handler)
