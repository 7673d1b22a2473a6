"""WAV, FLAC, Ogg, MP3 and whatever else libsndfile reads."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import soundfile

from speakerid._support.interrupts import uninterrupted
from speakerid.audio.reader import Chunk, Header, as_floats, chunk_frames
from speakerid.audio.signatures import ID3V1_BYTES, regular_start
from speakerid.audio.view import View

UNKNOWN_FRAMES = 2**63 - 1  # SF_COUNT_MAX
BOUNDLESS = b"\xff" * 4
"""The size of a WAV file past 4 GB, where libsndfile stops."""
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

    def __init__(self, view: View, sound: _ForwardFile) -> None:
        self._view, self._sound, self._at_start = view, sound, True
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
        wanted_end = UNKNOWN_FRAMES if end_seconds is None else round(end_seconds * rate)
        end = min(self._frames, wanted_end)
        try:
            if position < end and (position or not self._at_start):
                with _guarded(self._view):
                    self._sound.seek(position)
            self._at_start = False
            while position < end:
                samples = np.empty((min(chunk_frames(channels), end - position), channels), dtype)
                with _guarded(self._view):
                    count = self._sound.buffer_read_into(samples, dtype)
                if not count:
                    return
                position += count
                yield Chunk(as_floats(samples[:count], 2.0**15) if dtype == "int16" else samples[:count], rate)
            if end == wanted_end or not self._holds_more_than_stated():
                return
        except soundfile.LibsndfileError:
            pass
        from speakerid.audio.ffmpeg_reader import open_ffmpeg

        yield from open_ffmpeg(self._view, None)[0].chunks(position / rate, end_seconds)

    def close(self) -> None:
        self._sound.close()

    def _holds_more_than_stated(self) -> bool:
        """Whether FLAC, which counts its length in samples and not in bytes, has left some of the file unread."""
        return self.header.format == "FLAC" and self._view.file.tell() < self._view.size_bytes - ID3V1_BYTES


def open_sndfile(view: View) -> SndfileReader | None:
    """A reader for a view of an unbuffered file, or None if libsndfile cannot read all of it."""
    start = regular_start(view.file, view.size_bytes)
    if start is None or view.patch == BOUNDLESS:
        return None
    view.file.seek(start)
    try:
        # A descriptor is quicker than a view. It is a copy since libsndfile closes it on failure.
        with _guarded(view):
            return SndfileReader(view, _ForwardFile(view.copy() if view.patch else os.dup(view.file.fileno()), "r"))
    except soundfile.LibsndfileError:
        return None


def _guarded(view: View) -> AbstractContextManager[None]:
    """Only a patched view is read through callbacks, which would swallow Ctrl-C."""
    return uninterrupted() if view.patch else nullcontext()
