"""A CSV or TSV file of paths and speakers."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from speakerid._support.cells import from_text
from speakerid._support.names import label
from speakerid.audio.files import has_audio_extension
from speakerid.corpus.model import Corpus, Recording, collect, split_named
from speakerid.corpus.text import Locator
from speakerid.corpus.times import Times
from speakerid.errors import CorpusError
from speakerid.sources import Clip

DELIMITERS = ",\t;|"
MAX_TITLE_LINES = 20
# Each column's headings, the preferred first, without case, spaces, punctuation or a unit of seconds.
HEADINGS = {
    "path": ("path", "filepath", "audiopath", "wavpath", "file", "filename", "audiofile", "audio", "wav"),
    "speaker": ("speaker", "speakerid", "speakername", "spkid", "spk", "label", "name"),
    "group": ("group", "session", "chapter", "video"),
    "split": ("split", "set", "subset"),
    "start": ("start", "starttime", "begin"),
    "end": ("end", "endtime", "stop"),
}


class TableShape(NamedTuple):
    delimiter: str
    columns: dict[str, int]
    lines_before_rows: int
    headings: list[str]


def find_shape(path: str, text: str) -> TableShape | None:
    """Where the heading line is and how it is divided, or None if this is no table of recordings."""
    for number, line in enumerate(text.split("\n", MAX_TITLE_LINES + 1)[: MAX_TITLE_LINES + 1]):
        if len(line) > csv.field_size_limit():
            return None
        for delimiter in DELIMITERS:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            columns = _columns(cells)
            if "path" in columns and "speaker" in columns:
                _check_headings(cells, columns, f"{path}, line {number + 1}")
                return TableShape(delimiter, columns, number + 1, cells)
            if not number and len(cells) == 2 and has_audio_extension(cells[0]):
                return TableShape(delimiter, {"path": 0, "speaker": 1}, 0, cells)
    return None


def read_table(path: str, text: str, shape: TableShape) -> Corpus:
    rows = list(_rows(path, text, shape))
    times = Times(row.get(column, "") for _, row in rows for column in ("start", "end"))
    locator = Locator(Path(path).parent, ".")
    recordings = []
    speakers: dict[str | Clip, str] = {}
    for where, row in rows:
        recording = _recording(row, where, locator, times)
        if (first := speakers.setdefault(recording.source, recording.speaker)) != recording.speaker:
            raise CorpusError(f"{where}: this audio is listed above as {first!r}; give it one speaker")
        recordings.append(recording)
    return collect(path, recordings, "table")


def _key(heading: str) -> str:
    words = re.findall(r"[^\W_]+", heading.lower())
    return "".join(words[:-1] if words and words[-1] in ("s", "sec", "secs", "seconds") else words)


def _columns(cells: list[str]) -> dict[str, int]:
    keys = [_key(cell) for cell in cells]
    found = {column: [key for key in headings if key in keys] for column, headings in HEADINGS.items()}
    return {column: keys.index(matches[0]) for column, matches in found.items() if matches}


def _check_headings(cells: list[str], columns: dict[str, int], where: str) -> None:
    keys = [_key(cell) for cell in cells]
    for column, index in columns.items():
        if keys.count(keys[index]) > 1:
            raise CorpusError(f"{where}: two columns are headed {cells[index]!r}; keep one for the {column}")
    # Ignoring either of these would hand a speaker the whole file, other voices and all.
    for cell in cells:
        match = re.match(r"(start|end)(?![a-z])", cell.lower())
        if match and match[1] not in columns:
            raise CorpusError(f"{where}: column {cell!r} is not understood; head it {match[1]!r} and give seconds")
    if "duration" in keys and "end" not in columns and ("start" in columns or "offset" in keys):
        raise CorpusError(f"{where}: stretches are given by duration; give 'start' and 'end' columns, in seconds")


def _rows(path: str, text: str, shape: TableShape) -> Iterator[tuple[str, dict[str, str]]]:
    lines = io.StringIO(text)
    width = 1 + max(*shape.columns.values(), *(index for index, cell in enumerate(shape.headings) if cell))
    for _ in range(shape.lines_before_rows):
        lines.readline()
    reader = csv.reader(lines, delimiter=shape.delimiter, skipinitialspace=True, strict=True)
    while True:
        where = f"{path}, line {shape.lines_before_rows + reader.line_num + 1}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise CorpusError(f"{where}: not valid CSV ({error}); check its quotation marks") from None
        if _is_filler(cells, shape):
            continue
        if any(cells[width:]):
            raise CorpusError(f"{where}: more cells than columns; put quotes around a cell with {shape.delimiter!r}")
        yield where, {column: from_text(cells[index]) for column, index in shape.columns.items() if index < len(cells)}


def _is_filler(cells: list[str], shape: TableShape) -> bool:
    """An empty row, a comment, or the headings again where two tables were joined."""
    if not any(cells[1:]):
        return not any(cells) or (cells[0].startswith("#") and not has_audio_extension(cells[0]))
    return shape.lines_before_rows > 0 and [cell.lstrip("\ufeff") for cell in cells] == shape.headings


def _recording(row: dict[str, str], where: str, locator: Locator, times: Times) -> Recording:
    for column in ("path", "speaker"):
        if not row.get(column):
            raise CorpusError(f"{where}: the {column} is empty; fill it in or delete the row")
    path = locator.find(row["path"], where)
    group, split = label(row.get("group", "")) or None, split_named(row.get("split", ""), where)
    start, end = row.get("start", ""), row.get("end", "")
    if start or end:
        return Recording(times.clip(path, start, end, where), label(row["speaker"]), group or path, split)
    return Recording(path, label(row["speaker"]), group, split)
