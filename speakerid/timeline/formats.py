"""Turns as the lines of other programs' files. Names stay text in each."""

import html
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePath

from speakerid._support.names import is_unprintable
from speakerid.errors import SpeakerError
from speakerid.timeline.turns import Turn, clock, talk_time


def json_lines(turns: Sequence[Turn], file: str) -> Iterator[str]:
    """One object for the recording."""
    fields = {"file": file, "turns": [vars(turn) for turn in turns], "talk_seconds": talk_time(turns)}
    yield json.dumps(fields) + "\n"


def rttm(turns: Sequence[Turn], file: str) -> Iterator[str]:
    """The recording goes by its file's name, without folder or extension."""
    recording = one_word(PurePath(file).stem) or "audio"
    labels = dict.fromkeys(turn.label for turn in turns)
    words = {name: word for word, name in rttm_names(labels, among=set(map(one_word, labels))).items()}
    for turn in turns:
        times = f"{turn.start_seconds:.3f} {turn.seconds:.3f}"
        yield f"SPEAKER {recording} 1 {times} <NA> <NA> {words[turn.label]} <NA> <NA>\n"


def audacity(turns: Sequence[Turn], file: str) -> Iterator[str]:
    for turn in turns:
        yield f"{turn.start_seconds:.6f}\t{turn.end_seconds:.6f}\t{turn.label}\n"


def vtt(turns: Sequence[Turn], file: str) -> Iterator[str]:
    """Each cue shows the name, in a voice span for styling."""
    yield "WEBVTT\n"
    for turn in turns:
        name = html.escape(turn.label, quote=False)
        yield f"\n{_timestamp(turn.start_seconds)} --> {_timestamp(turn.end_seconds)}\n<v {name}>{name}</v>\n"


WRITERS = {"json": json_lines, "rttm": rttm, "audacity": audacity, "vtt": vtt}


def rttm_names(names: Iterable[str], *, among: Collection[str]) -> dict[str, str]:
    """The name that each of some RTTM words stands for. Raises SpeakerError if a word stands for two."""
    found: dict[str, str] = {}
    for name in names:
        if (word := one_word(name)) in among and found.setdefault(word, name) != name:
            raise SpeakerError(f"{found[word]!r} and {name!r} are both {word!r} in RTTM; rename one of them")
    return found


def one_word(text: str) -> str:
    """With an underscore for each character that would end a field of RTTM."""
    return "".join("_" if character.isspace() or is_unprintable(character) else character for character in text)


def _timestamp(seconds: float) -> str:
    text = clock(seconds, decimals=3)
    return "00:00:00.000"[: max(0, 12 - len(text))] + text
