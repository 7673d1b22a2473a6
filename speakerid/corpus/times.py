"""Times as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from speakerid.corpus.text import quoted
from speakerid.errors import CorpusError
from speakerid.sources import Clip

_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,4}):(?=[0-5]\d(?!\d)))?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s?s?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+|[1-9]\d{0,2}(['\s])\d{3}")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Times:
    """Reads the times of one file. Seeing them all settles whether 1,234 is a fraction."""

    def __init__(self, cells: Iterable[str]) -> None:
        plain = (_ungrouped(cell) for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell))
        self._decimal_mark = "," if any("," in cell for cell in plain) else "."

    def seconds(self, cell: str, where: str) -> float:
        """Seconds from 12.5, 12,5, 1:02.5 or 0:01:02.5."""
        match = _TIME.fullmatch(_ungrouped(cell))
        if not match or not math.isfinite(seconds := float(match[3].replace(",", ".") + (match[4] or ""))):
            raise CorpusError(f"{where}: {quoted(cell)} is not a time; write seconds, as in 62.5, or 1:02.5")
        if _MAYBE_THOUSANDS.fullmatch(cell) and self._decimal_mark not in cell:
            raise CorpusError(f"{where}: {cell!r} could be a fraction or thousands; write every time like 1234.5")
        return int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + seconds

    def clip(self, path: str, start: str, end: str, where: str) -> Clip:
        """An empty start is the start of the file; an empty end, or Kaldi's -1, is its end."""
        first = self.seconds(start, where) if start else 0.0
        last = None if re.fullmatch(r"(-1([.,]0*)?)?", end) else self.seconds(end, where)
        if last is not None and last <= first:
            raise CorpusError(f"{where}: the end, {end}, is not after the start, {start or 0}; correct the times")
        return Clip(path, first, last)


def _ungrouped(cell: str) -> str:
    """The number without its thousands separator, where that cannot be a decimal mark: 1.204,5 or 1 204."""
    match = _GROUPED.fullmatch(cell)
    return cell.replace(match[1] or match[2], "") if match else cell
