"""A list of paths, one a line, read as it is needed."""

import os
import sys
from collections.abc import Iterator
from typing import TextIO

from speakerid.errors import CorpusError, SettingError

MAX_LINE_CHARACTERS = 32_768
"""The longest path that any system takes."""


def read_file_list(path: str) -> Iterator[str]:
    """Opens the list at once. '-' is standard input. Bytes that are not UTF-8 pass through, as `find` wrote them."""
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise SettingError("--files-from - reads a list from a pipe, and there is none")
    try:
        location = sys.stdin.fileno() if path == "-" else path
        file = open(location, encoding="utf-8-sig", errors="surrogateescape", closefd=path != "-")  # noqa: SIM115
    except OSError as error:
        raise CorpusError(f"{path}: the list cannot be read ({error.strerror}); check the path") from error
    return _paths(file, path)


def _paths(file: TextIO, label: str) -> Iterator[str]:
    with file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if "\0" in line or len(line) == MAX_LINE_CHARACTERS:
                raise CorpusError(f"{label}, line {number}: not a list of paths; save it as UTF-8, one path a line")
            typed = line.removesuffix("\n")
            meant = _tidied(typed)
            if path := typed if meant == typed or os.path.lexists(typed) else meant:
                yield path


def _tidied(line: str) -> str:
    """Without the spaces and quotes that copying a path leaves around it. Nothing, for a comment."""
    text = line.lstrip("\ufeff").strip()
    if text.startswith(("# ", "##")) or text == "#":
        return ""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return os.path.expanduser(text)  # noqa: PTH111
