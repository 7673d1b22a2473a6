"""A folder for each speaker, perhaps a level or two below the folder that was named."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from speakerid._support.names import label
from speakerid.audio.files import SYSTEM_FOLDERS, AudioFiles
from speakerid.corpus.model import SPLITS, Corpus, Recording, collect
from speakerid.errors import CorpusError

# Published corpora whose paths show which level is the speaker, however deep it lies.
CONVENTIONS = {
    "LibriSpeech": re.compile(
        r"(?:.+/)?(?P<speaker>\d+)/(?P<group>\d+)/(?P=speaker)(?:-(?P=group)-\d{4}|_(?P=group)_\d{6}_\d{6})[^/]*"
    ),
    "VoxCeleb": re.compile(r"(?:.+/)?(?P<speaker>id\d{5})/(?P<group>[^/]+)/[^/]+"),
    "TIMIT": re.compile(r"(?:.+/)?dr[1-8]/(?P<speaker>[fm][a-z]{3}\d)/s[aix]\d+\.[^/]+", re.IGNORECASE),
}
# Lower case only: Data may be somebody's name.
_WRAPPER = re.compile(
    r"wav(s|\d\w*)?|flac|aac|audio|data|dataset|corpus|speakers|recordings|LibriSpeech|(train|dev|test)-(clean|other).*"
)


class Found(NamedTuple):
    path: str
    parts: tuple[str, ...]
    """The folders that lead to it, then its name."""


def list_audio(folder: str) -> tuple[list[Found], int]:
    """The audio under a folder, and the number of other files."""
    files, start = AudioFiles(folder), len(os.path.join(folder, ""))  # noqa: PTH118
    found = [Found(path, tuple(path[start:].split(os.sep))) for path in files]  # noqa: PTH206
    for file in found:
        if len(file.parts) == 1 and os.path.isdir(file.path):  # noqa: PTH112
            raise CorpusError(f"{file.path}: this folder cannot be listed; make it readable")
    if not found:
        raise CorpusError(f"{folder}: no audio in it; name a folder of recordings, a table, or a folder with wav.scp")
    return found, files.skipped


def read_folders(folder: str) -> Corpus:
    found, skipped = list_audio(folder)
    nested = [file for file in found if len(file.parts) > 1]
    if not nested:
        raise CorpusError(
            f"{folder}: its recordings are not in a folder for each speaker; "
            "name the folder above it, or give a pattern for the file names, such as '{speaker}_{take}'"
        )
    empty: tuple[str, ...] = ()
    if published := _by_convention(nested):
        layout, recordings = published
    else:
        level = _speaker_level(folder, nested)
        nested = [file for file in nested if len(file.parts) > level + 1]
        layout, recordings = "folders", [_at_level(file, level) for file in nested]
        empty = _without_audio({Path(folder, *file.parts[: level + 1]) for file in nested})
    loose = sorted(file.path for file in set(found).difference(nested))
    corpus = collect(folder, _with_splits(recordings, nested), layout, skipped, loose)
    return replace(corpus, without_audio=tuple(sorted(set(empty).difference(corpus.speakers))))


def _by_convention(files: list[Found]) -> tuple[str, list[Recording]] | None:
    for layout, convention in CONVENTIONS.items():
        recordings, speakers_under = [], defaultdict(set)
        for file in files:
            if not (match := convention.fullmatch("/".join(file.parts))):
                break
            recordings.append(Recording(file.path, match["speaker"], match.groupdict().get("group")))
            speakers_under[file.parts[0]].add(match["speaker"])
        else:
            # Otherwise someone has put each published speaker in a folder with a name of their own choosing.
            if any(
                names != {top} and (len(names) > 1 or _WRAPPER.fullmatch(top)) for top, names in speakers_under.items()
            ):
                return layout, recordings
    return None


def _at_level(file: Found, level: int) -> Recording:
    speaker, *below = file.parts[level:]
    return Recording(file.path, label(speaker), label(below[0]) if len(below) > 1 else None)


def _without_audio(speakers: set[Path]) -> tuple[str, ...]:
    """The names of the other folders that stand beside the speakers'."""
    beside = {path for parent in {each.parent for each in speakers} for path in parent.iterdir()} - speakers
    names = (label(path.name) for path in beside if os.path.isdir(path))  # noqa: PTH112
    return tuple(name for name in names if not name.startswith(".") and name not in SYSTEM_FOLDERS)


def _speaker_level(folder: str, files: list[Found]) -> int:
    """How many levels to pass over. Only folders whose names cannot be meant as speakers are passed."""
    level = 0
    while any(len(file.parts) > level + 2 for file in files):
        children: dict[str, set[str]] = defaultdict(set)
        for _, parts in files:
            if len(parts) > level + 1:
                children[parts[level]].update(parts[level + 1 : -1][:1])
        if not (_are_splits(children) or (len(children) == 1 and _WRAPPER.fullmatch(min(children)))):
            splits = {name: inside for name, inside in children.items() if name.lower() in SPLITS}
            if len(splits) > 1 and _are_splits(splits):
                raise CorpusError(
                    f"{folder}: {min(children.keys() - splits)!r} stands beside the splits {' and '.join(splits)}; "
                    "move it into one of them"
                )
            break
        level += 1
    return level


def _are_splits(children: dict[str, set[str]]) -> bool:
    """Whether one folder is for training, and each other is named as a split or shares a subfolder's name with it."""
    training = next((inside for name, inside in children.items() if SPLITS.get(name.lower()) == "train"), set())
    return bool(training) and all(name.lower() in SPLITS or inside & training for name, inside in children.items())


def _with_splits(recordings: list[Recording], files: list[Found]) -> list[Recording]:
    """Take splits from folders such as train/ and test/ above the speakers, if they have a speaker in common."""
    splits_of: dict[str, set[str | None]] = defaultdict(set)
    marked = []
    for recording, file in zip(recordings, files, strict=True):
        names = [label(part) for part in file.parts]
        above = [SPLITS[name.lower()] for name in names[: names.index(recording.speaker)] if name.lower() in SPLITS]
        if not above:
            return recordings
        splits_of[recording.speaker].add(above[-1])
        marked.append(replace(recording, split=above[-1]))
    return marked if any("train" in splits and len(splits) > 1 for splits in splits_of.values()) else recordings
