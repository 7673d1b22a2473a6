"""Printing. Users' text stays text: it is never read as markup, and its control characters are spelled out."""

import json
import sys
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from speakerid._support.names import printable
from speakerid._support.progress import Progress

PROGRESS_AFTER_SECONDS = 1.0
REDRAW_SECONDS = 0.1


class _StatusLine:
    """The terminal's last line, which shows progress and makes way for other output."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.width = 0

    def show(self, text: str, width: int) -> None:
        with self.lock:
            print(f"\r{text}" + " " * (self.width - width), end="", file=sys.stderr, flush=True)
            self.width = width

    def clear(self) -> None:
        if self.width:
            self.width += len("^C")
            self.show("", 0)
            self.show("", 0)  # Back to the start of the line, now blank.


_status_line = _StatusLine()


def write_line(line: str, output: TextIO | None) -> None:
    """Write at once, in one piece, and never into the progress bar. A stream closed by the shell is None."""
    if output is None:
        return
    with _status_line.lock:
        if _status_line.width and output.isatty():
            _status_line.clear()
        output.write(line + "\n")
        output.flush()


def say(text: str) -> None:
    write_line(printable(text), sys.stdout)


def note(text: str) -> None:
    """A remark beside the answer, on standard error."""
    write_line(printable(text), sys.stderr)


def complain(message: str) -> None:
    for line in message.split("\n"):
        note(f"Error: {line}")


def print_json(fields: Mapping[str, Any]) -> None:
    write_line(json.dumps(fields), sys.stdout)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def note_skipped(count: int) -> None:
    if count:
        note(f"Skipped {counted(count, 'file')} that {'is' if count == 1 else 'are'} not audio.")


def percent(probability: float) -> str:
    """Never a flat 100%, which no recording can prove."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[str] = (), below: Sequence[int] = ()
) -> list[int]:
    """`right` names the columns of numbers. Nothing is cut short, and off a terminal nothing is wrapped.

    Returns the columns' widths. Given those as `below`, rows that fit them carry the table on without new headings.
    """
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(headings, *cells, strict=False)]
    console = Console(width=None if sys.stdout and sys.stdout.isatty() else 100_000)
    # The last column may grow, as nothing stands to its right.
    fits = all(new <= old for new, old in zip(widths[:-1], below, strict=False))
    carries_on = bool(below) and fits and sum(below[:-1]) + widths[-1] + 2 * len(below) <= console.width
    table = Table(box=None, pad_edge=False, show_header=not carries_on)
    for column, each in enumerate(headings):
        least = below[column] if carries_on and (column + 1 < len(below) or each in right) else None
        table.add_column(Text(each), justify="right" if each in right else "left", overflow="fold", min_width=least)
    for row in cells:
        table.add_row(*map(Text, row))
    with console.capture() as captured:
        console.print(table)
    write_line("\n".join(line.rstrip() for line in captured.get().splitlines()), sys.stdout)
    return list(below) if carries_on else widths


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar on standard error, if that is a terminal, once the work has taken a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    latest: list[tuple[str, float, float | None]] = [("Working", 0, None)]
    finished = threading.Event()

    def report(task: str, done: float, total: float | None) -> None:
        latest[0] = task, done, total

    def draw() -> None:
        if not finished.wait(PROGRESS_AFTER_SECONDS):
            from speakerid.cli.bar import Bar

            bar = Bar()
            while not finished.is_set():
                _status_line.show(*bar.line(*latest[0]))
                finished.wait(REDRAW_SECONDS)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield report
    finally:
        finished.set()
        drawer.join()
        _status_line.clear()
