"""Printing. Users' text stays text: it is never read as markup, and its control characters are spelled out."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from speakerid.progress import Progress

PROGRESS_AFTER_SECONDS = 1.0


def printable(text: str) -> str:
    if text.isprintable():
        return text
    from speakerid.names import is_unprintable

    return "".join(ascii(character)[1:-1] if is_unprintable(character) else character for character in text)


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    """A remark beside the answer, on standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    for line in message.split("\n"):
        note(f"Error: {line}")


def print_json(fields: Mapping[str, Any]) -> None:
    print(json.dumps(fields), flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def note_skipped(count: int) -> None:
    if count:
        note(f"Skipped {counted(count, 'file')} that {'is' if count == 1 else 'are'} not audio.")


def percent(probability: float) -> str:
    """Never a flat 100%, which no recording can prove."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[str] = ()) -> None:
    """`right` names the columns of numbers. Nothing is cut short, and off a terminal nothing is wrapped."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(each), justify="right" if each in right else "left", overflow="fold") for each in headings]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar on standard error, if that is a terminal, once the work has taken a second."""
    if not sys.stderr.isatty():
        yield None
        return
    import threading

    latest: dict[str, Any] = {"description": "Working", "completed": 0, "total": None}
    finished = threading.Event()

    def draw() -> None:
        if finished.wait(PROGRESS_AFTER_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task, shown = bar.add_task(""), None
            while not finished.wait(0.1):
                state = latest.copy()
                if state["description"] != shown:
                    bar.remove_task(task)
                    task, shown = bar.add_task(**state), state["description"]
                bar.update(task, **state)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield lambda task, done, total: latest.update(description=task, completed=done, total=total)
    finally:
        finished.set()
        drawer.join()
