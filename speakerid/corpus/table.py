"""A CSV or TSV file of paths and speakers."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from speakerid._support.cells import from_text
from speakerid._support.names import label
from speakerid.audio.files import has_audio_extension
from speakerid.corpus.columns import check_unread, find_columns, is_heading_row
from speakerid.corpus.model import Corpus, Recording, collect, split_named
from speakerid.corpus.text import Locator
from speakerid.corpus.times import Times
from speakerid.errors import CorpusError
from speakerid.sources import Clip

DELIMITERS = ",\t;|"
MAX_TITLE_LINES = 20


class TableShape(NamedTuple):
    delimiter: str
    lines_before_rows: int
    headings: list[str]


def find_shape(text: str) -> TableShape | None:
    """Where the heading line is and how it is divided, or None if this is no table of recordings."""
    for number, line in enumerate(text.split("\n", MAX_TITLE_LINES + 1)[: MAX_TITLE_LINES + 1]):
        if len(line) > csv.field_size_limit():
            return None
        for delimiter in DELIMITERS:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            if is_heading_row(cells):
                return TableShape(delimiter, number + 1, cells)
            if not number and len(cells) == 2 and has_audio_extension(cells[0]):
                return TableShape(delimiter, 0, ["path", "speaker"])
    return None


def read_table(path: str, text: str, shape: TableShape) -> Corpus:
    lines = list(_rows(path, text, shape))
    columns = find_columns(shape.headings, lines, f"{path}, line {shape.lines_before_rows}")
    rows = [(where, {column: cells[index] for column, index in columns.items()}) for where, cells in lines]
    times = Times(row.get(column, "") for _, row in rows for column in ("start", "end", "duration"))
    locator = Locator(Path(path).parent, ".")
    recordings = [_recording(row, where, locator, times) for where, row in rows]
    if "start" not in columns:
        check_unread(shape.headings, lines, columns, [recording.path for recording in recordings])
    _check_one_speaker(rows, recordings)
    return collect(path, recordings, "table")


def _rows(path: str, text: str, shape: TableShape) -> Iterator[tuple[str, list[str]]]:
    lines = io.StringIO(text)
    width = 1 + max(index for index, cell in enumerate(shape.headings) if cell)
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
        yield where, [*map(from_text, cells), *[""] * (len(shape.headings) - len(cells))]


def _is_filler(cells: list[str], shape: TableShape) -> bool:
    """An empty row, a comment, or the headings again where two tables were joined."""
    if not any(cells[1:]):
        return not any(cells) or (cells[0].startswith("#") and not has_audio_extension(cells[0]))
    return [cell.lstrip("\ufeff") for cell in cells] == shape.headings


def _recording(row: dict[str, str], where: str, locator: Locator, times: Times) -> Recording:
    for column in ("path", "speaker"):
        if not row[column]:
            raise CorpusError(f"{where}: the {column} is empty; fill it in or delete the row")
    path = locator.find(row["path"], where)
    group, split = label(row.get("group", "")) or None, split_named(row.get("split", ""), where)
    start, end = row.get("start", ""), row.get("end") or row.get("duration", "")
    if start or end:
        clip = times.clip(path, start, end, where, by_duration="duration" in row)
        return Recording(clip, label(row["speaker"]), group or path, split)
    return Recording(path, label(row["speaker"]), group, split)


def _check_one_speaker(rows: Sequence[tuple[str, dict[str, str]]], recordings: Sequence[Recording]) -> None:
    """People may talk at once, but not for just the same stretch, nor because a time was left empty."""
    speakers: dict[str | Clip, str] = {}
    stretches = defaultdict(list)
    for (where, _), each in zip(rows, recordings, strict=True):
        if (first := speakers.setdefault(each.source, each.speaker)) != each.speaker:
            raise CorpusError(f"{where}: this audio is listed above as {first!r}; give it one speaker")
        stretches[each.path].append((*_span(each), each.speaker))
    for (where, row), each in zip(rows, recordings, strict=True):
        if "start" in row and not (row["start"] and (row.get("end") or row.get("duration"))):
            start, end = _span(each)
            for since, until, other in stretches[each.path]:
                if other != each.speaker and since < end and start < until:
                    raise CorpusError(f"{where}: a time is empty, so this takes in a stretch of {other!r}; fill it in")


def _span(recording: Recording) -> tuple[float, float]:
    clip = recording.source if isinstance(recording.source, Clip) else Clip(recording.source)
    return clip.start_seconds, clip.end_seconds or math.inf
