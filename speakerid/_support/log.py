"""Logging on the start-up path, where importing `logging` would add 3% to the time that `identify` takes."""

import sys


def log_info(module: str, message: str, *arguments: object) -> None:
    """`logging.getLogger(module).info(message, *arguments)`. Until `logging` is imported, no handler can exist."""
    if "logging" in sys.modules:
        import logging

        logging.getLogger(module).info(message, *arguments, stacklevel=2)
