"""Refitting a store's calibration to its user's own labelled recordings."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from speakerid._support.names import name_key
from speakerid._support.progress import Progress
from speakerid.corpus import Corpus, as_corpus
from speakerid.decision.calibration import Calibration
from speakerid.decision.configuration import configure
from speakerid.decision.fitting import STRANGER, Case
from speakerid.errors import CorpusError
from speakerid.evaluation.conditions import CLEAN
from speakerid.evaluation.hearing import Panel
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.refitting import Probe, count_known, cross_validated, error_rates, refit, sampled
from speakerid.evaluation.results import OpenSet
from speakerid.evaluation.rounds import Runner
from speakerid.evaluation.splits import Split, make_split
from speakerid.recognizer import Recognizer
from speakerid.sources import describe

FEWEST_RECORDINGS = 4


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
    corpus, choice, size = as_corpus(corpus), recognizer.configuration(), len(recognizer.gallery().names)
    classifier = choice.classifiers[False]
    bundled = configure({}, choice.name, classifier.settings, classifier.background.path).calibration
    runner = Runner([choice], Plan(channel=channel), recognizer.executor, progress)
    probes, split = list(_against_store(runner, recognizer, corpus)), None
    if count_known(probes) < FEWEST_RECORDINGS:
        runner.identical.clear()
        probes, split = _against_itself(runner, corpus)
    if all(len(probe.case.scores) == 1 and probe.case.truth != STRANGER for probe in probes):
        raise CorpusError("with one speaker there is nobody to keep out; add recordings of other people to the corpus")
    probes = sampled(probes, size)
    before, after = error_rates(probes, size, [bundled] * len(probes)), cross_validated(probes, size, bundled)
    calibration = refit(probes, size, bundled)
    recognizer.save_calibration(calibration)
    return Recalibration(
        classifier=choice.name,
        split="store" if split is None else split.kind,
        recordings=len(probes),
        stranger_recordings=len(probes) - count_known(probes),
        before=before,
        after=after,
        calibration=calibration,
        identical=tuple(runner.identical),
        bad_files=tuple(runner.bad_files),
        warnings=() if split is None else split.warnings,
    )


def _against_store(runner: Runner, recognizer: Recognizer, corpus: Corpus) -> Iterator[Probe]:
    gallery = recognizer.gallery()
    columns = {name_key(name): column for column, name in enumerate(gallery.names)}
    if columns.keys().isdisjoint(map(name_key, corpus.speakers)):
        return
    owners = recognizer.owners()
    fresh = []
    for recording, hearing in runner.hearings(Panel([[gallery]], [CLEAN], runner.plan), corpus.recordings):
        if hearing.digest in owners:
            runner.identical[describe(recording.source)] = None
            # Someone enrolled under another name is no stranger.
            columns.setdefault(name_key(recording.speaker), columns.get(name_key(owners[hearing.digest]), STRANGER))
        elif evidence := hearing.evidence[0, 0][0]:
            fresh.append((recording.speaker, evidence))
    for speaker, evidence in fresh:
        yield Probe(speaker, Case(evidence.scores, evidence.speech_seconds, columns.get(name_key(speaker), STRANGER)))


def _against_itself(runner: Runner, corpus: Corpus) -> tuple[list[Probe], Split]:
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
                probes.append(Probe(recording.speaker, Case(evidence.scores, evidence.speech_seconds, truth)))
    if count_known(probes) < FEWEST_RECORDINGS:
        raise CorpusError(next(iter(runner.bad_files), f"too few recordings with speech to calibrate; {advice}"))
    return probes, split
