"""Any recording as 16 kHz mono float32."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.levels import gain_for, tamed
from speakerid.audio.mixdown import Mixdown
from speakerid.audio.opening import open_reader
from speakerid.audio.reader import Chunk, Reader, check_layout, check_length
from speakerid.audio.resample import Resampler
from speakerid.errors import AudioError, SettingError
from speakerid.settings import MAX_FILE_HOURS, SAMPLE_RATE
from speakerid.sources import Clip, Source, describe

__all__ = ["AudioInfo", "Resampler", "load", "probe", "read_blocks"]

FULL_SCALE = 0.999
# The largest sample of these encodings falls short of 1 (G.711's are 32124 and 32256 of 32768).
COARSE_FULL_SCALE = {"ULAW": 0.98, "ALAW": 0.98, "PCM_U8": 0.99, "PCM_S8": 0.99, "int8": 0.99, "uint8": 0.99}


@dataclass(frozen=True)
class AudioInfo:
    """A recording as it is stored. `seconds` is counted, not taken from the header."""

    sample_rate: int
    channels: int
    seconds: float
    format: str
    clipped_share: float
    """The share of samples at full scale or beyond, at the native rate, in the worst channel."""


def read_blocks(source: Source, *, sample_rate: int | None = None, channel: int | None = None) -> Iterator[Floats]:
    """Yield a recording as finite 16 kHz mono float32 blocks, none empty, in bounded memory.

    `sample_rate` is needed for an array and ignored for a file. `channel` counts from 1; without it the
    channels are mixed. Raises AudioError, or NotAudioError, as it is iterated.
    """
    with _opened(source, sample_rate, channel) as reader:
        mixdown, resampler = Mixdown(), Resampler(SAMPLE_RATE)
        for samples, rate in _native_chunks(reader, source, channel):
            if rate != resampler.sample_rate:
                if len(block := resampler.finish()):
                    yield block
                resampler = Resampler(rate)
            if len(block := resampler.push(mixdown.push(samples))):
                yield block
        if len(block := resampler.finish()):
            yield block


def load(source: Source, *, sample_rate: int | None = None, channel: int | None = None) -> Floats:
    """A whole recording as [samples] of 16 kHz mono float32: the blocks of `read_blocks`, joined."""
    blocks = list(read_blocks(source, sample_rate=sample_rate, channel=channel))
    return blocks[0] if len(blocks) == 1 else np.concatenate([np.empty(0, np.float32), *blocks])


def probe(source: Source, *, sample_rate: int | None = None, channel: int | None = None) -> AudioInfo:
    """Describe a recording, reading all of it in bounded memory."""
    with _opened(source, sample_rate, channel) as reader:
        header = reader.header
        full_scale = COARSE_FULL_SCALE.get(header.encoding, FULL_SCALE)
        seconds, frames, clipped = 0.0, 0, 0
        for samples, rate in _native_chunks(reader, source, channel):
            seconds += len(samples) / rate
            frames += len(samples)
            clipped += max(int(np.count_nonzero(np.abs(side) >= full_scale)) for side in samples.T)
    name = header.format if header.format == header.encoding else f"{header.format} ({header.encoding})"
    return AudioInfo(header.sample_rate, header.channels, seconds, name, clipped / max(frames, 1))


def stated_seconds(path: str | os.PathLike[str]) -> float | None:
    """The length that a file's header gives, if it gives one. Nothing is decoded."""
    with _opened(path, None, None) as reader:
        return reader.header.seconds


@contextmanager
def _opened(source: Source, sample_rate: int | None, channel: int | None) -> Iterator[Reader]:
    """A reader within the limits. Errors raised while it is open get the source's name."""
    if channel is not None and (not isinstance(channel, Integral) or channel < 1):
        raise SettingError(f"{describe(source)}: there is no channel {channel!r}; channels count from 1")
    try:
        with ExitStack() as stack:
            reader = open_reader(source, sample_rate, stack)
            check_layout(reader.header.sample_rate, reader.header.channels)
            check_length(reader.header.seconds or 0)
            _check_channel(channel, reader.header.channels)
            yield reader
    except AudioError as error:
        raise type(error)(f"{describe(source)}: {error}") from None
    except OSError as error:
        raise AudioError(f"{describe(source)}: cannot be read ({error.strerror or error}); check the file") from error


def _native_chunks(reader: Reader, source: Source, channel: int | None) -> Iterator[Chunk]:
    """Finite float32 chunks of the wanted stretch and channel."""
    start, end = _stretch(source)
    gain = gain_for(chunk.samples for chunk in reader.chunks(start, end)) if reader.header.any_scale else 1.0
    seconds = 0.0
    for samples, rate in reader.chunks(start, end):
        seconds += len(samples) / rate
        check_length(seconds - 1e-6)  # Rounding in the sum must not refuse a file exactly at the limit.
        if channel is not None:
            _check_channel(channel, samples.shape[1])
            samples = samples[:, channel - 1 : channel]
        yield Chunk(samples if reader.header.bounded else tamed(samples, gain), rate)
    if start and not seconds:
        raise AudioError("the recording has nothing at that time; check the start, which is in seconds")


def _stretch(source: Source) -> tuple[float, float | None]:
    if not isinstance(source, Clip):
        return 0.0, None
    start, end = source.start_seconds, math.inf if source.end_seconds is None else source.end_seconds
    if not 0 <= start < end:
        raise AudioError("a clip must start at 0 s or later and end after it starts; check its times")
    longest = MAX_FILE_HOURS * 3600
    return min(start, longest), None if end > longest else end


def _check_channel(channel: int | None, channels: int) -> None:
    if channel is not None and channel > channels:
        raise AudioError(f"there is no channel {channel}, as it has only {channels}; pick another or mix them all")
