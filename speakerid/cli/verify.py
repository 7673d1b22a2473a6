from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from speakerid.cli.answers import print_answers, write_json
from speakerid.cli.batch import Batch
from speakerid.cli.options import Method, channel_option, db_option, json_option, method_options, policy_options

if TYPE_CHECKING:
    from speakerid.decision.policy import Policy

REJECTED = 3


@click.command("verify")
@click.argument("name")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@channel_option
@policy_options
@db_option
@method_options
@json_option
def command(
    name: str, paths: tuple[str, ...], channel: int | None, policy: Policy, db: str, method: Method, as_json: bool
) -> None:
    """Check that recordings are of one speaker.

    Exits with 0 if every recording is accepted, 3 if any is rejected or holds no speech, and 1 if any cannot be
    read. A replayed or cloned voice is accepted too, so this is not a login by itself.

    \b
    Example:
      speakerid verify Ada call.m4a
    """
    batch = Batch(paths)
    with method.open(db) as (recognizer, progress):
        answers = batch.counted(recognizer.verify_all(name, batch, channel=channel, policy=policy), progress)
        if as_json:
            write_json(answers, sys.stdout)
        else:
            print_answers(answers, claim=name)
    batch.finish()
    if batch.statuses.keys() != {"match"}:
        raise click.exceptions.Exit(REJECTED)
