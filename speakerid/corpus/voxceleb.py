"""VoxCeleb's iden_split.txt."""

import re
from pathlib import Path

from speakerid._support.names import label
from speakerid.corpus.model import VOXCELEB_SPLITS, Corpus, Recording, collect
from speakerid.corpus.text import Locator, list_lines
from speakerid.errors import CorpusError

_LINE = re.compile(r"(?P<split>[123])\s+(?P<path>(?P<speaker>[^/\\\t]+)[/\\](?:(?P<video>[^/\\]+)[/\\])?[^/\\]+)")


def is_iden_split(path: str, text: str) -> bool:
    return _LINE.fullmatch(next(list_lines(path, text), ("", ""))[1]) is not None


def read_iden_split(path: str, text: str) -> Corpus:
    locator = Locator.for_voxceleb(Path(path).parent)
    recordings = []
    for where, line in list_lines(path, text):
        if not (match := _LINE.fullmatch(line)):
            raise CorpusError(f"{where}: not a split and a path; write 1, 2 or 3, then speaker/video/file.wav")
        source = locator.find(match["path"], where)
        recordings.append(Recording(source, label(match["speaker"]), match["video"], VOXCELEB_SPLITS[match["split"]]))
    return collect(path, recordings, "iden_split")
