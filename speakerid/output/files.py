"""Writing a file that a user named: whole or not at all, and never over something that they would miss."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from speakerid._support.atomic import replacing
from speakerid._support.log import log_info
from speakerid.audio.files import has_audio_extension
from speakerid.audio.signatures import looks_like_media
from speakerid.errors import SettingError
from speakerid.sources import Clip

SIGNATURE_BYTES = 1 << 16
_SQLITE_HEADER = b"SQLite format 3\0"
_CORPUS_LISTS = ("speakers.csv", "iden_split.txt", "wav.scp", "utt2spk", "segments", "spk2utt")
_JOURNAL_SUFFIX = re.compile(r"-(journal|wal|shm)\Z", re.IGNORECASE)


class OutputFile:
    """A path that may be written. Make one before long work: it raises SettingError at once if the path is unfit.

    A store, its journal, a recording and the `inputs` are never replaced, under whatever name they are reached.

    Parameters
    ----------
    path
        A file, or a stream such as a pipe or /dev/stdout.
    signature
        A regular expression that is found in the first or last 64 KiB of this kind of output, and of no other file.
        Such a file is replaced without asking. None keeps every file that is not empty.
    inputs
        What the work reads: paths and `Clip`s. Anything else, such as None or an array, is passed over.
        A folder stands for the lists that make it a corpus.
    force
        Replace a file that lacks the signature too.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        signature: bytes | None = None,
        *,
        inputs: Iterable[object] = (),
        force: bool = False,
    ) -> None:
        self.path, self._signature, self._force = os.fspath(path), signature, force
        with self.explained():
            self._check(inputs)

    @contextmanager
    def open(self, *, private: bool = False) -> Iterator[BinaryIO]:
        """What is written in the block takes the file's place when the block ends without an error."""
        with self.explained():
            self._check(())  # The work may have taken hours.
            with self.open_stream() if self.is_stream() else replacing(self.path, private=private) as file:
                yield file
        log_info(__name__, "wrote %s", self.path)

    def write(self, content: bytes) -> None:
        with self.open() as file:
            file.write(content)

    def is_stream(self) -> bool:
        """Whether the path is a pipe, a terminal or the like, or the file that the shell sends our output to."""
        path = Path(self.path)
        return path.is_fifo() or path.is_char_device() or self._standard_descriptor() is not None

    def open_stream(self) -> BinaryIO:
        descriptor = self._standard_descriptor()
        return open(self.path if descriptor is None else os.dup(descriptor), "wb")  # noqa: PTH123

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns a failure to write into this package's error."""
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise SettingError(f"{self.path}: cannot be written ({error.strerror}); choose another path") from error

    def _standard_descriptor(self) -> int | None:
        for descriptor in (1, 2):
            with suppress(OSError):
                if (status := os.fstat(descriptor)).st_ino and os.path.samestat(status, Path(self.path).stat()):
                    return descriptor
        return None

    def _check(self, inputs: Iterable[object]) -> None:
        target = Path(os.path.realpath(self.path))
        with suppress(FileNotFoundError):
            target.stat()  # Raises for a name that is too long, which the questions below would pass over.
        is_stream, is_file = self.is_stream(), target.is_file()
        if is_stream and not is_file:
            return
        can_replace = os.access(target, os.W_OK) if is_file else not os.path.lexists(target)
        if not is_stream and not (can_replace and target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise SettingError(f"{self.path}: cannot be written; name a file in a folder that you can write to")
        content = _ends(target)
        if precious := _precious(target, content, inputs):
            raise SettingError(f"{self.path}: is {precious}, which is never overwritten; name another file")
        is_own = self._signature is not None and re.search(self._signature, content, re.DOTALL)
        if content and not (is_own or is_stream or self._force):
            cause = "already exists" + (", and holds something else" if self._signature else "")
            raise SettingError(f"{self.path}: {cause}; name another file, or replace it with --force")


def _precious(target: Path, content: bytes, inputs: Iterable[object]) -> str | None:
    """What a file is, if not even `force` may replace it."""
    if content.startswith(_SQLITE_HEADER):
        return "a store or another database"
    store, is_journal = _JOURNAL_SUFFIX.subn("", str(target))
    if is_journal and _ends(Path(store)).startswith(_SQLITE_HEADER):
        return "a store's journal"
    if content and (has_audio_extension(target.name) or looks_like_media(content)):
        return "a recording"
    if target.exists():
        for source in inputs:
            path = source.path if isinstance(source, Clip) else source
            if isinstance(path, str | os.PathLike) and any(_same(target, each) for each in _with_lists(Path(path))):
                return "an input"
    return None


def _with_lists(path: Path) -> list[Path]:
    """A path, and the lists of a corpus in its folder: one Kaldi list stands for the others too."""
    folder = path.parent if path.name in _CORPUS_LISTS else path
    return [path, *(folder / name for name in _CORPUS_LISTS)]


def _same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False


def _ends(path: Path) -> bytes:
    """The start and the end of a regular file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        start = file.read(SIGNATURE_BYTES)
        file.seek(max(len(start), path.stat().st_size - SIGNATURE_BYTES))
        return start + file.read()
