"""A NumPy array as a recording."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speakerid.audio.reader import Chunk, Header, as_floats, check_layout, chunk_frames
from speakerid.errors import AudioError


class ArrayReader:
    """Reads [frames], [frames, channels] or [channels, frames]: the longer axis is time."""

    def __init__(self, array: NDArray[Any], sample_rate: int | None) -> None:
        rate = _whole_rate(sample_rate)
        if array.dtype.kind not in "iuf":
            raise AudioError(f"samples of type {array.dtype} are not audio; pass integers or floats")
        if array.ndim not in (1, 2):
            raise AudioError(f"shape {array.shape} is not audio; pass [frames] or [frames, channels]")
        self._frames = _as_frames(np.asarray(array))
        frames, channels = self._frames.shape
        check_layout(rate, channels)
        self._full_scale = _full_scale(self._frames)
        bounded = self._full_scale is not None
        self.header = Header(rate, channels, frames / rate, "array", array.dtype.name, bounded, not bounded)

    def chunks(self, start_seconds: float, end_seconds: float | None) -> Iterator[Chunk]:
        rate, step = self.header.sample_rate, chunk_frames(self.header.channels)
        frames = self._frames[round(start_seconds * rate) : None if end_seconds is None else round(end_seconds * rate)]
        for first in range(0, len(frames), step):
            yield Chunk(as_floats(frames[first : first + step], self._full_scale), rate)


def _whole_rate(sample_rate: object) -> int:
    if sample_rate is None:
        raise AudioError("an array has no sample rate of its own; pass sample_rate")
    if not isinstance(sample_rate, Real) or not math.isfinite(sample_rate):
        raise AudioError(f"sample_rate is {sample_rate!r}; pass a number of hertz, such as 16000")
    return round(float(sample_rate))


def _as_frames(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim == 1 or not array.size:
        return array.reshape(array.size, 1)
    return array.T if array.shape[0] < array.shape[1] else array


def _full_scale(array: NDArray[Any]) -> float | None:
    """None where the type says nothing of the scale, as for floats and for the int64 of a Python list."""
    if array.dtype.kind == "f" or array.dtype.itemsize > 4:
        return None
    widened = array.dtype.kind == "i" and array.dtype.itemsize == 4
    if widened and array.min(initial=0) >= -(2**15) and array.max(initial=0) < 2**15:
        return 2.0**15
    return 2.0 ** (8 * array.dtype.itemsize - 1)
