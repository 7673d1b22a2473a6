"""Finding the recordings in folders. Standard library only."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

from speakerid.audio.signatures import HEAD_BYTES, looks_like_media
from speakerid.sources import Source, each_source

# fmt: off
AUDIO_EXTENSIONS = frozenset({
    "3g2", "3ga", "3gp", "3gpp", "aac", "ac3", "aif", "aifc", "aiff", "amr", "ape", "asf", "au", "avi", "awb", "bwf",
    "caf", "dss", "flac", "flv", "m4a", "m4b", "m4v", "mka", "mkv", "mov", "mp2", "mp3", "mp4", "mpeg", "mpg", "oga",
    "ogg", "ogv", "opus", "rf64", "sph", "spx", "w64", "wav", "wave", "weba", "webm", "wma", "wmv", "wv",
})
# fmt: on
# What operating systems and file servers leave behind: deleted files, old versions and previews.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found"})


class AudioFiles:
    """The given paths with each folder replaced by the audio under it, lazily and in sorted order.

    Anything that is not a folder passes through as typed. So does a folder that cannot be listed, which
    the decoder then reports. `skipped` counts the files left out so far in the current pass.
    """

    def __init__(self, paths: Source | Iterable[Source]) -> None:
        self._paths = each_source(paths)
        self.skipped = 0

    def __iter__(self) -> Iterator[Any]:
        """Paths as text; any other source as it was given."""
        self.skipped = 0
        for given in self._paths:
            if not isinstance(given, str | os.PathLike):
                yield given
            elif (path := os.fspath(given)) != "-" and os.path.isdir(path):  # noqa: PTH112
                yield from self._walk(path)
            else:
                yield path

    def _walk(self, top: str) -> Iterator[str]:
        seen: set[tuple[int, int]] = set()
        pending = [(top, True)]
        while pending:
            path, is_folder = pending.pop()
            if is_folder:
                try:
                    pending += reversed(self._children(path, seen))
                except OSError:
                    yield path
            elif _is_audio(path):
                yield path
            else:
                self.skipped += 1

    def _children(self, folder: str, seen: set[tuple[int, int]]) -> list[tuple[str, bool]]:
        """Each path in a folder and whether it is a folder; nothing for a folder met before through a link."""
        status = os.stat(folder)  # noqa: PTH116
        identity = (status.st_dev, status.st_ino)
        if status.st_ino and identity in seen:
            return []
        seen.add(identity)
        children = []
        with os.scandir(folder) as entries:
            for entry in entries:
                is_folder, is_special = _kind(entry)
                if is_special or entry.name.startswith("._") or (is_folder and _is_hidden(entry.name)):
                    self.skipped += 1
                else:
                    children.append((entry.path, is_folder))
        return sorted(children)


def has_audio_extension(path: str) -> bool:
    _, dot, extension = path.rpartition(".")
    return bool(dot) and extension.lower() in AUDIO_EXTENSIONS


def _is_hidden(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in SYSTEM_FOLDERS


def _kind(entry: os.DirEntry[str]) -> tuple[bool, bool]:
    """Whether an entry is a folder, and whether it is a pipe or the like, which would block a reader."""
    try:
        if entry.is_file() or entry.is_dir():
            return entry.is_dir(), False
        entry.stat()
    except OSError:  # A broken link, to be reported if it is named like audio.
        return False, False
    return False, True


def _is_audio(path: str) -> bool:
    if has_audio_extension(path):
        return True
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return looks_like_media(file.read(HEAD_BYTES))
    except OSError:
        return False
