"""What a timeline is made of. Frozen, typed and free of NumPy."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from speakerid.settings import UNKNOWN

STRANGER_SHARE = 0.2
"""The default stranger prior. It is lower than a recording's, as most who talk here are expected to be enrolled."""
LONGEST_PAUSE_SECONDS = 2.0
"""A longer pause ends a turn."""


@dataclass(frozen=True)
class Turn:
    """A stretch of one person's speech, short pauses included."""

    start_seconds: float
    end_seconds: float
    speaker: str | None
    """None for a voice that gets no name."""
    probability: float
    """That this speaker is the one or, where there is no name, that it is nobody enrolled."""

    @property
    def seconds(self) -> float:
        return round(self.end_seconds - self.start_seconds, 3)

    @property
    def label(self) -> str:
        """The name, or "unknown"."""
        return self.speaker or UNKNOWN


@dataclass(frozen=True)
class Guess:
    """Who seems to speak at one moment of a stream. The final turn may say otherwise."""

    at_seconds: float
    speaker: str | None
    probability: float

    @property
    def label(self) -> str:
        return self.speaker or UNKNOWN


def talk_time(turns: Iterable[Turn]) -> dict[str, float]:
    """Seconds by label, longest first."""
    totals: dict[str, float] = defaultdict(float)
    for turn in turns:
        totals[turn.label] += turn.seconds
    return {label: round(totals[label], 3) for label in sorted(totals, key=lambda label: -totals[label])}


def clock(seconds: float, *, decimals: int = 1) -> str:
    """A time as 1:05.3, or as 2:01:05.3 from an hour on."""
    minutes, rest = divmod(round(seconds * 10**decimals), 60 * 10**decimals)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{whole}:{rest / 10**decimals:0{decimals + 3 if decimals else 2}.{decimals}f}"
