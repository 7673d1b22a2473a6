"""Times as people and spreadsheets write them."""

import math
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from speakerid.corpus.text import quoted
from speakerid.errors import AudioError, CorpusError
from speakerid.sources import Clip

SLACK_SECONDS = 1.0
"""How far a time may be off from rounding, or from a codec's padding."""
FAR_PAST_END = 1.5
"""A stretch that ends within this many times its file's length is just cut short."""

_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,4}):(?=[0-5]\d(?!\d)))?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s?s?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+|[1-9]\d{0,2}(['\s])\d{3}")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Times:
    """Reads the times of one file. Seeing them all settles whether 1,234 is a fraction."""

    def __init__(self, cells: Iterable[str]) -> None:
        plain = (_ungrouped(cell) for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell))
        self._decimal_mark = "," if any("," in cell for cell in plain) else "."
        self._lengths: dict[tuple[str, bool], float | None] = {}

    def seconds(self, cell: str, where: str) -> float:
        """Seconds from 12.5, 12,5, 1:02.5 or 0:01:02.5."""
        match = _TIME.fullmatch(_ungrouped(cell))
        if not match or not math.isfinite(seconds := float(match[3].replace(",", ".") + (match[4] or ""))):
            raise CorpusError(f"{where}: {quoted(cell)} is not a time; write seconds, as in 62.5, or 1:02.5")
        if _MAYBE_THOUSANDS.fullmatch(cell) and self._decimal_mark not in cell:
            raise CorpusError(f"{where}: {cell!r} could be a fraction or thousands; write every time like 1234.5")
        return int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + seconds

    def span(self, start: str, end: str, where: str, *, by_duration: bool = False) -> tuple[float, float]:
        """The start and end in seconds. With `by_duration`, `end` counts from the start."""
        first, last = self.seconds(start, where), self.seconds(end, where)
        return first, round(first + last, 9) if by_duration else last

    def clip(self, path: str, start: str, end: str, where: str, *, by_duration: bool = False) -> Clip:
        """An empty start is the start of the file; an empty end, or Kaldi's -1, is its end."""
        is_open = re.fullmatch(r"(-1([.,]0*)?)?", end)
        first, last = self.span(start or "0", "0" if is_open else end, where, by_duration=by_duration)
        if not is_open and last <= first:
            raise CorpusError(f"{where}: the end, {last:g}, is not after the start, {first:g}; correct the times")
        self.check_within(path, first, last, where)
        return Clip(path, first, None if is_open else last)

    def check_within(self, path: str, start: float, end: float, where: str) -> None:
        """Refuse times that cannot be seconds of this file. Cut short, they would take in all its voices."""
        # A header may give no length, or too short a one, so only decoding can prove a time wrong.
        for decode in (False, True):
            length = self.length_seconds(path, decode=decode)
            if length is None or max(start - length, end - FAR_PAST_END * length) <= SLACK_SECONDS:
                return
        raise CorpusError(
            f"{where}: {max(start, end):.10g} s is past the end of {path}, which lasts {length:.1f} s; "
            "give times in seconds, not milliseconds or samples, and check that this is the right recording"
        )

    def length_seconds(self, path: str, *, decode: bool = False) -> float | None:
        """By the header, if it tells. None for a file that cannot be read, which whoever decodes it reports."""
        from speakerid.audio.decode import probe, stated_seconds

        if (path, decode) not in self._lengths:
            self._lengths[path, decode] = None
            if os.path.isfile(path):  # noqa: PTH113 - A pipe can be read only once.
                with suppress(AudioError):
                    self._lengths[path, decode] = (None if decode else stated_seconds(path)) or probe(path).seconds
        return self._lengths[path, decode]


def _ungrouped(cell: str) -> str:
    """The number without its thousands separator, where that cannot be a decimal mark: 1.204,5 or 1 204."""
    match = _GROUPED.fullmatch(cell)
    return cell.replace(match[1] or match[2], "") if match else cell
