"""WAV, FLAC, Ogg, MP3 and whatever else libsndfile reads."""

import os
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import soundfile

from speakerid.audio.reader import Chunk, Header, as_floats, chunk_frames
from speakerid.audio.signatures import regular_start

UNKNOWN_FRAMES = 2**63 - 1  # SF_COUNT_MAX
LARGEST_BARE_HEADER_BYTES = 1024
FLOAT_ENCODINGS = ("FLOAT", "DOUBLE")
# NumPy turns uncompressed 16-bit samples into floats more quickly than libsndfile does.
READ_TYPES = {"PCM_16": "int16", "DOUBLE": "float64"}
LOSSY_FORMATS = ("OGG", "MP3")


class _ForwardFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # soundfile seeks after each read of a seekable file, which makes FLAC decode again, restarts
        # the MP3 decoder, and fails where a FLAC file has no length. seek() itself still works.
        return False


class SndfileReader:
    """Reads through libsndfile. FFmpeg, which can step over damage, takes over where that fails."""

    def __init__(self, file: BinaryIO, sound: _ForwardFile) -> None:
        self._file, self._sound, self._at_start = file, sound, True
        self._frames = sound.frames
        rate, container, encoding = sound.samplerate, sound.format, sound.subtype
        seconds = None if self._frames == UNKNOWN_FRAMES else self._frames / rate
        any_scale = encoding in FLOAT_ENCODINGS
        bounded = not any_scale and container not in LOSSY_FORMATS
        self.header = Header(rate, sound.channels, seconds, container, encoding, bounded, any_scale)

    def chunks(self, start_seconds: float, end_seconds: float | None) -> Iterator[Chunk]:
        rate, channels = self.header.sample_rate, self.header.channels
        dtype = "float32" if self.header.format == "FLAC" else READ_TYPES.get(self.header.encoding, "float32")
        position = round(start_seconds * rate)
        end = self._frames if end_seconds is None else min(self._frames, round(end_seconds * rate))
        try:
            if position < end and (position or not self._at_start):
                self._sound.seek(position)
            self._at_start = False
            while position < end:
                samples = np.empty((min(chunk_frames(channels), end - position), channels), dtype)
                count = self._sound.buffer_read_into(samples, dtype)
                if not count:
                    return
                position += count
                yield Chunk(as_floats(samples[:count], 2.0**15) if dtype == "int16" else samples[:count], rate)
        except soundfile.LibsndfileError:
            yield from self._salvage(position / rate, end_seconds)

    def close(self) -> None:
        self._sound.close()

    def _salvage(self, start_seconds: float, end_seconds: float | None) -> Iterator[Chunk]:
        from speakerid.audio.ffmpeg_reader import FfmpegReader

        yield from FfmpegReader(self._file).chunks(start_seconds, end_seconds)


def open_sndfile(file: BinaryIO, size_bytes: int) -> SndfileReader | None:
    """A reader for an unbuffered file, or None if libsndfile cannot read all of it."""
    start = regular_start(file, size_bytes)
    if start is None:
        return None
    file.seek(start)
    try:
        # A descriptor has no extension to go by. It is a copy since libsndfile closes it on failure.
        sound = _ForwardFile(os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        return None
    if not sound.frames and size_bytes > LARGEST_BARE_HEADER_BYTES:
        # A recorder that died never went back to write the length.
        sound.close()
        return None
    return SndfileReader(file, sound)
