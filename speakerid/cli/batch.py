"""What `identify` and `verify` share: many files in, an answer each out."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

import click

from speakerid._support.progress import Progress
from speakerid.cli.options import with_standard_input
from speakerid.cli.output import note_skipped
from speakerid.errors import AudioError

if TYPE_CHECKING:
    from speakerid.results import Identification
    from speakerid.sources import Source


class Batch:
    """The recordings under some paths, and a count of the statuses that they got."""

    def __init__(self, paths: Sequence[str], files_from: str | None = None) -> None:
        from speakerid.audio.files import AudioFiles

        if [*paths, files_from].count("-") > 1:
            raise click.UsageError("'-' is given twice, but standard input can be read only once")
        self._paths, self._files_from = paths, files_from
        self._files = AudioFiles(chain(list(with_standard_input(paths)), self._listed()))
        self._rest = iter(self._files)
        self._next: list[Source] = []
        self.statuses: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Source]:
        """The recordings that were not skipped."""
        yield from self._next
        yield from self._rest

    def peek(self) -> Source | None:
        """The first recording that has no answer yet."""
        self._next = self._next or list(islice(self._rest, 1))
        return self._next[0] if self._next else None

    def skip(self, status: str) -> None:
        """Pass over the recording from `peek`, which an earlier run answered."""
        self._next = []
        self.statuses[status] += 1

    def counted(self, answers: Iterable[Identification], progress: Progress | None) -> Iterator[Identification]:
        total = self._count() if progress else None
        for answer in answers:
            self.statuses[answer.status] += 1
            if progress and total != 1:
                progress("Listening", self.statuses.total(), total)
            yield answer

    def finish(self) -> None:
        """Say what was skipped, and exit with 1 if a file could not be answered."""
        note_skipped(self._files.skipped)
        if not self.statuses:
            raise AudioError("there is no audio in what was given; name audio files, or a folder that holds some")
        if self.statuses["error"]:
            raise click.exceptions.Exit(1)

    def _listed(self) -> Iterable[str]:
        if self._files_from is None:
            return ()
        from speakerid.cli.file_list import read_file_list

        return read_file_list(self._files_from)

    def _count(self) -> int | None:
        """None if the list comes through a pipe, which can be read only once."""
        from speakerid.audio.files import AudioFiles

        if self._files_from is not None and (self._files_from == "-" or not os.path.isfile(self._files_from)):  # noqa: PTH113
            return None
        return sum(1 for _ in AudioFiles(chain(self._paths, self._listed())))
