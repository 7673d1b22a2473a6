from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from speakerid.cli.options import (
    Method,
    Part,
    db_option,
    force_option,
    method_options,
    part_options,
    policy_options,
    with_standard_input,
)
from speakerid.cli.output import note, percent, print_table, say
from speakerid.timeline.turns import STRANGER_SHARE, Turn, clock, talk_time

if TYPE_CHECKING:
    from speakerid.decision.policy import Policy

CONVERSATION = {"default_map": {"stranger_prior": STRANGER_SHARE}}


@click.command("timeline", context_settings=CONVERSATION)
@click.argument("path", metavar="FILE")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["table", "json", "rttm", "audacity", "vtt"], case_sensitive=False),
    help="What to print.  [default: table]",
)
@click.option("--json", "as_json", is_flag=True, help="Short for --format json.")
@click.option("--plot", metavar="PICTURE", help="Also draw the turns, as .png, .svg or .pdf.")
@force_option
@part_options
@policy_options
@db_option
@method_options
def command(
    path: str,
    kind: str | None,
    as_json: bool,
    plot: str | None,
    force: bool,
    part: Part,
    policy: Policy,
    db: str,
    method: Method,
) -> None:
    """Say who speaks when in a recording.

    Prints each turn, then each person's talk time. FILE may be '-' for standard input. Where people talk at once,
    the speech gets one name; everyone who is not enrolled is 'unknown'.

    \b
    Examples:
      speakerid timeline meeting.m4a --plot meeting.png
      speakerid timeline meeting.m4a --format vtt > meeting.vtt
    """
    from speakerid.timeline import find_turns
    from speakerid.timeline.formats import WRITERS

    if as_json and kind not in (None, "json"):
        raise click.UsageError(f"give --json or --format {kind}, not both")
    if plot is not None:
        from speakerid.output.pictures import PictureFile

        picture = PictureFile(plot, "timeline", inputs=[path, db, *method.files], force=force)
    with method.open(db) as (recognizer, progress):
        source = next(with_standard_input([path]))
        turns = find_turns(recognizer, source, **part, policy=policy, progress=progress)
    if plot is not None:  # Before printing, which ends the command if the reader has left.
        from speakerid.timeline.plot import draw_turns

        picture.write(draw_turns(turns, title=path))
    if write := WRITERS.get("json" if as_json else kind or "table"):
        click.echo("".join(write(turns, path)).encode(), nl=False)  # These files are UTF-8, whatever the locale.
    elif turns:
        _print_turns(turns)
        say("")
        print_talk_time(turns)
    if not turns:
        note(f"{path}: no speech was found.")


def print_talk_time(turns: Sequence[Turn]) -> None:
    totals, counts = talk_time(turns), Counter(turn.label for turn in turns)
    everyone = sum(totals.values())
    rows = [(label, clock(each), f"{each / everyone:.0%}", str(counts[label])) for label, each in totals.items()]
    print_table(("Speaker", "Talk time", "Share", "Turns"), rows, right=("Talk time", "Share", "Turns"))


def _print_turns(turns: Sequence[Turn]) -> None:
    rows = [
        (clock(turn.start_seconds), clock(turn.end_seconds), turn.label, percent(turn.probability)) for turn in turns
    ]
    print_table(("Start", "End", "Speaker", "Probability"), rows, right=("Start", "End", "Probability"))
