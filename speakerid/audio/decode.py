"""Any recording as 16 kHz mono float32."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.levels import gain_for, tamed
from speakerid.audio.mixdown import Mixdown, mix_tracks
from speakerid.audio.opening import open_tracks
from speakerid.audio.reader import Chunk, Reader, check_layout, check_length, check_number
from speakerid.audio.resample import Resampler
from speakerid.errors import AudioError, SettingError
from speakerid.settings import MAX_CHANNELS, MAX_FILE_HOURS, SAMPLE_RATE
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
    tracks: int = 1
    """How many audio tracks were read. The rate, channels and format are those of the first."""


def read_blocks(
    source: Source, *, sample_rate: int | None = None, channel: int | None = None, track: int | None = None
) -> Iterator[Floats]:
    """Yield a recording as finite 16 kHz mono float32 blocks, none empty, in bounded memory.

    Each sample lies at the time that a player shows for it: a gap or a late start is silence.
    Raises AudioError, or NotAudioError, as it is iterated.

    Args:
        source: A path, a `Clip`, a binary file or an array.
        sample_rate: Needed for an array, and ignored for a file.
        channel: One channel, counted from 1. Without it the channels are mixed.
        track: One audio track, counted from 1. Without it the tracks are mixed, except for other languages.
    """
    with _opened(source, sample_rate, channel, track) as readers:
        tracks = [_mono_blocks(_native_chunks(reader, source, channel)) for reader in readers]
        is_empty = True
        for block in tracks[0] if len(tracks) == 1 else mix_tracks(tracks):
            is_empty = False
            yield block
        _check_found(source, is_empty=is_empty)


def load(
    source: Source, *, sample_rate: int | None = None, channel: int | None = None, track: int | None = None
) -> Floats:
    """A whole recording as [samples] of 16 kHz mono float32: the blocks of `read_blocks`, joined."""
    blocks = list(read_blocks(source, sample_rate=sample_rate, channel=channel, track=track))
    return blocks[0] if len(blocks) == 1 else np.concatenate([np.empty(0, np.float32), *blocks])


def probe(
    source: Source, *, sample_rate: int | None = None, channel: int | None = None, track: int | None = None
) -> AudioInfo:
    """Describe what `read_blocks` reads with the same arguments, going through all of it in bounded memory."""
    with _opened(source, sample_rate, channel, track) as readers:
        lengths, shares = zip(*(_measured(reader, source, channel) for reader in readers), strict=True)
        _check_found(source, is_empty=not max(lengths))
    header = readers[0].header
    name = header.format if header.format == header.encoding else f"{header.format} ({header.encoding})"
    return AudioInfo(header.sample_rate, header.channels, max(lengths), name, max(shares), len(readers))


def stated_seconds(path: str | os.PathLike[str]) -> float | None:
    """The length that a file's header gives, if it gives one. Nothing is decoded."""
    with _opened(path, None, None, None) as readers:
        return readers[0].header.seconds


@contextmanager
def _opened(
    source: Source, sample_rate: int | None, channel: int | None, track: int | None
) -> Iterator[Sequence[Reader]]:
    """A reader for each wanted track, within the limits. Errors raised while they are open get the source's name."""
    for kind, number in (("channel", channel), ("track", track)):
        if number is not None and (not isinstance(number, Integral) or number < 1):
            raise SettingError(f"{describe(source)}: there is no {kind} {number!r}; {kind}s count from 1")
    try:
        with ExitStack() as stack:
            readers = open_tracks(source, sample_rate, track, stack)
            if len(readers) > MAX_CHANNELS:
                raise AudioError(f"it has {len(readers)} audio tracks, more than {MAX_CHANNELS}; pick one")
            for reader in readers:
                check_layout(reader.header.sample_rate, reader.header.channels)
                check_length(reader.header.seconds or 0)
            check_number("channel", channel, max(reader.header.channels for reader in readers))
            yield [reader for reader in readers if reader.header.channels >= (channel or 1)]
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
            check_number("channel", channel, samples.shape[1])
            samples = samples[:, channel - 1 : channel]
        yield Chunk(samples if reader.header.bounded else tamed(samples, gain), rate)


def _mono_blocks(chunks: Iterator[Chunk]) -> Iterator[Floats]:
    mixdown, resampler = Mixdown(), Resampler(SAMPLE_RATE)
    for samples, rate in chunks:
        if rate != resampler.sample_rate:
            if len(block := resampler.finish()):
                yield block
            resampler = Resampler(rate)
        if len(block := resampler.push(mixdown.push(samples))):
            yield block
    if len(block := resampler.finish()):
        yield block


def _measured(reader: Reader, source: Source, channel: int | None) -> tuple[float, float]:
    """A track's seconds, and the share of its samples that are clipped."""
    full_scale = COARSE_FULL_SCALE.get(reader.header.encoding, FULL_SCALE)
    seconds, frames, clipped = 0.0, 0, 0
    for samples, rate in _native_chunks(reader, source, channel):
        seconds += len(samples) / rate
        frames += len(samples)
        clipped += max(int(np.count_nonzero(np.abs(side) >= full_scale)) for side in samples.T)
    return seconds, clipped / max(frames, 1)


def _stretch(source: Source) -> tuple[float, float | None]:
    if not isinstance(source, Clip):
        return 0.0, None
    start, end = source.start_seconds, math.inf if source.end_seconds is None else source.end_seconds
    if not 0 <= start < end:
        raise AudioError("a clip must start at 0 s or later and end after it starts; check its times")
    longest = MAX_FILE_HOURS * 3600
    return min(start, longest), None if end > longest else end


def _check_found(source: Source, *, is_empty: bool) -> None:
    if is_empty and isinstance(source, Clip) and source.start_seconds:
        raise AudioError("the recording has nothing at that time; check the start, which is in seconds")
