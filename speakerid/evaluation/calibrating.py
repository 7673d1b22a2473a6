"""Refitting a store's calibration to its user's own labelled recordings."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speakerid.choice import choose
from speakerid.corpus import Corpus
from speakerid.decision.calibration import Calibration
from speakerid.decision.evidence import Evidence
from speakerid.decision.fitting import STORE_SIZES, STRANGER, Case, draw_cases, fit_calibration
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.errors import CorpusError
from speakerid.evaluation.conditions import CLEAN
from speakerid.evaluation.hearing import Panel
from speakerid.evaluation.identification import as_corpus
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.results import OpenSet, open_set_rates
from speakerid.evaluation.rounds import Runner
from speakerid.evaluation.splits import Split, make_split
from speakerid.names import name_key
from speakerid.progress import Progress
from speakerid.recognizer import Recognizer
from speakerid.sources import describe
from speakerid.store import speakers

FEWEST_RECORDINGS = 4
STRENGTH_RECORDINGS = 2.0
"""How hard the bundled calibration pulls: a recording that it gets wrong moves the ratios by about a quarter nat."""
MOST_FOLDS = 5
MOST_SCORES = 1_000_000
"""In all the cases of a fit. Nine weights need no more, so a larger corpus is sampled."""


@dataclass(frozen=True)
class Recalibration:
    classifier: str
    split: str
    """Either "store", if the recordings were scored against the store's speakers, or how the corpus was split."""
    recordings: int
    stranger_recordings: int
    before: OpenSet
    """Under the bundled calibration."""
    after: OpenSet
    """Cross-validated: each recording is judged by a calibration that was fitted without it."""
    calibration: Calibration
    identical: tuple[str, ...] = ()
    """Recordings left out because the same audio is enrolled."""
    bad_files: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class _Probe(NamedTuple):
    speaker: str
    case: Case


def calibrate(
    recognizer: Recognizer,
    corpus: Corpus | str | os.PathLike[str],
    *,
    channel: int | None = None,
    progress: Progress | None = None,
) -> Recalibration:
    """Fit the calibration of the recognizer's classifier to a corpus, and save it in the store.

    Speakers who are not enrolled are strangers. A corpus with under four new recordings of enrolled speakers is
    split as `evaluate` would, and stands in for the store. `recognizer.save_calibration(None)` undoes it.
    """
    corpus, choice, size = as_corpus(corpus), recognizer.choice(), len(recognizer.gallery().names)
    classifier = choice.classifiers[False]
    bundled = choose({}, choice.name, classifier.settings, classifier.background.path).calibration
    runner = Runner([choice], Plan(channel=channel), recognizer.executor, progress)
    probes, split = list(_against_store(runner, recognizer, corpus)), None
    if _count_known(probes) < FEWEST_RECORDINGS:
        runner.identical.clear()
        probes, split = _against_itself(runner, corpus)
    if all(len(probe.case.scores) == 1 and probe.case.truth != STRANGER for probe in probes):
        raise CorpusError("with one speaker there is nobody to keep out; add recordings of other people to the corpus")
    probes = _sampled(probes, size)
    calibration = _fit(probes, size, bundled)
    folds = _folds(probes)
    held_out = {
        fold: _fit([p for p, f in zip(probes, folds, strict=True) if f != fold], size, bundled) for fold in set(folds)
    }
    before, after = _rates(probes, size, [bundled] * len(probes)), _rates(probes, size, [held_out[f] for f in folds])
    recognizer.save_calibration(calibration)
    return Recalibration(
        classifier=choice.name,
        split="store" if split is None else split.kind,
        recordings=len(probes),
        stranger_recordings=len(probes) - _count_known(probes),
        before=before,
        after=after,
        calibration=calibration,
        identical=tuple(runner.identical),
        bad_files=tuple(runner.bad_files),
        warnings=() if split is None else split.warnings,
    )


