"""What `identify`, `verify` and `embed` share: many files in, an answer each out."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

import click

from speakerid._support.log import log_info
from speakerid._support.progress import Progress
from speakerid._support.threads import PAUSE
from speakerid.cli.options import with_standard_input
from speakerid.cli.output import note_skipped
from speakerid.errors import AudioError

if TYPE_CHECKING:
    from speakerid.results import Embedding, Identification
    from speakerid.sources import Source

Answer = TypeVar("Answer", "Identification", "Embedding")


class Batch:
    """The recordings under some paths, and a count of the statuses that they got."""

    def __init__(self, paths: Sequence[str], files_from: str | None = None) -> None:
        from speakerid.audio.files import AudioFiles

        if [*paths, files_from].count("-") > 1:
            raise click.UsageError("'-' is given twice, but standard input can be read only once")
        self._paths, self._files_from = paths, files_from
        self._files = AudioFiles(chain(list(with_standard_input(paths)), self._listed()))
        self._rest = iter(self._files)
        self.again: Iterable[Source] = ()
        """Recordings to answer first, which were taken off the batch."""
        self.before_waiting: Callable[[], None] = lambda: None
        """Called when all recordings so far are answered, and the list's next line has not come."""
        self.statuses: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Source]:
        for source in chain(self.again, self._rest):
            yield source
            if source is PAUSE:
                self.before_waiting()

    def take(self) -> Source | None:
        """Take the next recording off the batch."""
        return next((source for source in self._rest if source is not PAUSE), None)

    def counted(
        self, answers: Iterable[Answer], progress: Progress | None, task: str = "Identifying"
    ) -> Iterator[Answer]:
        total = self._count() if progress else None
        for answer in answers:
            self.statuses[answer.status] += 1
            log_info(__name__, "%s: %s, %.1f s of speech", answer.file, answer.status, answer.speech_seconds)
            if progress and total != 1:
                progress(task, self.statuses.total(), total)
            yield answer

    def finish(self) -> None:
        """Say what was skipped, and exit with 1 if a file could not be answered."""
        note_skipped(self._files.skipped)
        self.require_audio()
        if self.statuses["error"]:
            raise click.exceptions.Exit(1)

    def require_audio(self) -> None:
        if not self.statuses:
            raise AudioError("there is no audio in what was given; name audio files, or a folder that holds some")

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
