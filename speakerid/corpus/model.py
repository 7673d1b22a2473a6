"""What every corpus reader returns."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from speakerid.errors import CorpusError
from speakerid.sources import Clip

SPLITS = {
    **dict.fromkeys(["train", "training", "enroll", "enrol", "enrollment", "enrolment"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
VOXCELEB_SPLITS = {"1": "train", "2": "dev", "3": "test"}


@dataclass(frozen=True)
class Recording:
    """One speaker's file or stretch of a file."""

    source: str | Clip
    speaker: str
    group: str | None = None
    """The chapter, video or sitting that it comes from. Two speakers may have groups of the same name."""
    split: str | None = None
    """One of "train", "dev" and "test", where the corpus says."""

    @property
    def path(self) -> str:
        """The file that it is, or is cut from."""
        return os.fspath(self.source.path if isinstance(self.source, Clip) else self.source)


@dataclass(frozen=True)
class Corpus:
    """At least one recording, and how they were found."""

    recordings: tuple[Recording, ...]
    layout: str
    skipped: int = 0
    """Files, or labels, that were left out for not being audio or for naming no speaker."""
    unlabelled: tuple[str, ...] = ()
    """Those of the skipped that are audio, but are given no speaker."""
    without_audio: tuple[str, ...] = ()
    """People who have no recording: their folder holds no audio, or their labels all overlap others'."""

    @property
    def speakers(self) -> tuple[str, ...]:
        """Each name once, in order of appearance."""
        return tuple(dict.fromkeys(recording.speaker for recording in self.recordings))

    @property
    def enrollment(self) -> tuple[Recording, ...]:
        """The recordings that enroll: those for training or in no split, and all if there are none such."""
        return tuple(each for each in self.recordings if each.split in ("train", None)) or self.recordings


@dataclass(frozen=True)
class Trial:
    """The question whether `test` has the speaker of `enroll`, and its answer."""

    enroll: tuple[str | Clip, ...]
    test: str | Clip
    target: bool


def split_named(text: str, where: str) -> str | None:
    word = text.lower()
    if word and word not in SPLITS and word not in VOXCELEB_SPLITS:
        raise CorpusError(f"{where}: {text!r} is not a split; write train, dev or test")
    return SPLITS.get(word) or VOXCELEB_SPLITS.get(word)


def collect(
    path: str, recordings: Iterable[Recording], layout: str, skipped: int = 0, unlabelled: Sequence[str] = ()
) -> Corpus:
    """A corpus of the distinct recordings, unless there are none or their names are unfit."""
    corpus = Corpus(tuple(dict.fromkeys(recordings)), layout, skipped + len(unlabelled), tuple(unlabelled))
    if not corpus.recordings:
        raise CorpusError(f"{path}: it names no speaker's recordings; check that this is the right file")
    spellings: dict[str, str] = {}
    for name in corpus.speakers:
        if not name or any(unicodedata.category(character) == "Cc" for character in name):
            raise CorpusError(f"{path}: the name {name!r} is blank or holds a tab, line break or the like; retype it")
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise CorpusError(f"{path}: speakers {first!r} and {name!r} differ only by case; rename one")
    return corpus
