"""A file as a decoder should see it."""

import io
import os
from typing import Any, BinaryIO


class View(io.RawIOBase):
    """The first `size_bytes` of a file, with `patch` laid over it at `patch_at`.

    It has its own position, so several decoders can share a file, and no name for them to take hints from.
    A decoder reaches it through callbacks, where Ctrl-C would be swallowed: call the decoder `uninterrupted`.
    """

    def __init__(self, file: BinaryIO, size_bytes: int, patch_at: int = 0, patch: bytes = b"") -> None:
        self.file, self.size_bytes, self.patch_at, self.patch = file, size_bytes, patch_at, patch
        self._position = 0

    def copy(self) -> "View":
        """Another view of the same bytes, at their start."""
        return View(self.file, self.size_bytes, self.patch_at, self.patch)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size_bytes)[whence]
        if position < 0:
            return -1
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        start = self.file.seek(min(self._position, self.size_bytes))
        data = self.file.read(min(len(buffer), self.size_bytes - start))
        buffer[: len(data)] = data
        first, last = max(start, self.patch_at), min(start + len(data), self.patch_at + len(self.patch))
        if first < last:
            buffer[first - start : last - start] = self.patch[first - self.patch_at : last - self.patch_at]
        self._position += len(data)
        return len(data)
