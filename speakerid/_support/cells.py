"""Writing CSV whose text neither a spreadsheet nor a terminal acts on."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from types import SimpleNamespace

from speakerid._support.names import printable

# OWASP's list for CSV injection, with the full-width signs that East Asian spreadsheets also act on.
# Leading apostrophes are looked through, so that text which already seems escaped is escaped again.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def csv_line(cells: Iterable[str | float | None]) -> str:
    """A row as exactly one line, without its ending. None is an empty cell."""
    writer = csv.writer(SimpleNamespace(write=str), lineterminator="")  # `writerow` returns what `write` does.
    return writer.writerow([_harmless(cell) if isinstance(cell, str) else cell for cell in cells])


@lru_cache(maxsize=256)
def _harmless(cell: str) -> str:
    return as_text(printable(cell))


def as_text(cell: str) -> str:
    """The cell, after an apostrophe if a spreadsheet could take it for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The exact inverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
