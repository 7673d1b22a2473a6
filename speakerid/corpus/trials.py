"""Kaldi and VoxCeleb lists of verification trials."""

import os
from collections import defaultdict
from pathlib import Path

from speakerid._support.names import label
from speakerid.corpus.kaldi import is_kaldi, read_sources, read_utterances
from speakerid.corpus.model import Trial
from speakerid.corpus.text import Locator, list_lines, quoted
from speakerid.errors import CorpusError
from speakerid.sources import Clip

KALDI_ANSWERS = {"target": True, "nontarget": False, "non-target": False}
VOXCELEB_ANSWERS = {"1": True, "0": False}


def read_trials(path: str | os.PathLike[str], audio: str | os.PathLike[str] | None = None) -> tuple[Trial, ...]:
    """Read lines of `a b target|nontarget` (Kaldi) or `1|0 a b` (VoxCeleb).

    `audio` is the folder that the paths start from, or the Kaldi data folder that defines the ids; by
    default the list's own. With Kaldi ids, `a` may be a speaker, who enrolls with all their utterances but `b`.
    """
    path = os.fspath(path)
    lines = [(where, *_fields(line, where)) for where, line in list_lines(path)]
    if not lines:
        raise CorpusError(f"{path}: no trials in it; check that this is the right file")
    folder = Path(path).parent if audio is None else Path(audio)
    if not os.path.isdir(folder):  # noqa: PTH112
        raise CorpusError(f"{folder}: not a folder; name the folder that holds the audio or wav.scp")
    names = _Names(folder)
    trials = []
    for where, enroll_name, test_name, target in lines:
        test = names.recording(test_name, where)
        trials.append(Trial(names.enrollment(enroll_name, test, where), test, target))
    return tuple(trials)


def _fields(line: str, where: str) -> tuple[str, str, bool]:
    fields = line.split()
    if len(fields) != 3:  # Tabs let a path hold spaces.
        fields = [field.strip() for field in line.split("\t")]
    if len(fields) == 3 and fields[2].lower() in KALDI_ANSWERS:
        return fields[0], fields[1], KALDI_ANSWERS[fields[2].lower()]
    if len(fields) == 3 and fields[0] in VOXCELEB_ANSWERS:
        return fields[1], fields[2], VOXCELEB_ANSWERS[fields[0]]
    raise CorpusError(f"{where}: not a trial; write 'a b target', 'a b nontarget', '1 a b' or '0 a b'")


class _Names:
    """What the two sides of a trial refer to."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._locator = folder, Locator.for_voxceleb(folder)
        self._utterances = read_sources(folder) if is_kaldi(folder) else {}
        speakers = defaultdict(list)
        if self._utterances and (folder / "utt2spk").is_file():
            for recording in read_utterances(folder, self._utterances).values():
                speakers[recording.speaker].append(recording.source)
        self._speakers = {name: tuple(sources) for name, sources in speakers.items()}

    def recording(self, name: str, where: str) -> str | Clip:
        if name in self._utterances:
            return self._utterances[name][0]
        try:
            return self._locator.find(name, where)
        except CorpusError:
            if not self._utterances:
                raise
            raise CorpusError(f"{where}: {quoted(name)} is not defined in {self._folder}; check the id") from None

    def enrollment(self, name: str, test: str | Clip, where: str) -> tuple[str | Clip, ...]:
        if name in self._utterances or label(name) not in self._speakers:
            return (self.recording(name, where),)
        sources = self._speakers[label(name)]
        if test in sources:
            sources = tuple(source for source in sources if source != test)
        if not sources:
            raise CorpusError(f"{where}: {quoted(name)} has no utterance but the one tested; delete this trial")
        return sources
