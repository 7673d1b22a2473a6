"""M4A, WebM, AMR, video and whatever else FFmpeg reads. Importing this imports PyAV."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from speakerid._support.interrupts import uninterrupted
from speakerid.audio.clock import between, placed
from speakerid.audio.reader import Chunk, Header, as_floats, check_layout, check_number, chunk_frames
from speakerid.audio.signatures import HEAD_BYTES, looks_like_media
from speakerid.audio.view import View
from speakerid.errors import AudioError, NotAudioError

# Containers that hold their own sound. Playlists (hls, dash, concat) and the like are left out, and
# with no protocol allowed nothing but the file we hand over can be opened.
CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,eac3,flac,flv,iff,loas,matroska,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,mxf,nistsphere,ogg,qcp,rm,shn,tta,voc,w64,wav,wv"
)
OPTIONS = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
# A broadcast has no list of its tracks, and FFmpeg would give up on one that starts five seconds in.
OPTIONS |= {"analyzeduration": str(600 * av.time_base), "probesize": str(2**25)}
# Before version 19, PyAV raises on a tag that is not UTF-8 unless told otherwise. Since then it has no such argument.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
# These hold time stamps. For the rest FFmpeg makes them up, and counting samples is surer.
STAMPED = ("asf", "avi", "flac", "flv", "matroska", "mov", "mpeg", "mpegts", "mxf", "ogg", "rm")
# Seeking goes astray where the stamps or the rate can start anew, and where it goes by a compressed track's byte rate.
RESTARTING = ("aac", "mpeg", "mpegts", "ogg")
SOUGHT_BY_BYTE_RATE = ("aiff", "au", "voc", "w64", "wav")
# These state no length, and FFmpeg's guess from the first packets' bit rate can be many times too long.
GUESSED_LENGTH = ("aac", "mp3", "mpeg", "mpegts")
SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
PREROLL_SECONDS = 1.0
LONGEST_PACKET_SECONDS = 1.0
DAMAGED = "the audio is damaged, cut short or in an unsupported codec; export it again, as WAV or FLAC"


class FfmpegReader:
    """Reads one audio track, on the clock that a player shows."""

    def __init__(self, view: View, stream: av.AudioStream, unread: InputContainer | None) -> None:
        self._view, self._index, self._unread = view, stream.index, unread
        container, codec = stream.container, stream.codec_context
        assert isinstance(container, InputContainer)
        name, encoding = container.format.name.split(",")[0], codec.name.removesuffix("float").upper()
        seconds = container.duration / av.time_base if container.duration and name not in GUESSED_LENGTH else None
        shown = {"mov": "MP4", "matroska": "Matroska"}.get(name, name.upper())
        any_scale = encoding.startswith("PCM_F")
        self.header = Header(codec.sample_rate, codec.channels, seconds, shown, encoding, False, any_scale)
        self._is_stamped = name in STAMPED
        self._can_seek = name not in RESTARTING and (name not in SOUGHT_BY_BYTE_RATE or encoding.startswith("PCM"))
        # A player's zero is the start of the earliest track, the picture included. Just before zero lies only priming.
        start_seconds = (container.start_time or 0) / av.time_base
        self._origin_seconds = 0.0 if -PREROLL_SECONDS < start_seconds < 0 else start_seconds

    def chunks(self, start_seconds: float, end_seconds: float | None) -> Iterator[Chunk]:
        chunks = _uninterrupted(self._chunks_from(start_seconds))
        return between(chunks, start_seconds, math.inf if end_seconds is None else end_seconds)

    def close(self) -> None:
        if self._unread is not None:
            self._unread.close()

    def _chunks_from(self, start_seconds: float) -> Iterator[tuple[float, Chunk]]:
        """Chunks with their times, from `start_seconds` or earlier."""
        if self._can_seek and start_seconds > PREROLL_SECONDS:
            with self._container() as container:
                stream, first = self._stream(container), None
                frames = _frames(container, stream)
                with suppress(av.FFmpegError, OverflowError, ZeroDivisionError, AudioError):
                    target = start_seconds - PREROLL_SECONDS + self._origin_seconds
                    container.seek(int(target / (stream.time_base or 0)), stream=stream)
                    first = next(frames, None)
                if first and first.time is not None and (landed := first.time - self._origin_seconds) <= start_seconds:
                    yield from _gathered(self._placed(chain([first], frames), landed))
                    return
        with self._container() as container:
            yield from _gathered(self._placed(_frames(container, self._stream(container)), 0.0))

    def _container(self) -> InputContainer:
        container, self._unread = self._unread or _open(self._view), None
        return container

    def _stream(self, container: InputContainer) -> av.AudioStream:
        return next(stream for stream in container.streams.audio if stream.index == self._index)

    def _placed(self, frames: Iterable[av.AudioFrame], start_seconds: float) -> Iterator[tuple[float, av.AudioFrame]]:
        def described(frame: av.AudioFrame) -> tuple[float | None, float, av.AudioFrame]:
            stamp = frame.time if self._is_stamped else None
            return None if stamp is None else stamp - self._origin_seconds, frame.samples / frame.sample_rate, frame

        return placed(map(described, frames), start_seconds)


def open_ffmpeg(view: View, track: int | None) -> list[FfmpegReader]:
    """A reader for one audio track, counted from 1, or for each of those that play together. Close the first."""
    with uninterrupted():
        container = _open(view)
    try:
        first, *others = _chosen(container.streams.audio, track)
    except AudioError:
        container.close()
        raise
    return [FfmpegReader(view, first, container), *(FfmpegReader(view, stream, None) for stream in others)]


def _open(view: View) -> InputContainer:
    try:
        return av.open(view.copy(), "r", container_options=OPTIONS, **LENIENT_TAGS)
    except (av.FFmpegError, OSError, ValueError):
        if looks_like_media(view.copy().read(HEAD_BYTES) or b""):
            raise AudioError(DAMAGED) from None
        raise NotAudioError("not audio in a known format; give a recording such as WAV, FLAC, MP3 or M4A") from None


def _chosen(streams: tuple[av.AudioStream, ...], track: int | None) -> list[av.AudioStream]:
    if not streams:
        raise NotAudioError("it has no audio track; give a recording with sound")
    check_number("track", track, len(streams))
    wanted = streams if track is None else [streams[track - 1]]
    # A phone's video may carry a spatial track that FFmpeg cannot decode beside an ordinary one.
    readable = [stream for stream in wanted if stream.codec_context is not None and stream.codec_context.sample_rate]
    if not readable:
        raise AudioError(DAMAGED)
    if len({_language(stream) for stream in readable} - {"und"}) < 2:
        return readable
    played = next((stream for stream in readable if stream.disposition & Disposition.default), readable[0])
    return [stream for stream in readable if _language(stream) == _language(played)]


def _language(stream: av.AudioStream) -> str:
    return stream.metadata.get("language", "").lower() or "und"


def _uninterrupted(chunks: Iterator[tuple[float, Chunk]]) -> Iterator[tuple[float, Chunk]]:
    while True:
        with uninterrupted():
            chunk = next(chunks, None)
        if chunk is None:
            return
        yield chunk


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Every frame that decodes. A rejected packet, such as AMR comfort noise, leaves silence in its place."""
    decoded = rejected = False
    try:
        for packet in container.demux(stream):
            try:
                frames = stream.decode(packet)
                decoded = decoded or bool(frames)
            except av.FFmpegError:
                frames, rejected = _silence(packet, stream), True
            yield from frames
    except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a track that appears midway.
        rejected = True
    if rejected and not decoded:
        raise AudioError(DAMAGED)


