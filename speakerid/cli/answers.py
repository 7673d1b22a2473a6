"""Writing identifications as they come: JSON lines, CSV or a table."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, TextIO

from speakerid._support.cells import csv_line
from speakerid.cli.output import note, percent, print_table, write_line

if TYPE_CHECKING:
    from speakerid.results import Identification

TABLE_ROWS = 50
"""A table needs its rows before it can be laid out, so a long batch is printed as several."""
CSV_COLUMNS = ("file", "status", "speaker", "probability", "speech_seconds", "best_candidate", "score", "error")


def write_json(answers: Iterable[Identification], output: TextIO) -> None:
    for answer in answers:
        fields = vars(answer) | {"candidates": [vars(candidate) for candidate in answer.candidates]}
        if answer.error is None:
            del fields["error"]
        write_line(json.dumps(fields), output)


def write_csv(answers: Iterable[Identification], output: TextIO, *, header: bool = True) -> None:
    if header:
        write_line(csv_line(CSV_COLUMNS), output)
    for answer in answers:
        best, score = (answer.candidates[0].speaker, answer.candidates[0].score) if answer.candidates else ("", "")
        cells = answer.file, answer.status, answer.speaker, answer.probability, answer.speech_seconds
        write_line(csv_line((*cells, best, score, answer.error)), output)


def print_answers(answers: Iterable[Identification], *, claim: str | None = None) -> None:
    headings = ("File", "Verdict" if claim else "Speaker", "Probability", "Speech", *(() if claim else ("Candidates",)))
    for batch in _batches(iter(answers)):
        if rows := [_row(answer, claim)[: len(headings)] for answer in batch if answer.error is None]:
            print_table(headings, rows, right=("Probability", "Speech"))
        for answer in batch:
            if answer.error:
                note(f"Error: {answer.error}")
            elif answer.several_speakers:
                note(f"{answer.file}: several people speak in it; `speakerid timeline` tells who speaks when.")


def _batches(answers: Iterator[Identification]) -> Iterator[list[Identification]]:
    while batch := list(islice(answers, TABLE_ROWS)):
        yield batch


def _row(answer: Identification, claim: str | None) -> tuple[str, ...]:
    if answer.status == "no_speech":
        return answer.file, "(no speech)", "", "", ""
    if claim:
        verdict = "accepted" if answer.speaker else "rejected"
    else:
        verdict = answer.speaker or ("(several)" if answer.several_speakers else "unknown")
    shown = answer.candidates[1:] if answer.speaker else answer.candidates
    candidates = ", ".join(f"{candidate.speaker} {percent(candidate.probability)}" for candidate in shown)
    probability = percent(answer.probability) if claim or answer.speaker else ""
    return answer.file, verdict, probability, f"{answer.speech_seconds:.1f} s", candidates
