"""From any source to readers that suit its content."""

import os
import stat
from collections.abc import Sequence
from contextlib import ExitStack
from typing import BinaryIO

import numpy as np

from speakerid.audio.array_reader import ArrayReader
from speakerid.audio.lengths import with_true_length
from speakerid.audio.reader import Reader, check_number
from speakerid.audio.sndfile_reader import open_sndfile
from speakerid.errors import AudioError
from speakerid.sources import Clip, Source

MAX_PIPE_GIGABYTES = 4
COPY_BYTES = 2**20


def open_tracks(source: Source, sample_rate: int | None, track: int | None, stack: ExitStack) -> Sequence[Reader]:
    """A reader for one track, or for each of those that play together.

    Whatever needs closing is left on the stack; a caller's file object never is.
    """
    if isinstance(source, np.ndarray):
        check_number("track", track, 1)
        return [ArrayReader(source, sample_rate)]
    if isinstance(source, Clip):
        source = source.path
    if isinstance(source, str | os.PathLike):
        file, size_bytes = _open_path(os.fspath(source), stack)
    elif hasattr(source, "read"):
        file, size_bytes = _copy(source, stack)
    else:
        raise AudioError(f"{type(source).__name__} is not a recording; pass a path, a binary file or a NumPy array")
    if not size_bytes:
        raise AudioError("it is empty (0 bytes); record or copy it again")
    view = with_true_length(file, size_bytes)
    if reader := open_sndfile(view):
        stack.callback(reader.close)
        check_number("track", track, 1)
        return [reader]
    from speakerid.audio.ffmpeg_reader import open_ffmpeg

    readers = open_ffmpeg(view, track)
    stack.callback(readers[0].close)
    return readers


def _open_path(path: str, stack: ExitStack) -> tuple[BinaryIO, int]:
    try:
        file = stack.enter_context(open(path, "rb", buffering=0))  # noqa: PTH123, SIM115
    except (FileNotFoundError, NotADirectoryError):
        if "://" in path:
            raise AudioError("only local files are read; download it first") from None
        raise AudioError("no such file; check the path") from None
    except IsADirectoryError:
        raise AudioError("it is a folder; name a recording in it") from None
    except PermissionError:
        raise AudioError("permission denied; make it readable") from None
    except ValueError:
        raise AudioError("not a valid file name; check the path") from None
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode):
        return file, status.st_size
    if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
        raise AudioError("it is a device; name a recording")
    return _copy(file, stack)


def _copy(stream: BinaryIO, stack: ExitStack) -> tuple[BinaryIO, int]:
    """Copy a stream to a nameless temporary file: decoders seek, and an M4A's index comes last."""
    import tempfile

    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    try:
        seekable = hasattr(stream, "seekable") and stream.seekable()
        if seekable:
            stream.seek(0)
        if not isinstance(stream.read(0), bytes):
            raise AudioError("it is open as text; open it with mode 'rb'")
        while data := stream.read(COPY_BYTES):
            copy.write(data)
            if not seekable and copy.tell() > MAX_PIPE_GIGABYTES * 2**30:
                raise AudioError(f"more than {MAX_PIPE_GIGABYTES} GB came through a pipe; save it as a file")
    except ValueError:
        raise AudioError("it is closed or not open for reading; open it with mode 'rb'") from None
    copy.flush()
    return stack.enter_context(open(copy.fileno(), "rb", buffering=0, closefd=False)), copy.tell()
