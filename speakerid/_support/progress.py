"""How long work tells its caller how far it has got."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Progress: TypeAlias = Callable[[str, float, float | None], None]
"""Called with what is being done, how much of it is done, and how much there is, if that is known."""


def tracked(items: Iterable[T], progress: Progress | None, task: str, total: float | None) -> Iterator[T]:
    if progress:
        progress(task, 0, total)
    for done, item in enumerate(items, 1):
        if progress:
            progress(task, done, total)
        yield item
