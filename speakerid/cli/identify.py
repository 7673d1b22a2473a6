from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from speakerid.cli.answers import print_answers
from speakerid.cli.batch import Batch
from speakerid.cli.options import (
    Method,
    Part,
    csv_option,
    db_option,
    force_option,
    json_option,
    method_options,
    part_options,
    policy_options,
)
from speakerid.errors import StoreError
from speakerid.settings import DEFAULT_TOP

if TYPE_CHECKING:
    from speakerid.decision.policy import Policy


@click.command("identify")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--files-from", metavar="LIST", help="Read paths from a file, one a line; '-' is standard input.")
@click.option(
    "--top", metavar="N", type=click.IntRange(1), default=DEFAULT_TOP, show_default=True, help="Candidates to list."
)
@part_options
@policy_options
@db_option
@method_options
@json_option
@csv_option
@click.option("--output", metavar="FILE", help="Write to a new file: CSV if it ends in .csv, or else JSON lines.")
@click.option("--resume", is_flag=True, help="Carry on where an interrupted --output stops, and retry its errors.")
@force_option
def command(
    paths: tuple[str, ...],
    files_from: str | None,
    top: int,
    part: Part,
    policy: Policy,
    db: str,
    method: Method,
    as_json: bool,
    as_csv: bool,
    output: str | None,
    resume: bool,
    force: bool,
) -> None:
    """Say who speaks in each recording.

    A PATH is a file, a folder, or '-' for standard input. Exits with 1 if a file could not be read.

    \b
    Examples:
      speakerid identify call.m4a voicemail/
      speakerid identify --files-from calls.txt --output answers.csv --resume
    """
    if as_json and as_csv:
        raise click.UsageError("give --json or --csv, not both")
    if not paths and files_from is None:
        raise click.UsageError("give at least one PATH, or --files-from")
    if resume and output is None:
        raise click.UsageError("--resume needs the --output FILE to carry on")
    if resume and force:
        raise click.UsageError("give --resume to carry the file on or --force to start it anew, not both")
    batch = Batch(paths, files_from)
    if output is not None:
        from speakerid.cli.answer_file import AnswerFile, setup_digest

        as_csv = as_csv or (not as_json and output.lower().endswith(".csv"))
        inputs = [*paths, files_from, db, *method.files]
        file = AnswerFile(output, inputs, as_csv=as_csv, resume=resume, force=force)
    with method.open(db) as (recognizer, progress):
        options: dict[str, Any] = {**part, "top": top, "policy": policy}
        setup = "" if output is None else setup_digest(recognizer, **options)
        answers = batch.counted(recognizer.identify_all(batch, **options), progress)
        if output is None:
            print_answers(batch, answers, as_json=as_json, as_csv=as_csv)
        elif setup != setup_digest(recognizer, **options):
            raise StoreError(f"{db}: it changed just as this run began; run it again")
        else:
            file.save(batch, answers, setup)
    batch.finish()
