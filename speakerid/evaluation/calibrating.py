"""Refitting a store's calibration to its user's own labelled recordings."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from speakerid._support.names import name_key
from speakerid._support.progress import Progress
from speakerid.corpus import Corpus, as_corpus
from speakerid.decision.calibration import Calibration
from speakerid.decision.configuration import configure
from speakerid.decision.evidence import Evidence, gather
from speakerid.decision.fitting import STRANGER, Case
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.errors import CorpusError
from speakerid.evaluation.conditions import CLEAN
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.probes import Panel
from speakerid.evaluation.refitting import Probe, count_known, cross_validated, error_rates, refit, sampled
from speakerid.evaluation.results import OpenSet
from speakerid.evaluation.rounds import Runner
from speakerid.evaluation.splits import Split, make_split
from speakerid.recognizer import Recognizer
from speakerid.settings import DEFAULT_THRESHOLD
from speakerid.sources import describe

FEWEST_RECORDINGS = 4
SIMILAR_SPELLING = 0.5
"""The share of their letters that two names have in common, above which one may be the other mistyped."""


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
    saved: bool = True
    """False if `after` is worse than `before`. The store then keeps the calibration that it had."""
    identical: tuple[str, ...] = ()
    """Recordings left out because the same audio is enrolled."""
    bad_files: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def calibrate(
    recognizer: Recognizer,
    corpus: Corpus | str | os.PathLike[str],
    *,
    channel: int | None = None,
    track: int | None = None,
    progress: Progress | None = None,
) -> Recalibration:
    """Fit the calibration of the recognizer's classifier to a corpus, and save it in the store if it is no worse.

    Speakers who are not enrolled are strangers. A corpus with under four new recordings of enrolled speakers is
    split as `evaluate` would, and stands in for the store. `recognizer.save_calibration(None)` undoes it.
    """
    corpus, configuration, size = as_corpus(corpus), recognizer.configuration(), len(recognizer.gallery().names)
    classifier = configuration.wideband
    bundled = configure({}, configuration.name, classifier.settings, classifier.background.path).calibration
    runner = Runner([configuration], Plan(channel=channel, track=track), recognizer.executor, progress)
    (probes, warnings), split = _against_store(runner, recognizer, corpus, bundled), None
    if count_known(probes) < FEWEST_RECORDINGS:
        runner.identical.clear()
        probes, split = _against_itself(runner, corpus)
    if all(len(probe.case.scores.raw) == 1 and probe.case.truth != STRANGER for probe in probes):
        raise CorpusError("with one speaker there is nobody to keep out; add recordings of other people to the corpus")
    probes = sampled(probes, size)
    before, after = error_rates(probes, size, [bundled] * len(probes)), cross_validated(probes, size, bundled)
    calibration = refit(probes, size, bundled)
    if saved := _cost(after) <= _cost(before):
        recognizer.save_calibration(calibration)
    return Recalibration(
        classifier=configuration.name,
        split="store" if split is None else split.kind,
        recordings=len(probes),
        stranger_recordings=len(probes) - count_known(probes),
        before=before,
        after=after,
        calibration=calibration,
        saved=saved,
        identical=tuple(runner.identical),
        bad_files=tuple(runner.bad_files),
        warnings=(*warnings, *(split.warnings if split else ())),
    )


def _cost(rates: OpenSet) -> float:
    """The detection cost that the default threshold minimises: two wrong names cost as much as three missing."""
    return (1 - DEFAULT_THRESHOLD) * (1 - rates.named) + DEFAULT_THRESHOLD * (rates.misnamed + rates.strangers)


def _against_store(
    runner: Runner, recognizer: Recognizer, corpus: Corpus, bundled: Calibration
) -> tuple[list[Probe], list[str]]:
    """The corpus's new recordings as probes, and a warning for each name that was left out as a likely mistake."""
    gallery = recognizer.gallery()
    columns = {name_key(name): column for column, name in enumerate(gallery.names)}
    if columns.keys().isdisjoint(map(name_key, corpus.speakers)):
        return [], []
    owners = recognizer.owners()
    fresh: dict[str, list[Evidence]] = defaultdict(list)
    for recording, scored in runner.scored(Panel([[gallery]], [CLEAN], runner.plan), corpus.recordings):
        if scored.digest in owners:
            runner.identical[describe(recording.source)] = None
            # Someone enrolled under another name is no stranger.
            columns.setdefault(name_key(recording.speaker), columns.get(name_key(owners[scored.digest]), STRANGER))
        elif evidence := scored.evidence[0, 0][0]:
            fresh[recording.speaker].append(evidence)
    cases = {
        speaker: [Case(each.scores, columns.get(name_key(speaker), STRANGER)) for each in own]
        for speaker, own in fresh.items()
    }
    doubtful = _doubtful_strangers(cases, gallery.names, bundled)
    probes = [Probe(speaker, case) for speaker, own in cases.items() if speaker not in doubtful for case in own]
    return probes, [f"{name!r} is not enrolled, and was left out: {why}" for name, why in doubtful.items()]


def _doubtful_strangers(
    cases: Mapping[str, Sequence[Case]], enrolled: Sequence[str], bundled: Calibration
) -> dict[str, str]:
    """Supposed strangers who may be enrolled speakers under a misspelt name, each with the reason.

    A real stranger who is let in is what calibrating is for, so one sign is not enough. It takes two of three: their
    recordings get the closest speaker's name, no name is spelt more like theirs, and that speaker is not in the corpus.
    """
    strangers = [name for name, own in cases.items() if own[0].truth == STRANGER]
    present = {enrolled[own[0].truth] for own in cases.values() if own[0].truth != STRANGER}
    judge, doubtful = Judge(enrolled, Policy(), top=1), {}
    for name in strangers:
        answers = [judge.answer("", gather([case.scores], bundled)) for case in cases[name]]
        [(closest, count)] = Counter(answer.candidates[0].speaker for answer in answers).most_common(1)
        named = 2 * sum(answer.speaker == closest for answer in answers) >= len(answers)
        spellings = {other: SequenceMatcher(None, name_key(name), name_key(other)).ratio() for other in enrolled}
        alike = spellings.pop(closest) > max([SIMILAR_SPELLING, *spellings.values()])
        if 2 * count >= len(answers) and named + alike + (closest not in present) >= 2:
            doubtful[name] = f"it seems to be {closest!r}; if so, correct the name"
    if 2 * len(doubtful) > len(strangers):
        return dict.fromkeys(strangers, "most such names here seem misspelt; check this one too") | doubtful
    return doubtful


def _against_itself(runner: Runner, corpus: Corpus) -> tuple[list[Probe], Split]:
    advice = f"give {FEWEST_RECORDINGS} or more new recordings of enrolled speakers, or two or more each of any people"
    try:
        split = make_split(corpus, None, runner.plan)
    except CorpusError:
        raise CorpusError(f"too few recordings to calibrate; {advice}") from None
    probes = []
    for fold in split.folds:
        if not (enrollees := runner.speakers(fold.enroll)):
            continue
        columns = {each.name: column for column, each in enumerate(enrollees)}
        for recording, scored in runner.tests(
            Panel(runner.galleries([enrollees])[0], [CLEAN], runner.plan), fold.test, enrollees
        ):
            if evidence := scored.evidence[0, 0][0]:
                truth = columns.get(recording.speaker, STRANGER)
                probes.append(Probe(recording.speaker, Case(evidence.scores, truth)))
    if count_known(probes) < FEWEST_RECORDINGS:
        raise CorpusError(next(iter(runner.bad_files), f"too few recordings with speech to calibrate; {advice}"))
    return probes, split
