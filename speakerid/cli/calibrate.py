from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import click

from speakerid.cli.left_out import exit_if_unread, note_left_out
from speakerid.cli.options import Method, Part, db_option, json_option, method_options, part_options, pattern_option
from speakerid.cli.output import counted, note, print_json, print_table, say

if TYPE_CHECKING:
    from speakerid.evaluation import Recalibration


@click.command("calibrate")
@click.argument("corpus", required=False)
@click.option("--reset", is_flag=True, help="Go back to the bundled calibration.")
@pattern_option
@part_options
@db_option
@method_options
@json_option
def command(
    corpus: str | None, reset: bool, pattern: str | None, part: Part, db: str, method: Method, as_json: bool
) -> None:
    """Fit the probabilities to your own labelled recordings.

    Best are new recordings of enrolled speakers, and of people who are not enrolled, made as those that you will
    identify. The result is saved in the store, for its present classifier, unless it does worse than the bundled one.
    Exits with 1 if a file could not be read.

    \b
    Examples:
      speakerid calibrate labelled-calls/
      speakerid calibrate --reset
    """
    from speakerid.corpus import read_corpus
    from speakerid.decision.configuration import OutdatedCalibrationWarning
    from speakerid.evaluation import calibrate

    if reset == (corpus is not None):
        raise click.UsageError("give a CORPUS, or else --reset")
    if corpus is None:
        _reset(method, db, as_json=as_json)
        return
    listed = read_corpus(corpus, pattern=pattern)
    with method.open(db) as (recognizer, progress):
        with warnings.catch_warnings(action="ignore", category=OutdatedCalibrationWarning):
            result = calibrate(recognizer, listed, **part, progress=progress)
        recognizer.gallery()  # Warns if an outdated calibration is still there.
    if as_json:
        nested = {key: vars(getattr(result, key)) for key in ("before", "after")}
        print_json(vars(result) | nested | {"calibration": result.calibration.weights})
    else:
        _print(result, db)
    if result.identical:
        note(f"Left out {counted(len(result.identical), 'recording')} whose audio is enrolled.")
    for warning in result.warnings:
        note(f"Warning: {warning}.")
    note_left_out(listed)
    exit_if_unread(result.bad_files)


def _reset(method: Method, db: str, *, as_json: bool) -> None:
    with method.open(db) as (recognizer, _):
        recognizer.save_calibration(None)
        name = recognizer.configuration().name
    if as_json:
        print_json({"classifier": name, "calibration": None})
    else:
        say(f"{db} uses the bundled calibration of {name} again.")


def _print(result: Recalibration, db: str) -> None:
    from speakerid.evaluation.report.wording import SPLITS, share

    strangers = f", {result.stranger_recordings:,} of them strangers'" if result.stranger_recordings else ""
    verb = "Calibrated" if result.saved else "Tried to calibrate"
    say(f"{verb} {result.classifier} in {db} on {counted(result.recordings, 'recording')}{strangers}.")
    if result.split != "store":
        say(f"Too few were new recordings of enrolled speakers, so the corpus was split: {SPLITS[result.split]}.")
    say("")
    headings = ("Calibration", "Named", "Misnamed", "Strangers in")
    rows = [
        (name, share(rates.named), share(rates.misnamed), share(rates.strangers))
        for name, rates in (("bundled", result.before), ("yours", result.after))
    ]
    print_table(headings, rows, right=headings[1:])
    say("")
    say("Each recording was judged by a fit made without it.")
    if result.saved:
        say("`speakerid calibrate --reset` undoes this.")
    else:
        say("Yours did worse, so it was not saved and nothing changed; check the labels, or give more recordings.")
