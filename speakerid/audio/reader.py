"""What the readers of files and arrays have in common: a header, chunks at the native rate, and the limits."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from speakerid._support.arrays import Floats
from speakerid.errors import AudioError
from speakerid.settings import MAX_CHANNELS, MAX_FILE_HOURS, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE

CHUNK_SAMPLES = 2**18


class Header(NamedTuple):
    """What a recording says of itself."""

    sample_rate: int
    channels: int
    seconds: float | None
    format: str
    encoding: str
    bounded: bool
    """Whether the samples are integers, and so finite and within [-1, 1]."""
    any_scale: bool
    """Whether the samples are stored as plain numbers with no fixed full scale."""


class Chunk(NamedTuple):
    """Samples as [frames, channels]. Rate and channels may change within a broadcast or a joined file."""

    samples: Floats
    sample_rate: int


class Reader(Protocol):
    """One track of an opened recording. Its errors give the cause only: the caller knows what to call the source."""

    header: Header

    def chunks(self, start_seconds: float, end_seconds: float | None) -> Iterator[Chunk]:
        """The samples between two times, in chunks that are never empty."""


def chunk_frames(channels: int) -> int:
    """The same for every reader, so that an array is mixed down exactly as its file is."""
    return CHUNK_SAMPLES // channels


def as_floats(samples: NDArray[Any], full_scale: float | None) -> Floats:
    """A float copy, scaled to [-1, 1] if a full scale is given. Wide types stay wide, as they may not fit float32."""
    floats: Floats = samples.astype(np.float64 if samples.dtype.itemsize > 4 else np.float32)
    if full_scale is not None:
        floats *= 1 / full_scale
        if samples.dtype.kind == "u":
            floats -= 1
    return floats


def check_layout(sample_rate: float, channels: int) -> None:
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise AudioError(
            f"its sample rate of {sample_rate} Hz is outside {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz; "
            "correct the rate or resample it"
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"it has {channels} channels, outside 1 to {MAX_CHANNELS}; export the ones you need")


def check_number(kind: str, number: int | None, count: int) -> None:
    """That there is such a channel or track, if one is asked for."""
    if number is not None and number > count:
        raise AudioError(f"there is no {kind} {number}, as it has only {count}; pick another or mix them all")


def check_length(seconds: float) -> None:
    if seconds > MAX_FILE_HOURS * 3600:
        raise AudioError(
            f"it is, or claims to be, longer than the limit of {MAX_FILE_HOURS} hours; split it or export it again"
        )
