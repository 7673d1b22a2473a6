from __future__ import annotations

from typing import TYPE_CHECKING

import click

from speakerid.cli.answers import print_answers
from speakerid.cli.batch import Batch
from speakerid.cli.options import (
    Method,
    Part,
    csv_option,
    db_option,
    json_option,
    method_options,
    part_options,
    policy_options,
)

if TYPE_CHECKING:
    from speakerid.decision.policy import Policy

REJECTED = 3


@click.command("verify")
@click.argument("name")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@part_options
@policy_options
@db_option
@method_options
@json_option
@csv_option
def command(
    name: str,
    paths: tuple[str, ...],
    part: Part,
    policy: Policy,
    db: str,
    method: Method,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Check that recordings are of one speaker.

    Exits with 0 if every recording is accepted, 3 if any is rejected or holds no speech, and 1 if any cannot be
    read. A replayed or cloned voice is accepted too, so this is not a login by itself.

    \b
    Example:
      speakerid verify Ada call.m4a
    """
    if as_json and as_csv:
        raise click.UsageError("give --json or --csv, not both")
    batch = Batch(paths)
    with method.open(db) as (recognizer, progress):
        answers = batch.counted(recognizer.verify_all(name, batch, **part, policy=policy), progress)
        print_answers(batch, answers, as_json=as_json, as_csv=as_csv, claim=name)
    batch.finish()
    if batch.statuses.keys() != {"match"}:
        raise click.exceptions.Exit(REJECTED)
