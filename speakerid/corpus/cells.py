"""Keeping text from running as a formula when a spreadsheet opens our CSV files."""

import re

# OWASP's list for CSV injection, with the full-width signs that East Asian spreadsheets also act on.
# Leading apostrophes are looked through, so that text which already seems escaped is escaped again.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def as_text(cell: str) -> str:
    """The cell, after an apostrophe if a spreadsheet could take it for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The exact inverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
