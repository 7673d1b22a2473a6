"""How well classifiers tell the speakers of a corpus apart."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

import numpy as np

from speakerid._support.arrays import Floats
from speakerid._support.names import clean_name
from speakerid._support.progress import Progress
from speakerid._support.threads import Executor, Threads
from speakerid.classifiers.base import Value
from speakerid.corpus import Corpus, as_corpus
from speakerid.decision.bayes import prior_probabilities
from speakerid.decision.evidence import Evidence
from speakerid.decision.gallery import Gallery
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.errors import CorpusError
from speakerid.evaluation.conditions import make_conditions
from speakerid.evaluation.methods import choose_methods
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.probes import Panel
from speakerid.evaluation.results import Evaluation, Result, measure, open_set_rates
from speakerid.evaluation.rounds import Runner, TimedEnrollee
from speakerid.evaluation.scores import NOBODY, ScoreTable, shown_ratios
from speakerid.evaluation.splits import Fold, Split, make_split
from speakerid.settings import DEFAULT_CLASSIFIER
from speakerid.sources import describe


def evaluate(
    corpus: Corpus | str | os.PathLike[str],
    test: Corpus | str | os.PathLike[str] | None = None,
    *,
    classifiers: str | Sequence[str] = DEFAULT_CLASSIFIER,
    settings: Mapping[str, Value] | None = None,
    background: str | os.PathLike[str] | None = None,
    plan: Plan | None = None,
    policy: Policy | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Measure how well classifiers tell a corpus's speakers apart. No store is read or written.

    Parameters
    ----------
    corpus, test
        The recordings to enroll and those to identify, each a `Corpus` or a path for `read_corpus`.
        Without `test`, the corpus is split, by chapter, video or sitting where it has them.
    classifiers, settings
        A name, several, or "all". Each takes those settings that it has.
    plan
        The folds, the lengths of audio, and the noise or telephone band to test in.
    policy
        Decides who is named, misnamed and let in. A closed set leaves those three figures out.
    background, jobs, executor, progress
        As for `Recognizer`.

    Returns
    -------
    Evaluation
        A result for each classifier. A file that cannot be read is left out, and listed in `bad_files`.

    Raises
    ------
    CorpusError
        If there is one speaker only, nothing is left to test, or two speakers enroll the same audio.
    """
    plan, policy = plan or Plan(), policy or Policy()
    runner = Runner(choose_methods(classifiers, settings, background), plan, executor or Threads(jobs), progress)
    split = make_split(as_corpus(corpus), None if test is None else as_corpus(test), plan)
    ledger = _Ledger(runner, split, policy)
    for fold in split.folds:
        ledger.run(fold)
    return ledger.evaluation()


def threshold_score(policy: Policy, enrolled: int) -> float:
    """The log-likelihood ratio at which one of so many equally likely speakers reaches the threshold alone."""
    threshold = policy.least_probability
    if policy.closed_set or not policy.stranger_prior or not 0 < threshold < 1:
        return math.nan
    odds = threshold / (1 - threshold) * policy.stranger_prior / (1 - policy.stranger_prior)
    return math.log(odds * enrolled)


@dataclass
class _Sheet:
    """One configuration in one condition, a test recording at a time."""

    ratios: list[Floats] = field(default_factory=list)
    best: list[int] = field(default_factory=list)
    ranks: list[int] = field(default_factory=list)
    answers: list[tuple[str | None, str | None]] = field(default_factory=list)

    def add(self, evidence: Evidence | None, columns: Sequence[int], width: int, truth: int) -> None:
        """`columns` places the gallery's speakers among the `width` of the whole evaluation."""
        row = np.full(width, np.nan, np.float32)
        row[columns] = shown_ratios(evidence, len(columns))
        order = [] if evidence is None else np.take(columns, np.argsort(-evidence.ratios, kind="stable")).tolist()
        self.ratios.append(row)
        self.best.append(order[0] if order else NOBODY)
        self.ranks.append(order.index(truth) + 1 if truth in order else 0)