def _silence(packet: "av.Packet[av.AudioStream]", stream: av.AudioStream) -> list[av.AudioFrame]:
    codec = stream.codec_context
    seconds = min(float((packet.duration or 0) * (stream.time_base or 0)), LONGEST_PACKET_SECONDS)
    check_layout(codec.sample_rate, codec.channels)
    count = round(seconds * codec.sample_rate)
    if not count or codec.format is None:
        return []
    frame = av.AudioFrame(format=codec.format, layout=codec.layout, samples=count)
    frame.sample_rate, frame.pts = codec.sample_rate, packet.pts
    if stream.time_base:
        frame.time_base = stream.time_base
    zero = b"\x80" if codec.format.name.startswith("u8") else b"\0"
    for plane in frame.planes:
        plane.update(zero * plane.buffer_size)
    return [frame]


def _gathered(frames: Iterable[tuple[float, av.AudioFrame]]) -> Iterator[tuple[float, Chunk]]:
    """Joins like frames that follow on from each other into chunks, each with the time at which it starts."""
    queue, start, end, kind = av.AudioFifo(), 0.0, 0.0, None
    for seconds, frame in frames:
        rate, channels = frame.sample_rate, frame.layout.nb_channels
        if seconds != end or kind != (rate, frame.layout.name, frame.format.name):
            if kind and (rest := queue.read()):
                yield start, _chunk(rest)
            check_layout(rate, channels)
            queue, start, kind = av.AudioFifo(), seconds, (rate, frame.layout.name, frame.format.name)
        frame.pts, end = None, seconds + frame.samples / rate
        queue.write(frame)
        while queue.samples >= chunk_frames(channels) and (full := queue.read(chunk_frames(channels))):
            yield start, _chunk(full)
            start += full.samples / rate
    if kind and (rest := queue.read()):
        yield start, _chunk(rest)


def _chunk(frame: av.AudioFrame) -> Chunk:
    dtype, channels = np.dtype(SAMPLE_TYPES[frame.format.packed.name]), frame.layout.nb_channels
    # In PyAV 14, frame.planes reads past the end when there are eight planes or more.
    if frame.format.is_planar and channels >= 8:
        frame.pts = None
        frame = av.AudioResampler(format=frame.format.packed).resample(frame)[0]
    count = frame.samples * (1 if frame.format.is_planar else channels)
    planes = np.stack([np.frombuffer(memoryview(plane), dtype, count) for plane in frame.planes])
    samples = planes.T if frame.format.is_planar else planes.reshape(-1, channels)
    return Chunk(as_floats(samples, None if dtype.kind == "f" else 2.0 ** (8 * dtype.itemsize - 1)), frame.sample_rate)
