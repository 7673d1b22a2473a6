from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from speakerid.cli.answers import print_answers, write_csv, write_json
from speakerid.cli.batch import Batch
from speakerid.cli.options import Method, channel_option, db_option, json_option, method_options, policy_options
from speakerid.settings import DEFAULT_TOP

if TYPE_CHECKING:
    from speakerid.decision.policy import Policy


@click.command("identify")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--files-from", metavar="LIST", help="Read paths from a file, one a line; '-' is standard input.")
@click.option(
    "--top", metavar="N", type=click.IntRange(1), default=DEFAULT_TOP, show_default=True, help="Candidates to list."
)
@channel_option
@policy_options
@db_option
@method_options
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--output", metavar="FILE", help="Write to a new file: CSV if it ends in .csv, or else JSON lines.")
@click.option("--resume", is_flag=True, help="Carry on where an interrupted --output stops.")
def command(
    paths: tuple[str, ...],
    files_from: str | None,
    top: int,
    channel: int | None,
    policy: Policy,
    db: str,
    method: Method,
    as_json: bool,
    as_csv: bool,
    output: str | None,
    resume: bool,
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
    batch = Batch(paths, files_from)
    with method.open(db) as (recognizer, progress):
        answers = batch.counted(recognizer.identify_all(batch, channel=channel, top=top, policy=policy), progress)
        if output is not None:
            from speakerid.cli.answer_file import save_answers

            as_csv = as_csv or (not as_json and output.lower().endswith(".csv"))
            save_answers(output, batch, answers, as_csv=as_csv, resume=resume)
        elif as_json:
            write_json(answers, sys.stdout)
        elif as_csv:
            write_csv(answers, sys.stdout)
        else:
            print_answers(answers)
    batch.finish()