class _Ledger:
    """Adds up the folds."""

    def __init__(self, runner: Runner, split: Split, policy: Policy) -> None:
        self.runner, self.split, self.policy = runner, split, policy
        self.conditions = make_conditions(runner.plan)
        self.names = sorted({each.speaker for fold in split.folds for each in fold.enroll})
        self.columns = {name: column for column, name in enumerate(self.names)}
        self.strangers = sorted({each.speaker for fold in split.folds for each in fold.test} - self.columns.keys())
        if len(self.names) + len(self.strangers) < 2:
            raise CorpusError(
                f"{self.names[0]!r} is the only speaker, and no figure has meaning without a second; add one, "
                "or name the folder that holds a folder for each"
            )
        prior_probabilities(self.names, policy)  # Refuses a prior for someone who is not in the corpus.
        self.sheets: dict[tuple[int, int], _Sheet] = defaultdict(_Sheet)
        self.files: list[str] = []
        self.truths: list[int] = []
        self.enrolled: list[str] = []
        self.enroll_seconds = np.zeros(len(runner.configurations))
        self.identify_seconds: list[tuple[float, ...]] = []
        self.curves: list[tuple[float, ...]] = []

    def run(self, fold: Fold) -> None:
        if not (enrollees := self.runner.speakers(fold.enroll)):
            return
        rosters, judges = self._rosters(enrollees)
        galleries, seconds = self.runner.galleries(rosters)
        self.enrolled += [each.name for each in enrollees]
        self.enroll_seconds += seconds
        self.curves = self.curves or [_curve(own[0]) for own in galleries]
        columns = [self.columns[each.name] for each in enrollees]
        members = [{each.name for each in roster} for roster in rosters]
        testable = [each for each in fold.test if each.speaker in members[0] or each.speaker not in self.columns]
        panel = Panel(galleries, self.conditions, self.runner.plan)
        for recording, probe in self.runner.tests(panel, testable, enrollees):
            self.files.append(describe(recording.source))
            self.truths.append(self.columns.get(recording.speaker, NOBODY))
            self.identify_seconds.append(probe.cpu_seconds)
            for key, evidence in probe.evidence.items():
                self.sheets[key].add(evidence[0], columns, len(self.names), self.truths[-1])
                for index, judge in judges.items():
                    truth = recording.speaker if recording.speaker in members[index] else None
                    self.sheets[key].answers.append((truth, judge.answer("", evidence[index]).speaker))

    def _rosters(self, enrollees: list[TimedEnrollee]) -> tuple[list[list[TimedEnrollee]], dict[int, Judge]]:
        """Everyone and, if no test is a stranger's, two halves that are strangers to each other; and their judges."""
        if self.policy.closed_set:
            return [enrollees], {}
        if self.strangers or len(enrollees) < 2:
            return [enrollees], {0: self._judge(enrollees)}
        even = set(sorted(each.name for each in enrollees)[::2])
        halves = [[each for each in enrollees if (each.name in even) == side] for side in (True, False)]
        return [enrollees, *halves], {index: self._judge(half) for index, half in enumerate(halves, 1)}

    def _judge(self, roster: Sequence[TimedEnrollee]) -> Judge:
        names = [each.name for each in roster]
        priors = {name: weight for name, weight in self.policy.priors.items() if clean_name(name) in names}
        return Judge(names, replace(self.policy, priors=priors), top=1)

    def evaluation(self) -> Evaluation:
        runner, enrolled, tested = self.runner, set(self.enrolled), set(self.truths)
        if not tested - {NOBODY} or (len(enrolled) < 2 and NOBODY not in tested):
            raise CorpusError(f"too little is left to evaluate: {runner.why_nothing()}")
        untested = {
            name: self.split.untested.get(name, "no usable test recording") if name in enrolled else "nothing to enroll"
            for name, column in self.columns.items()
            if column not in tested
        }
        kept = [column for name, column in self.columns.items() if name in enrolled]
        return Evaluation(
            results=tuple(self._result(number, kept) for number in range(len(runner.configurations))),
            split=self.split.kind,
            folds=len(self.split.folds),
            seed=runner.plan.seed,
            enrolled=len(enrolled),
            tests=len(self.files),
            strangers=tuple(self.strangers),
            untested=untested,
            identical=tuple(runner.identical),
            bad_files=tuple(runner.bad_files),
            warnings=self.split.warnings,
        )

    def _result(self, number: int, kept: list[int]) -> Result:
        """`kept` are the columns of the speakers who could be enrolled."""
        renumbered = np.full(len(self.names) + 1, NOBODY)
        renumbered[kept] = range(len(kept))
        names, figures = [self.names[column] for column in kept], []
        for state, condition in enumerate(self.conditions):
            sheet = self.sheets.pop((number, state))
            truths, best, ratios = renumbered[self.truths], renumbered[sheet.best], np.array(sheet.ratios)[:, kept]
            table = ScoreTable(names, self.files, truths, best, np.array(sheet.ranks), ratios)
            figures.append(measure(condition, table, open_set_rates(sheet.answers)))
        configuration = self.runner.configurations[number]
        return Result(
            configuration.name,
            tuple(figures),
            float(self.enroll_seconds[number]) / len(self.enrolled),
            median(seconds[number] for seconds in self.identify_seconds),
            threshold_score(self.policy, len(kept)),
            self.curves[number],
            getattr(configuration.wideband, "curve_label", "") if self.curves[number] else "",
        )


def _curve(gallery: Gallery) -> tuple[float, ...]:
    return tuple(map(float, gallery.model(narrowband=gallery.narrowband).get("curve", ())))
