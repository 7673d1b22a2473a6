"""What an evaluation returns. Rates are fractions, and a figure that would have no meaning is None."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from speakerid.evaluation import metrics
from speakerid.evaluation.conditions import Condition
from speakerid.evaluation.scores import NOBODY, ScoreList, ScoreTable

TOP_RANKS = 5


@dataclass(frozen=True)
class OpenSet:
    """What becomes of recordings when "unknown" is an answer."""

    named: float
    """Enrolled speakers' recordings that got the right name."""
    misnamed: float
    """Those that got another's."""
    strangers: float
    """Strangers' recordings that got a name."""


@dataclass(frozen=True)
class SpeakerFigures:
    speaker: str
    tests: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Figures:
    """One classifier in one condition."""

    condition: str
    snr_db: float | None
    eer: float
    min_dcf: float
    cllr: float
    scores: ScoreTable | ScoreList = field(repr=False, compare=False)
    accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None
    top5: float | None = None
    top5_interval: tuple[float, float] | None = None
    open_set: OpenSet | None = None
    no_speech: int = 0
    """Tests in which no speech was found. They count as errors."""
    speakers: tuple[SpeakerFigures, ...] = field(default=(), repr=False)
    confusion: Mapping[tuple[str, str | None], int] = field(default_factory=dict, repr=False)
    """Counts by the true speaker and the first candidate, which is None for no speech."""


@dataclass(frozen=True)
class Result:
    """One classifier."""

    classifier: str
    conditions: tuple[Figures, ...]
    enroll_seconds: float
    """Processor time for a speaker, decoding and their share of the joint model included."""
    identify_seconds: float
    """Processor time for the median test recording, decoding included."""
    threshold_score: float
    """The score from which a candidate with no close rival is named."""
    curve: tuple[float, ...] = field(default=(), repr=False)
    curve_label: str = ""

    @property
    def clean(self) -> Figures:
        return self.conditions[0]


@dataclass(frozen=True)
class Evaluation:
    results: tuple[Result, ...]
    split: str
    """One of "test corpus", "corpus's own", "by group", "by file" and "trial list"."""
    folds: int
    seed: int
    enrolled: int
    """Speakers, or a trial list's enrollments."""
    tests: int
    """Test recordings, or a list's trials."""
    strangers: tuple[str, ...] = ()
    """Test speakers who are not enrolled. If there are none, halves of the enrolled stand in for them."""
    untested: Mapping[str, str] = field(default_factory=dict)
    """Speakers who could not be tested, and why."""
    identical: tuple[str, ...] = ()
    """Test recordings left out because the same audio is enrolled."""
    bad_files: tuple[str, ...] = ()
    """Why each file that could not be read was left out."""
    warnings: tuple[str, ...] = ()

    @property
    def best(self) -> Result:
        """By accuracy, then by equal error rate."""
        return min(self.results, key=lambda result: (-(result.clean.accuracy or 0), result.clean.eer))


def open_set_rates(answers: Iterable[tuple[str | None, str | None]]) -> OpenSet | None:
    """From pairs of the true name, None for a stranger, and the name given, None for "unknown"."""
    counts = Counter((truth is not None, said is not None, truth == said) for truth, said in answers)
    known, unknown = (sum(count for key, count in counts.items() if key[0] == side) for side in (True, False))
    if not known or not unknown:
        return None
    return OpenSet(
        counts[True, True, True] / known, counts[True, True, False] / known, counts[False, True, False] / unknown
    )


def measure(condition: Condition, scores: ScoreTable | ScoreList, open_set: OpenSet | None = None) -> Figures:
    sides = scores.sides()
    errors = metrics.equal_error_rate(*sides), metrics.min_detection_cost(*sides), metrics.cllr(*sides)
    silent = int((np.isinf(scores.ratios) if isinstance(scores, ScoreList) else scores.best == NOBODY).sum())
    figures = Figures(condition.name, condition.snr_db, *errors, scores, open_set=open_set, no_speech=silent)
    return figures if isinstance(scores, ScoreList) or len(scores.names) < 2 else _with_ranks(figures, scores)


def _with_ranks(figures: Figures, table: ScoreTable) -> Figures:
    known = table.truths != NOBODY
    truths, best, ranks, count = table.truths[known], table.best[known], table.ranks[known], len(table.names)
    first, early = ranks == 1, (ranks >= 1) & (ranks <= TOP_RANKS)
    tests, said, right = (
        np.bincount(each, minlength=count).tolist() for each in (truths, best[best != NOBODY], truths[first])
    )
    names = [*table.names, None]
    return replace(
        figures,
        accuracy=float(first.mean()),
        accuracy_interval=metrics.share_interval(first, truths),
        top5=float(early.mean()) if count > TOP_RANKS else None,
        top5_interval=metrics.share_interval(early, truths) if count > TOP_RANKS else None,
        speakers=tuple(
            SpeakerFigures(name, own, hits / given if given else None, hits / own if own else None)
            for name, own, given, hits in zip(table.names, tests, said, right, strict=True)
        ),
        confusion=dict(Counter((table.names[truth], names[guess]) for truth, guess in zip(truths, best, strict=True))),
    )
