"""Who spoke when, by name, in recordings and live."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from speakerid.timeline.turns import Guess, Turn, talk_time

if TYPE_CHECKING:
    from speakerid.timeline.stream import TurnStream, find_turns

__all__ = ["Guess", "Turn", "TurnStream", "find_turns", "talk_time"]


def __getattr__(name: str) -> Any:
    """What needs NumPy is imported when it is first used, so that `--help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.stream"), name)
