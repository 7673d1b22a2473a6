"""Scoring one test recording, decoded once, under every condition against every gallery."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from speakerid._support.arrays import Floats
from speakerid.audio.pieces import pieces
from speakerid.decision.evidence import Evidence, gather
from speakerid.decision.gallery import Gallery
from speakerid.errors import AudioError
from speakerid.evaluation.conditions import Condition
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.reading import Reading, Stopwatch, first_seconds, from_first_speech, unshared
from speakerid.features.windows import speech_windows
from speakerid.sources import Source


@dataclass(frozen=True)
class Panel:
    galleries: Sequence[Sequence[Gallery]]
    """For each method, any number."""
    conditions: Sequence[Condition]
    plan: Plan


@dataclass(frozen=True)
class Hearing:
    digest: str = ""
    evidence: dict[tuple[int, int], list[Evidence | None]] = field(default_factory=dict)
    """By the numbers of the method and the condition, for each gallery."""
    cpu_seconds: tuple[float, ...] = ()
    """For each method, to decode and score in the first condition against the first gallery."""
    error: str | None = None


def hear(panel: Panel, source: Source) -> Hearing:
    """`Gallery.hear` for them all at once. Only one piece of audio is held at a time."""
    reading = Reading(source, panel.plan.channel, as_stored=False)
    seconds = panel.plan.test_seconds
    audio = iter(reading) if seconds is None else pieces(first_seconds(from_first_speech(reading), seconds))
    scored: dict[tuple[int, int, int], list[tuple[Floats, float]]] = defaultdict(list)
    decoding = Stopwatch()
    watches: dict[tuple[int, ...], Stopwatch] = defaultdict(Stopwatch)
    while True:
        try:
            with decoding.running():
                piece = next(audio, None)
        except AudioError as error:
            return Hearing(error=str(error))
        if piece is None:
            break
        _score(panel, piece, scored, watches)
    evidence = {
        (method, state): [
            gather(scored[method, state, index], each.calibration) for index, each in enumerate(galleries)
        ]
        for method, galleries in enumerate(panel.galleries)
        for state in range(len(panel.conditions))
    }
    shared = decoding.seconds - reading.storing.seconds + watches[0,].seconds
    times = tuple(shared + watches[method, 0, 0].seconds for method in range(len(panel.galleries)))
    return Hearing(reading.digest, evidence, times)


def _score(
    panel: Panel,
    piece: Floats,
    scored: dict[tuple[int, int, int], list[tuple[Floats, float]]],
    watches: dict[tuple[int, ...], Stopwatch],
) -> None:
    for state, condition in enumerate(panel.conditions):
        with watches[state,].running():
            windows = speech_windows(condition.apply(piece))
        for method, galleries in enumerate(panel.galleries):
            with unshared(windows):
                for index, gallery in enumerate(galleries):
                    with watches[method, state, index].running():
                        scored[method, state, index] += [(gallery.scores(each), each.seconds) for each in windows]
