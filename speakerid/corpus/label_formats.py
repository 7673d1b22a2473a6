"""The lines of each kind of label file, with their times still as text."""

import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from speakerid.corpus.text import list_lines, quoted
from speakerid.errors import CorpusError
from speakerid.settings import UNKNOWN

# The kinds of RTTM line that are not a speaker's turn.
_OTHER_RTTM = re.compile(
    r"(SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|(NON-)?LEX\w*|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P)\s"
)
_RTTM_FILLER = re.compile(r"<NA>|[-+.,\d]+", re.IGNORECASE)
_CUE = re.compile(r"^[ \t]*([\d:.,]+)[ \t]*-->[ \t]*(\S+).*((?:\n(?!.*-->).*\S.*)*)", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>([^<]*)")
_TIMELINE_ROW = re.compile(r"(\S+)\s+(\S+)\s+(.*\S)\s+[<>]?\d+%")

Lines = list[tuple[str, str]]


class Label(NamedTuple):
    where: str
    start: str
    end: str
    """In RTTM, the duration."""
    speaker: str
    recording: str = ""
    """Empty if the format does not say."""


def parse_labels(path: str, text: str) -> tuple[str, list[Label]]:
    """The format's name, told from the content, and its labels."""
    lines = [(where, line) for where, line in list_lines(path, text) if not _OTHER_RTTM.match(line)]
    first = lines[0][1].upper().split() if lines else [""]
    if first[0] == "SPEAKER":
        return "RTTM", list(_rttm(lines))
    if first[0].startswith(("{", "[")):
        return "JSON", list(_json(path, text))
    if first[0] == "WEBVTT" or _CUE.search(text):
        return "WebVTT", _vtt(path, text)
    if first == ["START", "END", "SPEAKER", "PROBABILITY"]:
        return "timeline", list(_timeline_table(lines[1:]))
    return "Audacity", list(_audacity(lines))


def _rttm(lines: Lines) -> Iterator[Label]:
    for where, line in lines:
        fields = line.split()
        if fields[0].upper() != "SPEAKER" or len(fields) < 8:
            raise CorpusError(f"{where}: not a turn; write 'SPEAKER file 1 onset duration <NA> <NA> name <NA> <NA>'")
        if len(fields) > 10 or not all(map(_RTTM_FILLER.fullmatch, fields[8:])):
            raise CorpusError(f"{where}: a name seems to hold spaces, which RTTM forbids; use underscores")
        yield Label(where, fields[3], fields[4], fields[7], fields[1])


def _json(path: str, text: str) -> Iterator[Label]:
    """An object for each recording, on one line or many. Numbers stay text, as in the other formats."""
    decoder, position, count = json.JSONDecoder(parse_float=str, parse_int=str), 0, 0
    try:
        while opening := re.compile(r"\S").search(text, position):
            fields, position = decoder.raw_decode(text, opening.start())
            for turn in fields["turns"]:
                count += 1
                cells = turn["start_seconds"], turn["end_seconds"], turn["speaker"] or UNKNOWN, fields.get("file") or ""
                yield Label(f"{path}, turn {count}", *map(str.strip, cells))
    except json.JSONDecodeError as error:
        raise CorpusError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}); correct it") from None
    except (KeyError, TypeError, RecursionError):
        raise CorpusError(
            f"{path}: not the JSON of a timeline; give 'turns', each with 'start_seconds', 'end_seconds' and 'speaker'"
        ) from None


def _vtt(path: str, text: str) -> list[Label]:
    labels, shown = [], []
    for number, cue in enumerate(_CUE.finditer(text), 1):
        for voice, words in _VOICE.findall(cue[3]) or [("", "")]:
            labels.append(Label(f"{path}, cue {number}", cue[1], cue[2], html.unescape(voice).strip()))
            shown.append(html.unescape(words).strip())
    if len(re.findall(r"^.*-->", text, re.MULTILINE)) > len(_CUE.findall(text)):
        raise CorpusError(f"{path}: a cue's times cannot be read; write each like '00:01.500 --> 00:04.000'")
    if labels and not any(each.speaker for each in labels):
        raise CorpusError(f"{path}: these subtitles name no speaker; start each cue's text with '<v Name>'")
    # A timeline's cue has the name twice, and a subtitle editor may show only one of the two.
    if any(words and each.speaker == words for each, words in zip(labels, shown, strict=True)):
        for each, words in zip(labels, shown, strict=True):
            if words and each.speaker != words:
                raise CorpusError(
                    f"{each.where}: it shows {quoted(words)} in the voice of {quoted(each.speaker)}; make the two agree"
                )
    return labels


def _timeline_table(lines: Lines) -> Iterator[Label]:
    for where, line in lines:
        if line.split()[:3] != ["Speaker", "Talk", "time"]:
            if not (match := _TIMELINE_ROW.fullmatch(line)):
                raise CorpusError(f"{where}: not a turn; write start, end, speaker and probability")
            yield Label(where, *match.groups())
        elif any(rest.startswith("Start ") for _, rest in lines):
            raise CorpusError(f"{where}: several timelines follow each other; keep the one of this recording")
        else:
            return


def _audacity(lines: Lines) -> Iterator[Label]:
    for where, line in lines:
        if line.startswith("\\"):  # The frequency range of the label before it.
            continue
        cells = [cell.strip() for cell in line.split("\t", 2)]
        if len(cells) < 3 and " " in "".join(cells):
            cells = line.split(maxsplit=2)
        if len(cells) < 2:
            raise CorpusError(f"{where}: not a label; write start, end and name with tabs between, or give RTTM")
        # A spreadsheet may have added quotes.
        start, end, *name = (
            cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', cell) else cell for cell in cells
        )
        yield Label(where, start, end, "".join(name))
