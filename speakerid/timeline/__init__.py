"""Who spoke when, by name, in recordings and live."""

from speakerid.timeline.stream import TurnStream, find_turns
from speakerid.timeline.turns import Guess, Turn, talk_time

__all__ = ["Guess", "Turn", "TurnStream", "find_turns", "talk_time"]
