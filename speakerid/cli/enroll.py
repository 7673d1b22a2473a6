from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from speakerid.cli.left_out import note_left_out, some_of
from speakerid.cli.options import (
    Method,
    Part,
    db_option,
    json_option,
    method_options,
    part_options,
    pattern_option,
    with_standard_input,
)
from speakerid.cli.output import counted, note, note_skipped, print_json, print_table, say
from speakerid.cli.record import device_option, record_speaker
from speakerid.settings import DEFAULT_CLASSIFIER, DEFAULT_STORE, ENOUGH_SPEECH_SECONDS

if TYPE_CHECKING:
    from speakerid.corpus import Corpus
    from speakerid.recognizer import Recognizer
    from speakerid.results import Enrollment


@click.command("enroll")
@click.argument("arguments", metavar="[NAME PATH...]", nargs=-1)
@click.option("--corpus", metavar="PATH", help="Enroll everyone in a folder of speakers' folders, or in a table.")
@pattern_option
@click.option("--labels", metavar="FILE", help="Enroll everyone in one PATH's RTTM, Audacity, VTT or JSON labels.")
@click.option("--record", metavar="SECONDS", type=float, help="Record NAME from the microphone for this long.")
@device_option
@click.option("--skip-bad", is_flag=True, help="Go on without files that cannot be used.")
@part_options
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
    part: Part,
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
    if record is not None and part["track"] is not None:
        raise click.UsageError("--track is for files; a microphone has only channels, which --channel picks")
    if corpus is None and labels is None:
        _check_name(*arguments)
    is_new = not os.path.exists(db)  # noqa: PTH110 - Path.exists raises on a name that is too long.
    recorded = None if record is None else record_speaker(arguments[0], record, device, part["channel"], db, method)
    listed = None
    with method.open(db) as (recognizer, _):
        if recorded is not None:
            results = [recognizer.enroll(arguments[0], recorded)]
        elif labels is not None:
            listed = _labelled(recognizer, labels, arguments[0], part)
            # The file can be read, so what remains to go wrong is a label too short or too quiet to hold speech.
            results = recognizer.enroll_corpus(listed, **part, skip_bad=True)
        elif corpus is not None:
            listed = read_corpus(corpus, pattern=pattern)
            results = recognizer.enroll_corpus(listed, **part, skip_bad=skip_bad)
        else:
            name, *paths = arguments
            results = [recognizer.enroll(name, with_standard_input(paths), **part, skip_bad=skip_bad)]
        remarks = recognizer.remarks()
    _report(results, as_json=as_json)
    if listed is None:
        note_skipped(results[0].skipped)
    else:
        _note_not_enrolled(listed, labelled=labels is not None)
    for remark in remarks:
        note(remark)
    if is_new:
        _note_new_store(db, method)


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


def _check_name(name: str, *paths: str) -> None:
    """With the name forgotten, the first path takes its place. A folder may be called after its speaker, though."""
    from speakerid.audio.files import has_audio_extension

    exists = os.path.exists(name)  # noqa: PTH110
    is_like_the_rest = any(Path(path).suffix == Path(name).suffix for path in paths)
    is_recording = has_audio_extension(name) and (exists or is_like_the_rest)
    is_path = exists and ("/" in name or os.sep in name)
    is_star = exists and sorted([name, *paths]) == sorted(map(str, Path().glob("[!.]*")))
    if is_recording or is_path or is_star:
        raise click.UsageError(
            f"{name!r} is a path, not a name; put the speaker's NAME first, or use --corpus for a folder of speakers"
        )


def _labelled(recognizer: Recognizer, path: str, audio: str, part: Part) -> Corpus:
    from speakerid.audio.decode import read_blocks
    from speakerid.corpus import read_labels
    from speakerid.timeline.labels import with_enrolled_names

    next(read_blocks(audio, **part), None)  # A file that cannot be read is one fault, not one for each label.
    return with_enrolled_names(read_labels(path, audio), (each.speaker for each in recognizer.speakers()))


def _note_not_enrolled(listed: Corpus, *, labelled: bool) -> None:
    if not labelled:
        note_left_out(listed)
    elif listed.skipped:
        note(f"Left out {counted(listed.skipped, 'label')} with no name, the name 'unknown', or no length.")
    if labelled and listed.without_audio:
        note(f"Not enrolled, as all their labels overlap someone else's: {some_of(listed.without_audio)}.")
    enrolled = {recording.speaker for recording in listed.enrollment}
    if held_out := [name for name in listed.speakers if name not in enrolled]:
        note(f"Not enrolled, as they are only in the test or dev split: {some_of(held_out)}.")


def _note_new_store(db: str, method: Method) -> None:
    note(f"Started a new store, {db}.")
    if method.classifier in (None, DEFAULT_CLASSIFIER):
        on_it = "" if db == os.environ.get("SPEAKERID_DB", DEFAULT_STORE) else ", with the same --db,"
        note(f"`speakerid use neural`{on_it} makes far fewer errors on recordings from another day.")


def _report(results: Sequence[Enrollment], *, as_json: bool) -> None:
    if as_json:
        for result in results:
            print_json(vars(result))
    elif len(results) == 1:
        result = results[0]
        repeated = f" ({result.repeated} enrolled already)" if result.repeated else ""
        added = counted(result.added, "recording")
        say(f"{result.speaker}: added {added}{repeated}; {_speech(result)} of speech, {_enough(result)}.")
    else:
        rows = [(each.speaker, str(each.added), str(each.repeated), _speech(each), _enough(each)) for each in results]
        print_table(
            ("Speaker", "Added", "Already there", "Speech", ""), rows, right=("Added", "Already there", "Speech")
        )
    for result in results:
        for fault in result.bad_files:
            note(f"Left out {fault}")
        for warning in result.warnings:
            note(f"Warning: {warning}")


def _speech(result: Enrollment) -> str:
    """Too little is never rounded up to what would be enough."""
    seconds = result.speech_seconds if result.enough else min(result.speech_seconds, ENOUGH_SPEECH_SECONDS - 0.1)
    return f"{seconds:.1f} s"


def _enough(result: Enrollment) -> str:
    if not result.speech_seconds:
        return "not enrolled"
    return "enough" if result.enough else f"add more: {ENOUGH_SPEECH_SECONDS:.0f} s is enough"