def _against_store(runner: Runner, recognizer: Recognizer, corpus: Corpus) -> Iterator[_Probe]:
    gallery = recognizer.gallery()
    columns = {name_key(name): column for column, name in enumerate(gallery.names)}
    if columns.keys().isdisjoint(map(name_key, corpus.speakers)):
        return
    with recognizer._database.reading() as store:
        owners = {
            digest: each.name for each in speakers.roster(store) for digest in speakers.recordings(store, each.id)
        }
    fresh = []
    for recording, hearing in runner.hearings(Panel([[gallery]], [CLEAN], runner.plan), corpus.recordings):
        if hearing.digest in owners:
            runner.identical[describe(recording.source)] = None
            # Someone enrolled under another name is no stranger.
            columns.setdefault(name_key(recording.speaker), columns.get(name_key(owners[hearing.digest]), STRANGER))
        elif evidence := hearing.evidence[0, 0][0]:
            fresh.append((recording.speaker, evidence))
    for speaker, evidence in fresh:
        yield _Probe(speaker, Case(evidence.scores, evidence.speech_seconds, columns.get(name_key(speaker), STRANGER)))


def _against_itself(runner: Runner, corpus: Corpus) -> tuple[list[_Probe], Split]:
    advice = f"give {FEWEST_RECORDINGS} or more new recordings of enrolled speakers, or two or more each of any people"
    try:
        split = make_split(corpus, None, runner.plan)
    except CorpusError:
        raise CorpusError(f"too few recordings to calibrate; {advice}") from None
    probes = []
    for fold in split.folds:
        if not (voices := runner.speakers(fold.enroll)):
            continue
        columns = {voice.name: column for column, voice in enumerate(voices)}
        for recording, hearing in runner.tests(
            Panel(runner.galleries([voices])[0], [CLEAN], runner.plan), fold.test, voices
        ):
            if evidence := hearing.evidence[0, 0][0]:
                truth = columns.get(recording.speaker, STRANGER)
                probes.append(_Probe(recording.speaker, Case(evidence.scores, evidence.speech_seconds, truth)))
    if _count_known(probes) < FEWEST_RECORDINGS:
        raise CorpusError(next(iter(runner.bad_files), f"too few recordings with speech to calibrate; {advice}"))
    return probes, split


def _count_known(probes: Sequence[_Probe]) -> int:
    return sum(probe.case.truth != STRANGER for probe in probes)


def _sizes(case: Case, size: int) -> list[int]:
    """The stores to draw: the present one's size and, as a store grows and shrinks, the usual ones."""
    return sorted({min(each, len(case.scores)) for each in (*STORE_SIZES, size)})


def _sampled(probes: list[_Probe], size: int) -> list[_Probe]:
    """An even sample, of the enrolled and of strangers apart, that stays near `MOST_SCORES`."""
    most = max(MOST_SCORES // (2 * sum(_sizes(probes[0].case, size))), 100)
    sides = [[probe for probe in probes if (probe.case.truth == STRANGER) == side] for side in (False, True)]
    return [probe for side in sides for probe in side[:: len(side) // most + 1]]


def _fit(probes: Sequence[_Probe], size: int, bundled: Calibration) -> Calibration:
    random = np.random.default_rng(0)
    cases = [case for probe in probes for case in draw_cases(probe.case, _sizes(probe.case, size), random)]
    return fit_calibration(cases, start=bundled, strength=STRENGTH_RECORDINGS * len(cases) / len(probes))


def _folds(probes: Sequence[_Probe]) -> list[int]:
    """Each probe's fold: by speaker or, with too few of those to leave any out, by recording."""
    if len({probe.speaker for probe in probes if probe.case.truth != STRANGER}) < MOST_FOLDS:
        return [index % MOST_FOLDS for index in range(len(probes))]
    numbers: dict[str, int] = {}
    return [numbers.setdefault(probe.speaker, len(numbers)) % MOST_FOLDS for probe in probes]


def _rates(probes: Sequence[_Probe], size: int, calibrations: Sequence[Calibration]) -> OpenSet:
    """In a store of `size`, each recording judged with its speaker enrolled and again with them left out."""
    random, judges, answers = np.random.default_rng(1), {}, []
    for probe, calibration in zip(probes, calibrations, strict=True):
        for case in draw_cases(probe.case, [size], random):
            if (count := len(case.scores)) not in judges:
                judges[count] = Judge([str(number) for number in range(count)], Policy(), top=1)
            ratios = calibration.ratios(case.scores, case.speech_seconds)
            said = judges[count].answer("", Evidence(case.scores, ratios, case.speech_seconds, False)).speaker
            answers.append((None if case.truth == STRANGER else str(case.truth), said))
    rates = open_set_rates(answers)
    assert rates is not None  # There are enrolled speakers' recordings, and someone to keep out.
    return rates
