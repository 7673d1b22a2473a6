"""Telling what was left out of a corpus."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from speakerid._support.names import first_few
from speakerid.cli.output import complain, counted, note, note_skipped

if TYPE_CHECKING:
    from speakerid.corpus import Corpus

NAMED_AT_MOST = 10


def note_left_out(corpus: Corpus) -> None:
    """Name the audio that has no speaker and the speakers who have no audio, and count other files."""
    if corpus.unlabelled:
        remedy = "list each in utt2spk" if corpus.layout == "Kaldi" else "move each into a folder named for its speaker"
        count = counted(len(corpus.unlabelled), "recording")
        note(f"Left out {count} with no speaker: {some_of(corpus.unlabelled)}; {remedy}.")
    if corpus.without_audio:
        count = counted(len(corpus.without_audio), "folder")
        note(f"Left out {count} with no audio: {some_of(corpus.without_audio)}.")
    note_skipped(corpus.skipped - len(corpus.unlabelled))


def exit_if_unread(faults: Sequence[str]) -> None:
    """Tell why each file could not be read, and exit with 1 if there is any."""
    for fault in faults:
        complain(f"{fault} (left out)")
    if faults:
        raise click.exceptions.Exit(1)


def some_of(names: Sequence[str]) -> str:
    return first_few(map(repr, names), NAMED_AT_MOST)
