"""What `identify` and `verify` share: many files in, an answer each out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

from speakerid.cli.options import with_standard_input
from speakerid.cli.output import note_skipped
from speakerid.errors import AudioError
from speakerid.progress import Progress

if TYPE_CHECKING:
    from speakerid.results import Identification
    from speakerid.sources import Source


class Batch:
    """The recordings under some paths, and a count of the statuses that they got."""

    def __init__(self, paths: Iterable[str]) -> None:
        from speakerid.audio.files import AudioFiles

        if isinstance(paths, Sequence) and paths.count("-") > 1:
            raise click.UsageError("'-' is given twice, but standard input can be read only once")
        self._paths = paths
        self._files = AudioFiles(with_standard_input(paths))
        self.statuses: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Source]:
        return iter(self._files)

    def counted(self, answers: Iterable[Identification], progress: Progress | None) -> Iterator[Identification]:
        from speakerid.audio.files import AudioFiles

        can_count = progress and isinstance(self._paths, Sequence)
        total = sum(1 for _ in AudioFiles(self._paths)) if can_count else None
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
