"""Lines of a list or table, and the audio files that they name."""

import os
from collections.abc import Iterator
from pathlib import Path

from speakerid.errors import CorpusError

MAX_LIST_MEGABYTES = 512
# Where the parts of a VoxCeleb download land, relative to its lists.
VOXCELEB_FOLDERS = ("wav", "dev/wav", "test/wav", "vox1_dev_wav/wav", "vox1_test_wav/wav")


def read_text(path: str) -> str:
    """A UTF-8 file, with every kind of line end turned into a newline."""
    limit = MAX_LIST_MEGABYTES * 2**20
    not_text = CorpusError(f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, 'CSV UTF-8')")
    parts = []
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            while part := file.read(2**20):
                if "\0" in part:
                    raise not_text
                parts.append(part)
                if len(parts) * 2**20 > limit:
                    raise CorpusError(f"{path}: larger than the limit of {MAX_LIST_MEGABYTES} MB; split it")
    except UnicodeDecodeError:
        raise not_text from None
    except OSError as error:
        raise CorpusError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    return "".join(parts)


def list_lines(path: str, text: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line that is neither blank nor a comment, trimmed, after what to call it in a message."""
    for number, raw in enumerate((read_text(path) if text is None else text).split("\n"), 1):
        line = raw.strip()
        if line and not line.startswith(("# ", "##", ";;")) and line != "#":
            yield f"{path}, line {number}", line


def quoted(text: str) -> str:
    """A user's text for a message: on one line and not too long."""
    return repr(text if len(text) <= 200 else f"{text[:200]}...")


class Locator:
    """Finds listed files under the first of some folders that has them."""

    def __init__(self, *folders: str | Path) -> None:
        self._folders = [Path(folder) for folder in folders]
        self._found: dict[str, str] = {}

    @classmethod
    def for_voxceleb(cls, folder: str | Path) -> "Locator":
        return cls(folder, *(Path(folder, part) for part in VOXCELEB_FOLDERS))

    def find(self, name: str, where: str) -> str:
        if name not in self._found:
            self._found[name] = self._search(name, where)
        return self._found[name]

    def _search(self, name: str, where: str) -> str:
        for spelling in dict.fromkeys([name, os.path.expanduser(name.replace("\\", "/"))]):  # noqa: PTH111
            for folder in self._folders:
                path = str(folder / spelling)
                if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long.
                    return path
        raise CorpusError(f"{where}: no file {quoted(name)}; give its full path, or its path from {self._folders[0]}")
