"""Label files: who speaks when in one recording."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from speakerid._support.names import label, name_key
from speakerid.audio.files import has_audio_extension
from speakerid.corpus.label_formats import Label, parse_labels
from speakerid.corpus.model import Corpus, Recording, collect
from speakerid.corpus.text import quoted, read_text
from speakerid.corpus.times import Times
from speakerid.errors import CorpusError
from speakerid.settings import UNKNOWN
from speakerid.sources import Clip

NO_NAME = ("", "<na>", UNKNOWN)
NO_RECORDING = ("", "<na>", "-", "waveform")
"""What is written for audio that had no name: '-' is our standard input, and 'waveform' is pyannote's array."""


class _Turn(NamedTuple):
    start: float
    end: float
    speaker: str


def read_labels(path: str | os.PathLike[str], audio: str | os.PathLike[str]) -> Corpus:
    """The stretches of a recording in which exactly one named person speaks, as `Clip`s in order of time.

    Parameters
    ----------
    path
        RTTM, an Audacity label track, WebVTT with voice spans, or the JSON or table that `timeline` prints.
    audio
        The recording that it labels.

    Raises
    ------
    CorpusError
        If a line cannot be read, nobody is named, or the labels are another recording's or lie far past its end.
    """
    path, audio = os.fspath(path), os.fspath(audio)
    layout, labels = parse_labels(path, read_text(path))
    times = Times(cell for each in labels for cell in (each.start, each.end))
    turns = []
    for where, first, last, speaker, _ in _of_recording(labels, path, audio):
        start, end = times.span(first, last, where, by_duration=layout == "RTTM")
        if end < start:
            raise CorpusError(f"{where}: the end, {last}, is before the start, {first}; correct the times")
        times.check_within(audio, start, end, where)
        turns.append(_Turn(start, end, label(speaker)))
    named = [turn.speaker for turn in turns if turn.start < turn.end and turn.speaker.lower() not in NO_NAME]
    recordings = [
        Recording(Clip(audio, start, end), speaker, audio)
        for start, end, speaker in _alone(turns)
        if speaker.lower() not in NO_NAME
    ]
    corpus = collect(path, recordings, layout, len(turns) - len(named))
    return replace(corpus, without_audio=tuple(sorted(set(named).difference(corpus.speakers))))


def _of_recording(labels: list[Label], path: str, audio: str) -> list[Label]:
    """The labels that are about `audio`, whatever folder or format it had when they were made."""
    ids = {each.recording for each in labels}
    if len(ids) < 2 and all(each.lower() in NO_RECORDING for each in ids):
        return labels
    # A Windows path divides at both kinds of slash.
    stem = PureWindowsPath(audio).stem
    for agrees in (
        lambda each: each == audio,
        lambda each: _key(PureWindowsPath(each).name) in (_key(stem), _key(PureWindowsPath(audio).name)),
        lambda each: has_audio_extension(each) and _key(PureWindowsPath(each).stem) == _key(stem),
        lambda each: _key(stem).startswith(f"{_key(each)}."),  # AMI's ES2004a labels ES2004a.Mix-Headset.wav.
    ):
        if len(found := set(filter(agrees, ids))) == 1:
            return [each for each in labels if each.recording in found]
    if len(ids) == 1:
        raise CorpusError(
            f"{path}: it labels {quoted(min(ids))}, not {stem!r}; give that recording or, if this is the same one, "
            "name the audio file as the labels do"
        )
    raise CorpusError(
        f"{path}: it labels {len(ids)} recordings, such as {quoted(min(ids))}, but none called {stem!r}, or several; "
        "name the audio file as the labels do"
    )


def _key(name: str) -> str:
    return name_key(name.replace("_", " "))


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
