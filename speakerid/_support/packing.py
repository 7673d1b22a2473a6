"""Named arrays as bytes: a JSON table of contents, then the raw numbers. Reading copies and executes nothing."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from speakerid._support.arrays import Arrays

ALIGNMENT = 16
LENGTH_BYTES = 4
T = TypeVar("T")


def pack(arrays: Arrays) -> bytes:
    contents, chunks, offset = [], [], 0
    for name, value in arrays.items():
        array = np.asarray(value)
        if array.dtype.kind not in "biufU":
            raise TypeError(f"{name} has type {array.dtype}; a model holds only arrays of numbers or text")
        contents.append([name, array.dtype.str, array.shape, offset])
        chunks.append(array.tobytes() + bytes(-array.nbytes % ALIGNMENT))
        offset += len(chunks[-1])
    header = json.dumps(contents, separators=(",", ":")).encode()
    header += b" " * (-(LENGTH_BYTES + len(header)) % ALIGNMENT)
    return b"".join([len(header).to_bytes(LENGTH_BYTES, "little"), header, *chunks])


def unpack(packed: bytes | memoryview) -> Arrays:
    """Read-only views into `packed`. Raises ValueError if it is not what `pack` wrote."""
    start = LENGTH_BYTES + int.from_bytes(packed[:LENGTH_BYTES], "little")
    try:
        return {
            name: np.frombuffer(packed, dtype, count, start + offset).reshape(shape)
            for name, dtype, shape, count, offset in _contents(bytes(packed[LENGTH_BYTES:start]))
        }
    except (TypeError, OverflowError) as error:
        raise ValueError("not a table of arrays") from error


@lru_cache(maxsize=16)
def _contents(header: bytes) -> list[tuple[str, np.dtype[Any], list[int], int, int]]:
    return [(name, np.dtype(kind), shape, math.prod(shape), offset) for name, kind, shape, offset in json.loads(header)]


def flatten(model: Any, prefix: str = "") -> Arrays:
    """The fields of a dataclass of arrays, each name after `prefix`."""
    return {prefix + field.name: np.asarray(getattr(model, field.name)) for field in fields(model)}


def section(arrays: Mapping[str, Any], prefix: str) -> Arrays:
    """The arrays whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def restore(kind: type[T], arrays: Mapping[str, Any], prefix: str = "") -> T:
    """The inverse of `flatten`."""
    return kind(**{field.name: arrays[prefix + field.name] for field in fields(kind)})  # type: ignore[arg-type]
