"""A folder for each speaker, perhaps a level or two below the folder that was named."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from speakerid._support.names import label
from speakerid.audio.files import AudioFiles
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
    layout, recordings = _by_convention(nested) or _by_level(nested)
    return collect(folder, _with_splits(recordings, nested), layout, skipped + len(found) - len(nested))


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


def _by_level(files: list[Found]) -> tuple[str, list[Recording]]:
    level = _speaker_level(files)
    recordings = [
        Recording(path, label(parts[level]), label(parts[level + 1]) if len(parts) > level + 2 else None)
        for path, parts in files
    ]
    return "folders", recordings


def _speaker_level(files: list[Found]) -> int:
    """How many levels to pass over. Only folders whose names cannot be meant as speakers are passed."""
    speaker_level = 0
    for level in range(min(len(file.parts) for file in files) - 2):
        children = defaultdict(set)
        for file in files:
            children[file.parts[level]].add(file.parts[level + 1])
        if not (_are_splits(children) or (len(children) == 1 and _WRAPPER.fullmatch(min(children)))):
            break
        speaker_level = level + 1
    return speaker_level


def _are_splits(children: dict[str, set[str]]) -> bool:
    """Whether one folder is for training, and each other is named as a split or shares a subfolder's name with it."""
    training = next((inside for name, inside in children.items() if SPLITS.get(name.lower()) == "train"), None)
    return training is not None and all(
        name.lower() in SPLITS or inside & training for name, inside in children.items()
    )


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
