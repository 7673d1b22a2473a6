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
from speakerid.cli.record import device_option, record_speaker
from speakerid.settings import ENOUGH_SPEECH_SECONDS

if TYPE_CHECKING:
    from speakerid.corpus import Corpus
    from speakerid.recognizer import Recognizer
    from speakerid.results import Enrollment


@click.command("enroll")
@click.argument("arguments", metavar="[NAME PATH...]", nargs=-1)
@click.option("--corpus", metavar="PATH", help="Enroll everyone in a folder of speakers' folders, or in a table.")
@pattern_option
@click.option(
    "--labels", metavar="FILE", help="Enroll everyone named in an RTTM or Audacity label file, from one PATH."
)
@click.option("--record", metavar="SECONDS", type=float, help="Record NAME from the microphone for this long.")
@device_option
@click.option("--skip-bad", is_flag=True, help="Go on without files that cannot be used.")
@channel_option
@db_option
@method_options
@json_option
def command(
    arguments: tuple[str, ...],
    corpus: str | None,
    pattern: str | None,
    labels: str | None,
    record: float | None,
    device: str | None,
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
      speakerid enroll --labels first-minute.txt meeting.m4a
      speakerid enroll Ada --record 25
    """
    from speakerid.corpus import read_corpus

    _check_usage(len(arguments), corpus=corpus, labels=labels, record=record)
    if (pattern is not None and corpus is None) or (device is not None and record is None):
        raise click.UsageError("--pattern goes with --corpus, and --device with --record")
    recorded = None if record is None else record_speaker(arguments[0], record, device, channel, db, method)
    skipped = 0
    with method.open(db) as (recognizer, _):
        if recorded is not None:
            results = [recognizer.enroll(arguments[0], recorded)]
        elif labels is not None:
            results = recognizer.enroll_corpus(
                _labelled(recognizer, labels, arguments[0]), channel=channel, skip_bad=skip_bad
            )
        elif corpus is not None:
            listed = read_corpus(corpus, pattern=pattern)
            results, skipped = recognizer.enroll_corpus(listed, channel=channel, skip_bad=skip_bad), listed.skipped
        else:
            name, *paths = arguments
            results = [recognizer.enroll(name, with_standard_input(paths), channel=channel, skip_bad=skip_bad)]
            skipped = results[0].skipped
        remarks = recognizer.remarks()
    _report(results, as_json=as_json)
    note_skipped(skipped)
    for remark in remarks:
        note(remark)


def _check_usage(arguments: int, *, corpus: str | None, labels: str | None, record: float | None) -> None:
    if [corpus, labels, record].count(None) < 2:
        raise click.UsageError("give only one of --corpus, --labels and --record")
    if labels is not None:
        if arguments != 1:
            raise click.UsageError("with --labels, give the one recording that it labels, and no NAME")
    elif record is not None:
        if arguments != 1:
            raise click.UsageError("with --record, give a NAME and no PATH")
    elif arguments if corpus is not None else arguments < 2:
        raise click.UsageError("give a NAME and at least one PATH, or else --corpus, --labels or --record")


def _labelled(recognizer: Recognizer, path: str, audio: str) -> Corpus:
    from speakerid.audio.decode import read_blocks
    from speakerid.corpus import read_labels
    from speakerid.timeline.labels import with_enrolled_names

    labels = read_labels(path, audio)
    next(read_blocks(audio), None)  # A file that cannot be read is one fault, not one for each label.
    if labels.skipped:
        note(f"Left out {counted(labels.skipped, 'label')} with no name, the name 'unknown', or no length.")
    return with_enrolled_names(labels, (each.speaker for each in recognizer.speakers()))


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
