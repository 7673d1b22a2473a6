from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from speakerid.cli.options import (
    Method,
    channel_option,
    db_option,
    json_option,
    method_options,
    pattern_option,
    with_standard_input,
)
from speakerid.cli.output import counted, note, note_skipped, print_json, print_table, say
from speakerid.settings import ENOUGH_SPEECH_SECONDS

if TYPE_CHECKING:
    from speakerid.results import Enrollment


@click.command("enroll")
@click.argument("arguments", metavar="[NAME PATH...]", nargs=-1)
@click.option("--corpus", metavar="PATH", help="Enroll everyone in a folder of speakers' folders, or in a table.")
@pattern_option
@click.option("--skip-bad", is_flag=True, help="Go on without files that cannot be used.")
@channel_option
@db_option
@method_options
@json_option
def command(
    arguments: tuple[str, ...],
    corpus: str | None,
    pattern: str | None,
    skip_bad: bool,
    channel: int | None,
    db: str,
    method: Method,
    as_json: bool,
) -> None:
    """Add a speaker, or more audio to one.

    Give 15 seconds of speech or more, best from several days. The store keeps the audio, and remembers a
    classifier and settings given here as its default.

    \b
    Examples:
      speakerid enroll Ada memo.m4a more-memos/
      speakerid enroll --corpus voices/
    """
    from speakerid.corpus import read_corpus

    if (corpus is not None and arguments) or (corpus is None and (len(arguments) < 2 or pattern)):
        raise click.UsageError("give a NAME and at least one PATH, or else --corpus (which --pattern goes with)")
    with method.open(db) as (recognizer, _):
        if corpus is None:
            name, *paths = arguments
            results = [recognizer.enroll(name, with_standard_input(paths), channel=channel, skip_bad=skip_bad)]
            skipped = results[0].skipped
        else:
            listed = read_corpus(corpus, pattern=pattern)
            results, skipped = recognizer.enroll_corpus(listed, channel=channel, skip_bad=skip_bad), listed.skipped
        remarks = recognizer.remarks()
    _report(results, as_json=as_json)
    note_skipped(skipped)
    for remark in remarks:
        note(remark)


def _report(results: Sequence[Enrollment], *, as_json: bool) -> None:
    if as_json:
        for result in results:
            print_json(vars(result))
    elif len(results) == 1:
        result = results[0]
        repeated = f" ({result.repeated} enrolled already)" if result.repeated else ""
        added = counted(result.added, "recording")
        say(f"{result.speaker}: added {added}{repeated}; {result.speech_seconds:.1f} s of speech, {_enough(result)}.")
    else:
        rows = [
            (each.speaker, str(each.added), str(each.repeated), f"{each.speech_seconds:.1f} s", _enough(each))
            for each in results
        ]
        print_table(
            ("Speaker", "Added", "Already there", "Speech", ""), rows, right=("Added", "Already there", "Speech")
        )
    for result in results:
        for fault in result.bad_files:
            note(f"Left out {fault}")
        for warning in result.warnings:
            note(f"Warning: {warning}")


def _enough(result: Enrollment) -> str:
    if not result.speech_seconds:
        return "not enrolled"
    return "enough" if result.enough else f"add more: {ENOUGH_SPEECH_SECONDS:.0f} s is enough"
