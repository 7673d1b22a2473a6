"""Scoring a list of verification trials, each as if its one enrollment were the whole store."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median

import numpy as np

from speakerid._support.arrays import Arrays
from speakerid._support.progress import Progress, tracked
from speakerid._support.threads import Executor, Threads
from speakerid.classifiers.base import Value
from speakerid.corpus import Trial, read_trials
from speakerid.decision.configuration import Configuration
from speakerid.decision.gallery import Gallery, combine, is_telephone_only
from speakerid.decision.policy import Policy
from speakerid.enrollment.reading import summaries_of
from speakerid.errors import CorpusError, SettingError
from speakerid.evaluation.conditions import Condition, make_conditions
from speakerid.evaluation.identification import threshold_score
from speakerid.evaluation.methods import choose_methods
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.probes import Panel, ScoredProbe, score_probe
from speakerid.evaluation.results import Evaluation, Result, measure
from speakerid.evaluation.rounds import Runner, TimedEnrollee, enroll
from speakerid.evaluation.scores import ScoreList, shown_ratios
from speakerid.evaluation.timing import Stopwatch
from speakerid.settings import DEFAULT_CLASSIFIER
from speakerid.sources import Clip, Source, describe

Enrolled = tuple[TimedEnrollee, dict[str, Arrays]]
"""A speaker, and every model of them alone, by its classifier's fingerprint."""


def evaluate_trials(
    trials: Sequence[Trial] | str | os.PathLike[str],
    audio: str | os.PathLike[str] | None = None,
    *,
    classifiers: str | Sequence[str] = DEFAULT_CLASSIFIER,
    settings: Mapping[str, Value] | None = None,
    background: str | os.PathLike[str] | None = None,
    plan: Plan | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """EER, minDCF and Cllr of a Kaldi or VoxCeleb list. `audio` is as for `read_trials`, the rest as for `evaluate`."""
    plan = plan or Plan()
    if plan.folds is not None:
        raise SettingError("a trial list is a split of its own; leave the folds out")
    runner = Runner(choose_methods(classifiers, settings, background), plan, executor or Threads(jobs), progress)
    listed = read_trials(trials, audio) if isinstance(trials, str | os.PathLike) else trials
    if len({trial.target for trial in listed}) < 2:
        raise CorpusError("an error rate needs both target and non-target trials; add the kind that the list lacks")
    conditions = make_conditions(plan)
    enrolled = _enroll_all(runner, listed)
    ratios, seconds = _score_all(runner, conditions, listed, enrolled)
    kept = ~np.isnan(ratios[0, 0])
    scored = [trial for trial, keep in zip(listed, kept, strict=True) if keep]
    if len({trial.target for trial in scored}) < 2:
        raise CorpusError(f"too few trials are left to evaluate: {runner.why_nothing()}")
    names, files = [enrolled[trial.enroll][0].name for trial in scored], [describe(trial.test) for trial in scored]
    is_target, enrollees = (
        np.array([trial.target for trial in scored]),
        [each for each, models in enrolled.values() if models],
    )
    results = tuple(
        Result(
            configuration.name,
            tuple(
                measure(condition, ScoreList(names, files, is_target, ratios[number, state, kept]))
                for state, condition in enumerate(conditions)
            ),
            fmean(enrollee.cpu_seconds[number] for enrollee in enrollees),
            median(each[number] for each in seconds),
            threshold_score(Policy(), 1),
        )
        for number, configuration in enumerate(runner.configurations)
    )
    return Evaluation(
        results=results,
        split="trial list",
        folds=1,
        seed=plan.seed,
        enrolled=len(enrollees),
        tests=len(scored),
        untested={enrollee.name: "nothing to enroll" for enrollee, models in enrolled.values() if not models},
        identical=tuple(runner.identical),
        bad_files=tuple(runner.bad_files),
    )


def _enroll_all(runner: Runner, trials: Sequence[Trial]) -> dict[tuple[str | Clip, ...], Enrolled]:
    sides = list(dict.fromkeys(trial.enroll for trial in trials))
    jobs = ((describe(side[0]) + (f" and {len(side) - 1} more" if len(side) > 1 else ""), side) for side in sides)
    built = runner.executor.map(_enroll_alone, (runner.configurations, runner.plan), jobs)
    enrolled = dict(zip(sides, tracked(built, runner.progress, "Enrolling", len(sides)), strict=True))
    runner.bad_files |= dict.fromkeys(fault for enrollee, _ in enrolled.values() for fault in enrollee.bad_files)
    return enrolled


def _enroll_alone(shared: tuple[Sequence[Configuration], Plan], job: tuple[str, Sequence[Source]]) -> Enrolled:
    enrollee, models = enroll(shared, job), {}
    for number, configuration in enumerate(shared[0] if enrollee.recordings else ()):
        for narrowband in (False, True):
            classifier, watch = configuration.band(narrowband), Stopwatch()
            with watch.running():
                models[classifier.fingerprint()] = combine(classifier, summaries_of([enrollee], classifier))
            if narrowband == is_telephone_only(enrollee):
                enrollee.cpu_seconds[number] += watch.seconds
    return replace(enrollee, summaries={}), models


def _score_all(
    runner: Runner,
    conditions: Sequence[Condition],
    trials: Sequence[Trial],
    enrolled: Mapping[tuple[str | Clip, ...], Enrolled],
) -> tuple[np.ndarray, list[tuple[float, ...]]]:
    """[configurations, conditions, trials], NaN for a trial that is left out, and each test's processor seconds."""
    rows_of: dict[str | Clip, list[int]] = defaultdict(list)
    for row, trial in enumerate(trials):
        if enrolled[trial.enroll][1]:
            rows_of[trial.test].append(row)
    jobs = ((test, [enrolled[trials[row].enroll] for row in rows]) for test, rows in rows_of.items())
    probes = runner.executor.map(_score_claims, (runner.configurations, conditions, runner.plan), jobs)
    ratios, seconds = np.full((len(runner.configurations), len(conditions), len(trials)), np.nan, np.float32), []
    for (test, rows), probe in zip(
        rows_of.items(), tracked(probes, runner.progress, "Testing", len(rows_of)), strict=True
    ):
        if probe.error is not None:
            runner.bad_files[probe.error] = None
            continue
        seconds.append(probe.cpu_seconds)
        for key, evidence in probe.evidence.items():
            ratios[key][rows] = [shown_ratios(each, 1)[0] for each in evidence]
        if repeats := [row for row in rows if probe.digest in enrolled[trials[row].enroll][0].digests]:
            runner.identical[describe(test)] = None
            ratios[:, :, repeats] = np.nan
    return ratios, seconds


def _score_claims(
    shared: tuple[Sequence[Configuration], Sequence[Condition], Plan], job: tuple[Source, Sequence[Enrolled]]
) -> ScoredProbe:
    (configurations, conditions, plan), (test, claims) = shared, job
    galleries = [
        [Gallery(configuration, [each], partial(summaries_of, [each]), models) for each, models in claims]
        for configuration in configurations
    ]
    return score_probe(Panel(galleries, conditions, plan), test)
