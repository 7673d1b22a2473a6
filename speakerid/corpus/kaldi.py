"""A Kaldi data folder: wav.scp, utt2spk and perhaps segments."""

from pathlib import Path

from speakerid._support.names import label
from speakerid.corpus.model import Corpus, Recording, collect
from speakerid.corpus.text import Locator, list_lines, quoted
from speakerid.corpus.times import Times
from speakerid.errors import CorpusError
from speakerid.sources import Clip

KALDI_FILES = ("wav.scp", "utt2spk", "segments", "spk2utt")

Sources = dict[str, tuple[str | Clip, str | None]]


def is_kaldi(folder: Path) -> bool:
    return (folder / "wav.scp").is_file()


def read_kaldi(folder: Path) -> Corpus:
    sources = read_sources(folder)
    utterances = read_utterances(folder, sources)
    unlabelled = [name for name in sources if name not in utterances]
    return collect(str(folder / "utt2spk"), utterances.values(), "Kaldi", unlabelled=unlabelled)


def read_utterances(folder: Path, sources: Sources) -> dict[str, Recording]:
    """Every utterance of utt2spk, by its id."""
    listing = "segments" if (folder / "segments").is_file() else "wav.scp"
    utterances = {}
    for name, (where, speaker) in _entries(folder / "utt2spk", "utterance speaker").items():
        if name not in sources:
            raise CorpusError(f"{where}: {quoted(name)} is not in {listing}; add it there or delete this line")
        source, group = sources[name]
        utterances[name] = Recording(source, label(speaker), group)
    return utterances


def read_sources(folder: Path) -> Sources:
    """Each utterance's audio, and the recording it is cut from if it is a segment."""
    files = _files(folder)
    if not (folder / "segments").is_file():
        return {name: (path, None) for name, path in files.items()}
    entries = _entries(folder / "segments", "utterance recording start end")
    times = Times(cell for _, rest in entries.values() for cell in rest.split()[1:])
    sources: Sources = {}
    for name, (where, rest) in entries.items():
        if len(fields := rest.split()) != 3:
            raise CorpusError(f"{where}: {len(fields) + 1} fields; write 'utterance recording start end'")
        recording, start, end = fields
        if recording not in files:
            raise CorpusError(f"{where}: {quoted(recording)} is not in wav.scp; add it there or delete this line")
        sources[name] = times.clip(files[recording], start, end, where), recording
    return sources


def _files(folder: Path) -> dict[str, str]:
    # Kaldi's relative paths start where a recipe is run, two levels above data/train.
    locator = Locator(folder, ".", folder.resolve().parent.parent)
    files = {}
    for name, (where, path) in _entries(folder / "wav.scp", "id path").items():
        if path.endswith("|"):
            raise CorpusError(f"{where}: this is a shell command, which is never run; give the audio file's path")
        files[name] = locator.find(path.strip('"'), where)
    return files


def _entries(path: Path, form: str) -> dict[str, tuple[str, str]]:
    """By each line's first field, where the line is and the rest of it."""
    entries: dict[str, tuple[str, str]] = {}
    for where, line in list_lines(str(path)):
        if len(fields := line.split(maxsplit=1)) != 2:
            raise CorpusError(f"{where}: only one field; write {form!r}")
        if entries.setdefault(fields[0], (where, fields[1]))[1] != fields[1]:
            raise CorpusError(f"{where}: {quoted(fields[0])} is listed above with another value; keep one")
    return entries
