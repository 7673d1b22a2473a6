"""Writing identifications as they come: JSON lines, CSV or a table."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from speakerid.cli.output import note, percent, print_table, write_line

if TYPE_CHECKING:
    from speakerid.cli.batch import Batch
    from speakerid.results import Identification

TABLE_ROWS = 50
"""A table needs its rows before it can be laid out, so a long batch is printed in parts."""
CSV_COLUMNS = (
    "file",
    "status",
    "speaker",
    "probability",
    "speech_seconds",
    "best_candidate",
    "score",
    "error",
    "several_speakers",
)


def answer_line(answer: Identification, *, as_csv: bool, **extra: str) -> str:
    """One line of CSV or JSON, without its ending. `extra` fields come last."""
    if as_csv:
        from speakerid._support.cells import csv_line

        best, score = (answer.candidates[0].speaker, answer.candidates[0].score) if answer.candidates else ("", "")
        cells = answer.file, answer.status, answer.speaker, answer.probability, answer.speech_seconds
        return csv_line((*cells, best, score, answer.error, int(answer.several_speakers), *extra.values()))
    fields = vars(answer) | {"candidates": [vars(candidate) for candidate in answer.candidates]}
    if answer.error is None:
        del fields["error"]
    return json.dumps(fields | extra)


def print_answers(
    batch: Batch, answers: Iterable[Identification], *, as_json: bool, as_csv: bool, claim: str | None = None
) -> None:
    """Print the batch's `answers`, which have not been started."""
    if not as_json and not as_csv:
        _print_tables(batch, answers, claim)
        return
    if as_csv:
        from speakerid._support.cells import csv_line

        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")  # Windows would use its legacy code page.
        write_line(csv_line(CSV_COLUMNS), sys.stdout)
    for answer in answers:
        write_line(answer_line(answer, as_csv=as_csv), sys.stdout)


def _print_tables(batch: Batch, answers: Iterable[Identification], claim: str | None) -> None:
    headings = ("File", "Verdict" if claim else "Speaker", "Probability", "Speech", *(() if claim else ("Candidates",)))
    held: list[Identification] = []
    widths: list[int] = []

    def flush() -> None:
        if rows := [_row(answer, claim)[: len(headings)] for answer in held if answer.error is None]:
            widths[:] = print_table(headings, rows, right=("Probability", "Speech"), below=widths)
        for answer in held:
            if answer.error:
                note(f"Error: {answer.error}")
            elif answer.several_speakers:
                note(f"{answer.file}: several people speak in it; `speakerid timeline` tells who speaks when.")
        held.clear()

    batch.before_waiting = flush
    for answer in answers:
        held.append(answer)
        if len(held) == TABLE_ROWS:
            flush()
    flush()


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
