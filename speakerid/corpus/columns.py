"""What the columns of a table hold. A time that went unread would give a speaker the whole file, other voices too."""

import re
from collections.abc import Sequence
from itertools import pairwise

from speakerid.corpus.times import SLACK_SECONDS, Times
from speakerid.errors import CorpusError

Rows = Sequence[tuple[str, Sequence[str]]]
"""What to call each row in a message, and a cell for every heading."""

# Each column's headings, the preferred first, without case, spaces or punctuation.
HEADINGS = {
    "path": ("path", "filepath", "audiopath", "wavpath", "file", "filename", "audiofile", "audio", "wav"),
    "speaker": ("speaker", "speakerid", "speakername", "speakerlabel", "spkid", "spk", "spkr", "talker"),
    "group": ("group", "session", "chapter", "video"),
    "split": ("split", "set", "subset"),
}
# These name the speaker only if there is no better column, and no second one of them.
_MAYBE_SPEAKER = re.compile(
    r"label|(first|last|full|sur)?name|who|speaker(no|num|number|code)"
    r"|(person|actor|reader|narrator|participant|subject|voice|caller|user|client)(id|name)?"
)
_TIME_WORDS = {
    "start": "start|begin|beginning|beg|onset|from|tmin|xmin",
    "end": "end|stop|finish|until|to|tmax|xmax",
    "offset": "offset",
    "duration": "duration|dur|length|len",
}
_TIME_HEADING = (
    r"(t|time|timestamp|seg|segment|utt|utterance|turn|clip)?({})(t|time|timestamp|at)?(in)?(s|secs?|seconds)?"
)
# Headings of times in another unit, or with more words. Not signal_to_noise, dc_offset or start_year.
_OTHER_TIME = re.compile(
    r"(?!.*\b(year|month|day|date|age)\b)"
    r"((.* )?(start|begin|onset|end|stop|tmin|tmax)( .*)?"
    r"|(time ?)?(start|begin|onset|from|end|stop|to|offset) ?(time ?)?(ms|msec|milli\w*|samples?|frames?|min\w*))"
)
_NEVER_TIME = re.compile(
    r"\b(id|index|no|number|age|born|year|month|day|date|take|digit|sex|gender|rate|sr|channels?|bits|size|bytes|snr"
    r"|score|rating|confidence|height|weight|fold|mic|room|label|class|votes|count)\b"
)
_TELEPHONE = re.compile(r"(\+\d|0\d)[-\d ]{6,}")
_NUMBER = re.compile(r"[-+.,]?\d[-+\u2013\d.,:;'\shmse]*", re.IGNORECASE)


def is_heading_row(cells: Sequence[str]) -> bool:
    keys = set(map(_key, cells))
    has_speaker = not keys.isdisjoint(HEADINGS["speaker"]) or any(map(_MAYBE_SPEAKER.fullmatch, keys))
    return has_speaker and not keys.isdisjoint(HEADINGS["path"])


def find_columns(headings: Sequence[str], rows: Rows, where: str) -> dict[str, int]:
    """The position of "path" and "speaker", and of any "group", "split", "start", and "end" or "duration"."""
    keys = list(map(_key, headings))
    found = {}
    for column, known in HEADINGS.items():
        best = next((key for key in known if key in keys), None)
        found[column] = [index for index, key in enumerate(keys) if key == best]
    if not found["speaker"]:
        maybe = [index for index, key in enumerate(keys) if _MAYBE_SPEAKER.fullmatch(key)]
        distinct = {tuple(cells[index] for _, cells in rows): index for index in maybe}
        found["speaker"] = [index for cells, index in distinct.items() if any(cells)] or maybe[:1]
    found |= _time_columns(headings, rows, where)
    for column, indices in found.items():
        if len(indices) > 1:
            first, second, *_ = (headings[index] for index in indices)
            raise CorpusError(
                f"{where}: two columns, {first!r} and {second!r}, could give the {column}; "
                f"head the right one {column!r}, and no other like it"
            )
    return {column: indices[0] for column, indices in found.items() if indices}


