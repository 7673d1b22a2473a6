from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from speakerid.cli.left_out import exit_if_unread, note_left_out
from speakerid.cli.options import (
    Method,
    channel_option,
    force_option,
    grouped,
    json_option,
    method_options,
    pattern_option,
    policy_options,
    track_option,
)
from speakerid.cli.output import note, print_json, print_table, say
from speakerid.settings import DEFAULT_CLASSIFIER

if TYPE_CHECKING:
    from speakerid.decision.policy import Policy
    from speakerid.evaluation import Evaluation, Plan


def _plan(noise_snr: str | None, **given: Any) -> Plan:
    from speakerid.evaluation import Plan

    try:
        snrs_db = () if noise_snr is None else tuple(map(float, noise_snr.split(",")))
    except ValueError:
        raise click.BadParameter(f"{noise_snr!r} is not decibels such as 20,10,0", param_hint="--noise-snr") from None
    return Plan(noise_snrs_db=snrs_db, **given)


plan_options = grouped(
    "plan",
    _plan,
    folds=click.option("--folds", metavar="N", type=int, help="Parts to split CORPUS into.  [default: 2]"),
    seed=click.option("--seed", metavar="N", default=0, show_default=True, help="For the split and the noise."),
    enroll_seconds=click.option("--enroll-seconds", metavar="S", type=float, help="Enroll with this much audio each."),
    test_seconds=click.option("--test-seconds", metavar="S", type=float, help="Test with this much of each recording."),
    noise_snr=click.option("--noise-snr", metavar="DB,...", help="Also test in noise, such as at 20,10,0 dB."),
    noise=click.option("--noise", metavar="FOLDER", help="Recordings of noise, in place of pink noise."),
    phone=click.option("--phone", is_flag=True, help="Also test in the telephone band."),
    channel=channel_option,
    track=track_option,
)


@click.command("evaluate")
@click.argument("corpus", required=False)
@click.option("--test", metavar="CORPUS", help="Test with these recordings, and enroll all of CORPUS.")
@click.option("--trials", metavar="FILE", help="Score a Kaldi or VoxCeleb trial list; CORPUS is where its audio is.")
@pattern_option
@plan_options
@policy_options
@method_options
@click.option("--report", metavar="FILE.html", help="Write a page with pictures.")
@click.option("--scores", metavar="FILE.csv", help="Write every trial's score.")
@force_option
@json_option
def command(
    corpus: str | None,
    test: str | None,
    trials: str | None,
    pattern: str | None,
    plan: Plan,
    policy: Policy,
    method: Method,
    report: str | None,
    scores: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Measure accuracy on labelled recordings.

    Without --test, CORPUS is split by chapter, video or sitting where it has them. --classifier also takes a list,
    or 'all'. No store is used. Exits with 1 if a file could not be read.

    \b
    Examples:
      speakerid evaluate voices/ --report report.html
      speakerid evaluate enroll/ --test test/ --classifier all --noise-snr 20,10,0
    """
    from speakerid.corpus import read_corpus
    from speakerid.decision.policy import Policy
    from speakerid.evaluation import evaluate, evaluate_trials, write_report, write_scores

    if corpus is None and trials is None:
        raise click.UsageError("give a CORPUS, or --trials")
    if trials is not None and (test is not None or pattern is not None or policy != Policy()):
        raise click.UsageError(
            "--trials takes no --test, --pattern, threshold or priors: the list is all that it needs"
        )
    _check_outputs(report, scores, inputs=[corpus, test, trials, *method.files], force=force)
    corpora = [read_corpus(path, pattern=pattern) for path in (corpus, test) if path is not None and trials is None]
    with method.open(None) as (recognizer, progress):
        options: dict[str, Any] = {
            "classifiers": DEFAULT_CLASSIFIER if method.classifier is None else method.classifier,
            "settings": method.settings,
            "background": method.background,
            "plan": plan,
            "executor": recognizer.executor,
            "progress": progress,
        }
        if trials is None:
            evaluation = evaluate(*corpora, policy=policy, **options)
        else:
            evaluation = evaluate_trials(trials, corpus, **options)
    written = {path: write for path, write in ((report, write_report), (scores, write_scores)) if path is not None}
    for path, write in written.items():  # Before printing, which ends the command if the reader has left.
        write(evaluation, path, force=force)
    _print(evaluation, as_json=as_json)
    for listed in corpora:
        note_left_out(listed)
    for path in written:
        note(f"Wrote {path}.")
    exit_if_unread(evaluation.bad_files)


def _check_outputs(report: str | None, scores: str | None, *, inputs: list[str | None], force: bool) -> None:
    from os.path import realpath

    from speakerid.evaluation.report.page import REPORT_SIGNATURE
    from speakerid.evaluation.writing import SCORES_SIGNATURE
    from speakerid.output.files import OutputFile

    if report is not None and not report.lower().endswith((".html", ".htm")):
        raise click.BadParameter(f"end {report!r} with .html", param_hint="--report")
    if report is not None and scores is not None and realpath(scores) == realpath(report):
        raise click.BadParameter(f"{scores!r} is the report too; name another file", param_hint="--scores")
    for path, signature in ((report, REPORT_SIGNATURE), (scores, SCORES_SIGNATURE)):
        if path is not None:
            OutputFile(path, signature, inputs=inputs, force=force)


def _print(evaluation: Evaluation, *, as_json: bool) -> None:
    from speakerid.evaluation.report import wording
    from speakerid.evaluation.writing import as_fields

    if as_json:
        for result in evaluation.results:
            print_json(as_fields(evaluation, result))
    else:
        say(wording.verdict(evaluation))
        # Two tables, as one would not fit a terminal.
        for table in wording.comparison(evaluation).parted_at("Named" if evaluation.best.clean.open_set else None):
            say("")
            print_table(table.headings, table.rows, right=table.headings[table.text_columns :])
        say("")
        for line in wording.method(evaluation):
            say(line)
    for line in wording.cautions(evaluation):
        note(line)
