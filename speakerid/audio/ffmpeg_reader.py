"""M4A, WebM, AMR, video and whatever else FFmpeg reads. Importing this imports PyAV."""

from collections.abc import Iterator
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from speakerid.audio.reader import Chunk, Header, as_floats, check_layout, chunk_frames
from speakerid.audio.signatures import HEAD_BYTES, looks_like_media
from speakerid.errors import AudioError, NotAudioError

# Containers that hold their own sound. Playlists (hls, dash, concat) and the like are left out, and
# with no protocol allowed nothing but the file we hand over can be opened.
CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,eac3,flac,flv,iff,loas,matroska,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,mxf,nistsphere,ogg,qcp,rm,shn,tta,voc,w64,wav,wv"
)
OPTIONS = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
# These state no length, and FFmpeg's guess from the first packets' bit rate can be many times too long.
GUESSED_LENGTH = ("aac", "mp3", "mpeg", "mpegts")
SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
PREROLL_SECONDS = 1.0
LONGEST_PACKET_SECONDS = 1.0
DAMAGED = "the audio is damaged, cut short or in an unsupported codec; export it again, as WAV or FLAC"


class FfmpegReader:
    """Reads a file's first audio track."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        container = _open(file)
        self._unread: InputContainer | None = container
        try:
            self.header = _header(container)
        except AudioError:
            self.close()
            raise

    def chunks(self, start_seconds: float, end_seconds: float | None) -> Iterator[Chunk]:
        container, self._unread = self._unread or _open(self._file), None
        with container:
            stream = _audio_stream(container)
            sought = start_seconds > PREROLL_SECONDS and _seek(container, stream, start_seconds - PREROLL_SECONDS)
            seconds = None if sought else 0.0
            for time, (samples, rate) in _gathered(_frames(container, stream)):
                if seconds is None:
                    seconds = time - _origin_seconds(stream)
                first = max(0, round((start_seconds - seconds) * rate))
                last = len(samples) if end_seconds is None else round((end_seconds - seconds) * rate)
                if first < min(last, len(samples)):
                    yield Chunk(samples[first:last], rate)
                if last < len(samples):
                    return
                seconds += len(samples) / rate

    def close(self) -> None:
        if self._unread is not None:
            self._unread.close()


def _open(file: BinaryIO) -> InputContainer:
    file.seek(0)
    media = looks_like_media(file.read(HEAD_BYTES))
    file.seek(0)
    try:
        # FFmpeg takes hints from a file's name; opened from its descriptor, it has none.
        nameless = open(file.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115
        return av.open(nameless, "r", container_options=OPTIONS, metadata_errors="replace")
    except (av.FFmpegError, OSError, ValueError):
        if media:
            raise AudioError(DAMAGED) from None
        raise NotAudioError("not audio in a known format; give a recording such as WAV, FLAC, MP3 or M4A") from None


def _audio_stream(container: InputContainer) -> av.AudioStream:
    streams = container.streams.audio
    if not streams:
        raise NotAudioError("it has no audio track; give a recording with sound")
    # A phone's video may carry a spatial track that FFmpeg cannot decode beside an ordinary one.
    readable = [stream for stream in streams if stream.codec_context is not None and stream.codec_context.sample_rate]
    if not readable:
        raise AudioError(DAMAGED)
    return readable[0]


def _header(container: InputContainer) -> Header:
    codec = _audio_stream(container).codec_context
    name = container.format.name.split(",")[0]
    seconds = container.duration / av.time_base if container.duration and name not in GUESSED_LENGTH else None
    shown = {"mov": "MP4", "matroska": "Matroska"}.get(name, name.upper())
    encoding = codec.name.removesuffix("float").upper()
    return Header(codec.sample_rate, codec.channels, seconds, shown, encoding, False, encoding.startswith("PCM_F"))


def _origin_seconds(stream: av.AudioStream) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))


def _seek(container: InputContainer, stream: av.AudioStream, seconds: float) -> bool:
    if not stream.time_base:
        return False
    try:
        container.seek(int((seconds + _origin_seconds(stream)) / stream.time_base), stream=stream)
    except (av.FFmpegError, OverflowError):
        return False
    return True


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


def _gathered(frames: Iterator[av.AudioFrame]) -> Iterator[tuple[float, Chunk]]:
    """Chunks, each with the time stamp in seconds of the run of like frames that it belongs to."""
    queue, time, size = av.AudioFifo(), 0.0, 0
    for frame in frames:
        stamp, frame.pts = frame.time, None
        try:
            queue.write(frame)
        except ValueError:  # The rate, layout or sample type has changed.
            if rest := queue.read():
                yield time, _chunk(rest)
            queue, size = av.AudioFifo(), 0
            queue.write(frame)
        if not size:
            check_layout(frame.sample_rate, frame.layout.nb_channels)
            time, size = stamp or 0.0, chunk_frames(frame.layout.nb_channels)
        while queue.samples >= size and (full := queue.read(size)):
            yield time, _chunk(full)
    if size and (rest := queue.read()):
        yield time, _chunk(rest)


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
