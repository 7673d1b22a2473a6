"""RTTM and Audacity label files: who speaks when in one recording."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from speakerid._support.names import label
from speakerid.corpus.model import Corpus, Recording, collect
from speakerid.corpus.text import list_lines, quoted
from speakerid.corpus.times import Times
from speakerid.errors import CorpusError
from speakerid.sources import Clip

NO_NAME = ("", "<na>", "unknown")
# The kinds of RTTM line that are not a speaker's turn.
_OTHER_RTTM = re.compile(
    r"(SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|(NON-)?LEX\w*|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P)\s"
)
_RTTM_FILLER = re.compile(r"<NA>|[-+.,\d]+", re.IGNORECASE)

Lines = list[tuple[str, str]]


class _Turn(NamedTuple):
    start: float
    end: float
    speaker: str


def read_labels(path: str | os.PathLike[str], audio: str | os.PathLike[str]) -> Corpus:
    """The stretches of `audio` in which exactly one named person speaks, in order of time."""
    path, audio = os.fspath(path), os.fspath(audio)
    lines = [(where, line) for where, line in list_lines(path) if not _OTHER_RTTM.match(line)]
    is_rttm = bool(lines) and lines[0][1].split()[0].upper() == "SPEAKER"
    turns = list(_rttm_turns(lines, path, audio) if is_rttm else _audacity_turns(lines))
    skipped = sum(turn.start == turn.end or turn.speaker.lower() in NO_NAME for turn in turns)
    recordings = [
        Recording(Clip(audio, start, end), speaker, audio)
        for start, end, speaker in _alone(turns)
        if speaker.lower() not in NO_NAME
    ]
    return collect(path, recordings, "RTTM" if is_rttm else "Audacity", skipped)


def _rttm_turns(lines: Lines, path: str, audio: str) -> Iterator[_Turn]:
    rows = [(where, line.split()) for where, line in lines]
    for where, fields in rows:
        if fields[0].upper() != "SPEAKER" or len(fields) < 8:
            raise CorpusError(f"{where}: not a turn; write 'SPEAKER file 1 onset duration <NA> <NA> name <NA> <NA>'")
        if len(fields) > 10 or not all(map(_RTTM_FILLER.fullmatch, fields[8:])):
            raise CorpusError(f"{where}: a name seems to hold spaces, which RTTM forbids; use underscores")
    wanted = _file_id({fields[1] for _, fields in rows}, path, audio)
    times = Times(cell for _, fields in rows for cell in fields[3:5])
    for where, fields in rows:
        if fields[1] == wanted:
            start = times.seconds(fields[3], where)
            yield _Turn(start, round(start + times.seconds(fields[4], where), 9), label(fields[7]))


def _file_id(ids: set[str], path: str, audio: str) -> str:
    if len(ids) == 1:
        return next(iter(ids))
    for name in (Path(audio).stem, Path(audio).name):
        if (wanted := re.sub(r"\s", "_", name)) in ids:
            return wanted
    raise CorpusError(
        f"{path}: it labels {len(ids)} recordings, such as {quoted(min(ids))}, but none called "
        f"{Path(audio).stem!r}; name the audio file as the labels do"
    )


def _audacity_turns(lines: Lines) -> Iterator[_Turn]:
    # A line that opens with a backslash gives the frequency range of the label before it.
    rows = [(where, _cells(line)) for where, line in lines if not line.startswith("\\")]
    times = Times(cell for _, fields in rows for cell in fields[:2])
    for where, fields in rows:
        if len(fields) < 2:
            raise CorpusError(f"{where}: not a label; write start, end and name with tabs between, or give RTTM")
        start, end = (times.seconds(cell, where) for cell in fields[:2])
        if end < start:
            raise CorpusError(f"{where}: the end, {fields[1]}, is before the start, {fields[0]}; correct the times")
        yield _Turn(start, end, label("".join(fields[2:])))


def _cells(line: str) -> list[str]:
    """Start, end and text, without the quotes that a spreadsheet may have added."""
    cells = [cell.strip() for cell in line.split("\t", 2)]
    if len(cells) < 3 and " " in "".join(cells):
        cells = line.split(maxsplit=2)
    return [cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', cell) else cell for cell in cells]


def _alone(turns: list[_Turn]) -> list[_Turn]:
    """The turns without the stretches where two overlap, since those would enroll both voices as one."""
    named = [turn for turn in turns if turn.speaker and turn.start < turn.end]
    edges = sorted([(turn.start, 1, turn.speaker) for turn in named] + [(turn.end, -1, turn.speaker) for turn in named])
    speaking: Counter[str] = Counter()
    alone, since = [], 0.0
    for time, change, speaker in edges:
        before = next(iter(speaking)) if len(speaking) == 1 else None
        speaking[speaker] += change
        if not speaking[speaker]:
            del speaking[speaker]
        if before is None or len(speaking) != 1:
            if before is not None and time > since:
                alone.append(_Turn(since, time, before))
            since = time
    return alone
