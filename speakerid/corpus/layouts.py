"""Telling which kind of corpus a path is."""

import os
from pathlib import Path

from speakerid.audio.files import AudioFiles, has_audio_extension
from speakerid.corpus.folders import read_folders
from speakerid.corpus.kaldi import KALDI_FILES, is_kaldi, read_kaldi
from speakerid.corpus.model import Corpus
from speakerid.corpus.pattern import read_by_pattern
from speakerid.corpus.table import find_shape, read_table
from speakerid.corpus.text import read_text
from speakerid.corpus.voxceleb import is_iden_split, read_iden_split
from speakerid.errors import CorpusError, SettingError

EXPORT_TABLE = "speakers.csv"
IDEN_SPLIT = "iden_split.txt"


def read_corpus(path: str | os.PathLike[str], *, pattern: str | None = None) -> Corpus:
    """List a corpus's recordings with their speakers. docs/corpora.md describes the layouts.

    Parameters
    ----------
    path
        A folder with a folder for each speaker, a Kaldi data folder, a CSV or TSV table, or an iden_split.txt.
    pattern
        Reads the speakers from the names of a folder's files instead, as in "{digit}_{speaker}_{take}".

    Raises
    ------
    CorpusError
        If it holds no recordings, can be read in two ways, or lists a missing file or a time far past a file's end.
    SettingError
        If the pattern is malformed, or is given for a file.
    """
    path = os.fspath(path)
    try:
        if not path or not Path(path).exists():
            raise CorpusError(f"{path}: no such file or folder; check the path")
        if Path(path).is_dir():
            return _read_folder(path) if pattern is None else read_by_pattern(path, pattern)
        if pattern is not None:
            raise SettingError(f"{path}: a pattern is for a folder, and this is a file; leave the pattern out")
        return _read_file(path)
    except OSError as error:
        raise CorpusError(f"{path}: cannot be read ({error.strerror}); check the path") from None


def as_corpus(corpus: Corpus | str | os.PathLike[str]) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else read_corpus(corpus)


def _read_folder(path: str) -> Corpus:
    folder = Path(path)
    if (folder / EXPORT_TABLE).is_file():
        table = str(folder / EXPORT_TABLE)
        text = read_text(table)
        # Without a column of paths it is a corpus's own notes on its speakers.
        if shape := find_shape(text):
            return _covering(path, read_table(table, text, shape))
    if is_kaldi(folder):
        return read_kaldi(folder)
    if (folder / IDEN_SPLIT).is_file():
        return _read_file(str(folder / IDEN_SPLIT))
    # Read as folders, an export one level down would lose its names and merge all its speakers.
    for table_below in sorted(folder.glob(f"*/{EXPORT_TABLE}")):
        if find_shape(read_text(str(table_below))):
            raise CorpusError(f"{path}: the corpus seems to be one level down; name {table_below.parent}")
    return read_folders(path)


def _read_file(path: str) -> Corpus:
    if Path(path).name in KALDI_FILES:
        return read_kaldi(Path(path).parent)
    if has_audio_extension(path):
        raise CorpusError(f"{path}: this is one recording; name a folder of speakers or a table")
    text = read_text(path)
    if shape := find_shape(text):
        return read_table(path, text, shape)
    if is_iden_split(path, text):
        return read_iden_split(path, text)
    raise CorpusError(f"{path}: no columns headed 'path' and 'speaker'; start the table with the line path,speaker")


def _covering(folder: str, corpus: Corpus) -> Corpus:
    """The corpus of a folder's table, unless audio was put in the folder and not in the table."""
    listed = {os.path.realpath(recording.path) for recording in corpus.recordings}
    for file in AudioFiles(folder):
        if os.path.realpath(file) not in listed:
            table = Path(folder, EXPORT_TABLE)
            raise CorpusError(
                f"{file}: no row of {table} gives its speaker; add one, or name that table to take only what it lists"
            )
    return corpus