def check_unread(headings: Sequence[str], rows: Rows, columns: dict[str, int], files: Sequence[str]) -> None:
    """Refuse a table of whole `files`, one for each row, if its other columns behave as times in them."""
    unread = [
        index
        for index, heading in enumerate(headings)
        if index not in columns.values() and _has_numbers(rows, index) and not _NEVER_TIME.search(_words(heading))
    ]
    remedy = "head a stretch's times 'start' and 'end' and give seconds, or delete these columns"
    earlier: dict[str, Sequence[str]] = {}
    for file, (where, cells) in zip(files, rows, strict=True):
        first = earlier.setdefault(file, cells)
        if differing := [repr(headings[index]) for index in unread if cells[index] != first[index]]:
            raise CorpusError(f"{where}: this file is listed above with another {' and '.join(differing)}; {remedy}")
    pairs = [pair for pair in pairwise(unread) if not re.search(_TIME_WORDS["duration"], _key(headings[pair[0]]))]
    for indices in [*pairs, *((index,) for index in unread)]:
        spans = [re.split(r"\s*[-\u2013]\s*", "-".join(cells[index] for index in indices)) for _, cells in rows]
        if _are_stretches(spans, files, by_duration=_is_time(headings[indices[-1]], "duration")):
            named = " and ".join(repr(headings[index]) for index in indices)
            raise CorpusError(f"{rows[0][0]}: the numbers under {named} look like times in the file; {remedy}")


def _time_columns(headings: Sequence[str], rows: Rows, where: str) -> dict[str, list[int]]:
    # 'from' and 'to' may as well hold places, people or telephone numbers.
    filled = [
        index
        for index, heading in enumerate(headings)
        if _has_numbers(rows, index) or (_key(heading) in ("start", "end") and any(cells[index] for _, cells in rows))
    ]
    start, end, offset, duration = (
        [index for index in filled if _is_time(headings[index], column)] for column in _TIME_WORDS
    )
    # An offset is the end beside an onset, and the start beside a duration.
    if start and not end:
        end = offset
    elif not start:
        start = offset
    if start and (end or duration):
        return {"start": start, "end": end} if end else {"start": start, "duration": duration}
    blank = {column: [index for index, each in enumerate(headings) if _is_time(each, column)] for column in _TIME_WORDS}
    if (start and blank["end"]) or (end and blank["start"]):
        return {"start": start or blank["start"], "end": end or blank["end"]}
    remedy = "give both 'start' and 'end', in seconds, or delete the column"
    for index in filled:
        if index not in start + end and _OTHER_TIME.fullmatch(_words(headings[index])):
            raise CorpusError(f"{where}: column {headings[index]!r} is not understood; {remedy}")
    for index in start + end:
        if any(cells[index].strip("0.,:") for _, cells in rows):
            raise CorpusError(f"{where}: column {headings[index]!r} is only half of a pair of times; {remedy}")
    return {}


def _are_stretches(spans: Sequence[Sequence[str]], files: Sequence[str], *, by_duration: bool) -> bool:
    """Whether each pair of cells could be a stretch of its file, and not all of them are the whole of it."""
    times, partial = Times(cell for span in spans for cell in span), False
    for span, file in zip(spans, files, strict=True):
        if not any(span):
            continue
        try:
            start, end = (times.seconds(cell, file) for cell in span)
        except (CorpusError, ValueError):
            return False
        end += start if by_duration else 0
        if end <= start or (length := times.length_seconds(file)) is None or end > length + SLACK_SECONDS:
            return False
        partial |= end - start < length - SLACK_SECONDS
    return partial


def _key(heading: str) -> str:
    return re.sub(r"\(s\)|[\W_]", "", heading.lower())


def _is_time(heading: str, column: str) -> bool:
    return re.fullmatch(_TIME_HEADING.format(_TIME_WORDS[column]), _key(heading)) is not None


def _words(heading: str) -> str:
    """In lower case with spaces between. Words end at punctuation, and at a capital as in startMs."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", heading)).lower()


def _has_numbers(rows: Rows, index: int) -> bool:
    return any(_NUMBER.fullmatch(cells[index]) and not _TELEPHONE.fullmatch(cells[index]) for _, cells in rows)
