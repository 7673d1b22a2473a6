"""The options that every recording of one call is decoded with."""

from collections.abc import Iterator
from typing import NamedTuple

from speakerid._support.arrays import Floats
from speakerid.audio.decode import read_blocks
from speakerid.sources import Source


class Decoding(NamedTuple):
    """The keyword arguments of `read_blocks`."""

    sample_rate: int | None = None
    channel: int | None = None
    track: int | None = None

    def blocks(self, source: Source) -> Iterator[Floats]:
        return read_blocks(source, **self._asdict())
