"""A list of paths, one a line, read as it is needed."""

import os
import queue
import sys
import threading
from collections.abc import Iterator
from typing import TextIO

from speakerid._support.threads import PAUSE
from speakerid.errors import CorpusError, SettingError

MAX_LINE_CHARACTERS = 32_768
"""The longest path that any system takes."""
PATHS_AHEAD = 1024
PAUSE_SECONDS = 0.02


def read_file_list(path: str) -> Iterator[str]:
    """Opens the list at once. '-' is standard input. Bytes that are not UTF-8 pass through, as `find` wrote them.

    Whenever a pipe has no path ready, `PAUSE` comes before the wait for it.
    """
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise SettingError("--files-from - reads a list from a pipe, and there is none")
    try:
        location = sys.stdin.fileno() if path == "-" else path
        file = open(location, encoding="utf-8-sig", errors="surrogateescape", closefd=path != "-")  # noqa: SIM115
    except OSError as error:
        raise CorpusError(f"{path}: the list cannot be read ({error.strerror}); check the path") from error
    return _paths(file, path) if file.seekable() and path != "-" else _with_pauses(_paths(file, path))


def _with_pauses(paths: Iterator[str]) -> Iterator[str]:
    """A thread does the waiting, as Windows cannot ask a pipe whether it holds anything."""
    ready: queue.Queue[str | Exception | None] = queue.Queue(PATHS_AHEAD)

    def read() -> None:
        try:
            for path in paths:
                ready.put(path)
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = ready.get(timeout=PAUSE_SECONDS)
        except queue.Empty:
            yield PAUSE
            item = ready.get()
        if item is None:
            return
        if isinstance(item, Exception):
            yield PAUSE  # The paths before a bad line get their answers.
            raise item
        yield item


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
