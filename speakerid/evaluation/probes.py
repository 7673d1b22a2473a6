"""Scoring one probe, decoded once, under every condition against every gallery."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from speakerid._support.arrays import Floats
from speakerid.audio.lossless import FlacWriter
from speakerid.audio.pieces import pieces
from speakerid.audio.silence import find_speech
from speakerid.decision.evidence import Evidence, gather
from speakerid.decision.gallery import Gallery
from speakerid.decision.scores import Scores
from speakerid.enrollment.reading import first_seconds
from speakerid.errors import AudioError
from speakerid.evaluation.conditions import Condition
from speakerid.evaluation.plan import Plan
from speakerid.evaluation.timing import Stopwatch, unshared
from speakerid.features.windows import loudness, speech_windows, without_faint
from speakerid.settings import HOP_SAMPLES
from speakerid.sources import Source


@dataclass(frozen=True)
class Panel:
    galleries: Sequence[Sequence[Gallery]]
    """For each configuration, any number."""
    conditions: Sequence[Condition]
    plan: Plan


@dataclass(frozen=True)
class ScoredProbe:
    digest: str = ""
    """The one that a store would keep of this audio."""
    evidence: dict[tuple[int, int], list[Evidence | None]] = field(default_factory=dict)
    """By the numbers of the configuration and the condition, for each gallery."""
    cpu_seconds: tuple[float, ...] = ()
    """For each configuration, to decode and score in the first condition against the first gallery."""
    error: str | None = None


def score_probe(panel: Panel, source: Source) -> ScoredProbe:
    """Only one piece of audio is held at a time."""
    writer, decoding = FlacWriter(), Stopwatch()
    audio = _decoded(pieces(panel.plan.decoding.blocks(source)), writer, decoding)
    if (seconds := panel.plan.test_seconds) is not None:
        audio = pieces(first_seconds(_from_first_speech(audio), seconds))
    scored: dict[tuple[int, int, int], list[tuple[list[Scores], Floats]]] = defaultdict(list)
    watches: dict[tuple[int, ...], Stopwatch] = defaultdict(Stopwatch)
    try:
        for piece in audio:
            for state, condition in enumerate(panel.conditions):
                with watches[state,].running():
                    windows = speech_windows(condition.apply(piece))
                if not windows:
                    continue
                loudest = loudness(windows)
                for number, galleries in enumerate(panel.galleries):
                    with unshared(windows):
                        for index, gallery in enumerate(galleries):
                            with watches[number, state, index].running():
                                scored[number, state, index].append((list(map(gallery.scores, windows)), loudest))
    except AudioError as error:
        return ScoredProbe(error=str(error))
    finally:
        digest = writer.finish()[1]
    evidence = {
        (number, state): [
            gather(without_faint(scored[number, state, index]), gallery.calibration)
            for index, gallery in enumerate(galleries)
        ]
        for number, galleries in enumerate(panel.galleries)
        for state in range(len(panel.conditions))
    }
    shared = decoding.seconds + watches[0,].seconds
    return ScoredProbe(digest, evidence, tuple(shared + watches[n, 0, 0].seconds for n in range(len(panel.galleries))))


def _decoded(audio: Iterator[Floats], writer: FlacWriter, watch: Stopwatch) -> Iterator[Floats]:
    """The pieces, timed as they are decoded, and then written for their digest."""
    while True:
        with watch.running():
            piece = next(audio, None)
        if piece is None:
            return
        writer.add(piece)
        yield piece


def _from_first_speech(audio: Iterable[Floats]) -> Iterator[Floats]:
    rest = iter(audio)
    for piece in rest:
        if (is_speech := find_speech(piece).is_speech).any():
            yield piece[is_speech.argmax() * HOP_SAMPLES :]
            yield from rest
