"""The ways to hand a recording to this package."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from speakerid.errors import SettingError

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Clip:
    """A stretch of an audio file. An end of None is the end of the file."""

    path: str | os.PathLike[str]
    start_seconds: float = 0.0
    end_seconds: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.start_seconds, str) or isinstance(self.end_seconds, str):
            raise SettingError(f"{os.fspath(self.path)}: a clip's times are text; give them as numbers of seconds")


Source: TypeAlias = "str | os.PathLike[str] | Clip | BinaryIO | NDArray[Any]"


def describe(source: Source) -> str:
    """What to call a source in results and messages: a path as it was typed, where there is one."""
    if isinstance(source, Clip):
        if not source.start_seconds and source.end_seconds is None:
            return os.fspath(source.path)
        end = "" if source.end_seconds is None else f"{source.end_seconds:g}"
        return f"{os.fspath(source.path)} [{source.start_seconds:g}-{end} s]"
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    if isinstance(name, str):
        return name
    return "<stream>" if hasattr(source, "read") else "<array>"


def each_source(sources: Any) -> Iterable[Source]:
    """Several sources as they are, and one as a list. Text, arrays and files can be iterated, but are one source."""
    is_one = isinstance(sources, str | bytes) or hasattr(sources, "read") or hasattr(sources, "dtype")
    return [sources] if is_one or not isinstance(sources, Iterable) else sources
