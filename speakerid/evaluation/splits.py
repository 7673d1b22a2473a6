"""Dividing recordings into those that enroll and those that test, so that the figures do not flatter."""

import os
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from speakerid._support.names import clean_name, name_key
from speakerid.corpus import Corpus, Recording
from speakerid.errors import CorpusError, SettingError
from speakerid.evaluation.plan import DEFAULT_FOLDS, Plan


@dataclass(frozen=True)
class Fold:
    enroll: tuple[Recording, ...]
    test: tuple[Recording, ...]


@dataclass(frozen=True)
class Split:
    kind: str
    """One of "test corpus", "corpus's own", "by group" and "by file"."""
    folds: tuple[Fold, ...]
    untested: Mapping[str, str]
    """The speakers who only enroll, and why."""
    warnings: tuple[str, ...] = ()


def make_split(corpus: Corpus, test: Corpus | None, plan: Plan) -> Split:
    """By the test corpus, else by the corpus's own train and test parts, else by groups or files."""
    spellings: dict[str, str] = {}
    recordings = _respelled(corpus.recordings, spellings)
    training = _part(recordings, "train", None)
    testing = _part(recordings, "test") or _part(recordings, "dev")
    if test is None and (plan.folds is not None or not (training and testing)):
        return _cross_validation(recordings, plan)
    if test is None:
        return _given("corpus's own", training, testing, recordings)
    if plan.folds is not None:
        raise SettingError("folds split one corpus, and there is a test corpus too; leave one of the two out")
    probes, enrolled = _respelled(test.recordings, spellings), set(training)
    testing = (
        [each for each in _part(probes, "test", None) if each not in enrolled] if _part(probes, "test") else probes
    )
    return _given("test corpus", training or recordings, testing, [*recordings, *probes])


def by_speaker(recordings: Iterable[Recording]) -> dict[str, list[Recording]]:
    found = defaultdict(list)
    for recording in recordings:
        found[recording.speaker].append(recording)
    return dict(found)


def _respelled(recordings: Iterable[Recording], spellings: dict[str, str]) -> list[Recording]:
    """With one spelling of each name, so that "ada" among the tests is no stranger to an enrolled "Ada"."""
    return [
        replace(each, speaker=spellings.setdefault(name_key(name), name))
        for name, own in by_speaker(recordings).items()
        if clean_name(name)
        for each in own
    ]


def _part(recordings: Iterable[Recording], *splits: str | None) -> list[Recording]:
    return [recording for recording in recordings if recording.split in splits]


def _given(kind: str, enroll: Sequence[Recording], test: Sequence[Recording], listed: Sequence[Recording]) -> Split:
    enrolled, tested = by_speaker(enroll), by_speaker(test)
    if not enrolled.keys() & tested.keys():
        raise CorpusError(
            f"no test speaker, such as {test[0].speaker!r}, is among the enrolled, such as {enroll[0].speaker!r}; "
            "use the same names on both sides"
        )
    sittings = {key for recording in enroll for key in _sitting(recording, by_group=True)}
    shared = sum(not sittings.isdisjoint(_sitting(recording, by_group=True)) for recording in test)
    warnings = []
    if shared:
        warnings.append(
            f"{shared} of {len(test)} test recordings share a group or a file with their speaker's enrollment, "
            "which flatters"
        )
    if unused := [name for name in by_speaker(listed) if name not in enrolled and name not in tested]:
        warnings.append(f"speakers who are only in another split are left out: {len(unused)}, such as {unused[0]!r}")
    untested = {name: "no test recording" for name in enrolled if name not in tested}
    return Split(kind, (Fold(tuple(enroll), tuple(test)),), untested, tuple(warnings))


def _cross_validation(recordings: Sequence[Recording], plan: Plan) -> Split:
    speakers = by_speaker(recordings)
    units = {name: _units(own, by_group=True) for name, own in speakers.items()}
    by_group = any(len(units[name]) > 1 and _has_groups(own) for name, own in speakers.items())
    if not by_group:
        units = {name: _units(own, by_group=False) for name, own in speakers.items()}
    untested = {
        name: "only one group" if by_group and _has_groups(own) else "only one file"
        for name, own in speakers.items()
        if len(units[name]) < 2
    }
    if len(untested) == len(speakers):
        raise CorpusError("no speaker has two separate recordings, so nothing is left to test; add more, or use --test")
    folds = _dealt(units, plan.folds or DEFAULT_FOLDS, plan.seed)
    by_file = [name for name, own in speakers.items() if name not in untested and not (by_group and _has_groups(own))]
    risk = "flatter" if not by_group and _has_groups(recordings) else "flatter if they come from one sitting"
    warning = (
        f"{len(by_file)} of {len(speakers)} speakers are split by file, having no second group (chapter, video, "
        f"sitting); their figures {risk}"
    )
    return Split("by group" if by_group else "by file", folds, untested, (warning,) if by_file else ())


def _dealt(units: Mapping[str, list[list[Recording]]], count: int, seed: int) -> tuple[Fold, ...]:
    """Each speaker's units are shuffled and dealt round the folds. A lone unit always enrolls."""
    parts, dealt = max(count, 2), 0
    placed: list[tuple[int | None, Recording]] = []
    for name, own in sorted(units.items()):
        if len(own) < 2:
            placed += [(None, recording) for recording in own[0]]
            continue
        for unit in random.Random(f"{seed} {name}").sample(own, len(own)):
            placed += [(dealt % parts, recording) for recording in unit]
            dealt += 1
    folds = (
        Fold(tuple(each for part, each in placed if part != fold), tuple(each for part, each in placed if part == fold))
        for fold in range(count)
    )
    return tuple(fold for fold in folds if fold.test)


def _has_groups(recordings: Iterable[Recording]) -> bool:
    return any(recording.group is not None for recording in recordings)


def _units(own: Sequence[Recording], *, by_group: bool) -> list[list[Recording]]:
    """One speaker's recordings in sets that stay together: those joined by a file or, if asked, by a group."""
    leaders: dict[object, object] = {}

    def leader(key: object) -> object:
        while leaders.setdefault(key, key) != key:
            leaders[key] = leaders[leaders[key]]
            key = leaders[key]
        return key

    files = [_sitting(recording, by_group=False)[0] for recording in own]
    if by_group and _has_groups(own):
        for file, recording in zip(files, own, strict=True):  # Files outside any group count as one more.
            leaders[leader(file)] = leader(recording.group)
    units = defaultdict(list)
    for file, recording in zip(files, own, strict=True):
        units[leader(file)].append(recording)
    return list(units.values())


def _sitting(recording: Recording, *, by_group: bool) -> list[tuple[str, str, str]]:
    """Keys that a speaker's recordings have in common if they come from one file or one group."""
    keys = [(recording.speaker, "file", os.path.realpath(recording.path))]
    return [*keys, (recording.speaker, "group", recording.group)] if by_group and recording.group is not None else keys
