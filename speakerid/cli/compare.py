from __future__ import annotations

import click

from speakerid.cli.options import (
    Method,
    Part,
    db_option,
    json_option,
    method_options,
    part_options,
    threshold_option,
    with_standard_input,
)
from speakerid.cli.output import percent, print_json, say

DIFFERENT = 3


@click.command("compare")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@part_options
@threshold_option
@db_option
@method_options
@json_option
def command(
    first: str, second: str, part: Part, threshold: float | None, db: str, method: Method, as_json: bool
) -> None:
    """Say whether two recordings are of the same person.

    No store is needed; if there is one, its classifier is used. Exits with 0 for the same person, 3 for different
    people, and 1 if either cannot be read or holds no speech.

    \b
    Example:
      speakerid compare monday.m4a friday.wav
    """
    from speakerid.comparison import compare

    with method.open_if_there(db) as (recognizer, _):
        result = compare(
            *with_standard_input([first, second]), **method.in_force(recognizer), threshold=threshold, **part
        )
    if as_json:
        print_json(vars(result))
    elif result.several_speakers:
        say("Not one voice: several people speak in one of them. Cut it to a stretch with one voice.")
    else:
        speech = "{:.1f} s and {:.1f} s of speech".format(*result.speech_seconds)
        verdict = "Same" if result.same else "Different"
        say(f"{verdict}: {percent(result.probability)} that one person speaks in both ({speech}).")
    if not result.same:
        raise click.exceptions.Exit(DIFFERENT)
