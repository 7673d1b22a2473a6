"""Every trial's calibrated score, for one classifier in one condition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Bools, Floats, Ints
from speakerid.decision.evidence import Evidence

NOBODY = -1
DECIMALS = 3
"""As in `Candidate.score`, so that figures counted from the output of `identify` are the same."""


class Score(NamedTuple):
    enrolled: str
    file: str
    target: bool
    score: float


class Mistake(NamedTuple):
    file: str
    truth: str
    taken_for: str
    score: float


def shown_ratios(evidence: Evidence | None, count: int) -> Floats:
    """[count] of log-likelihood ratios; minus infinity if no speech was found."""
    return np.full(count, -np.inf) if evidence is None else evidence.ratios.round(DECIMALS)


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Every test recording against every enrolled speaker."""

    names: Sequence[str]
    files: Sequence[str]
    truths: Ints
    """[files], the number of the true speaker, or `NOBODY` for a stranger."""
    best: Ints
    """[files], the number of the first candidate, or `NOBODY` where there is no speech."""
    ranks: Ints
    """[files], the true speaker's place from 1, or 0 if they have none."""
    ratios: Floats
    """[files, names]. Not a number where the speaker could not be enrolled in that fold."""

    def sides(self) -> tuple[Floats, Floats]:
        """The target and the non-target scores."""
        is_target = self.truths[:, None] == np.arange(len(self.names))
        return self.ratios[is_target], self.ratios[~is_target & ~np.isnan(self.ratios)]

    def __iter__(self) -> Iterator[Score]:
        for file, truth, row in zip(self.files, self.truths.tolist(), self.ratios, strict=True):
            for column in np.flatnonzero(~np.isnan(row)).tolist():
                yield Score(self.names[column], file, column == truth, round(float(row[column]), DECIMALS))

    def mistakes(self, count: int) -> list[Mistake]:
        """Enrolled speakers' recordings with another as first candidate, the surest first."""
        wrong = np.flatnonzero((self.ranks != 1) & (self.truths != NOBODY))
        scores = np.nanmax(self.ratios[wrong], axis=1)
        return [
            Mistake(
                self.files[row],
                self.names[self.truths[row]],
                "(no speech)" if self.best[row] == NOBODY else self.names[self.best[row]],
                float(score),
            )
            for score, row in sorted(zip(scores, wrong.tolist(), strict=True), key=lambda pair: -pair[0])[:count]
        ]


@dataclass(frozen=True, eq=False)
class ScoreList:
    """The trials of a list, in its order."""

    enrolled: Sequence[str]
    files: Sequence[str]
    is_target: Bools
    ratios: Floats

    def sides(self) -> tuple[Floats, Floats]:
        return self.ratios[self.is_target], self.ratios[~self.is_target]

    def __iter__(self) -> Iterator[Score]:
        for enrolled, file, target, ratio in zip(self.enrolled, self.files, self.is_target, self.ratios, strict=True):
            yield Score(enrolled, file, bool(target), round(float(ratio), DECIMALS))

    def mistakes(self, count: int) -> list[Mistake]:
        """Trials whose score lies on the wrong side of even odds, the furthest first."""
        errors = np.where(self.is_target, -self.ratios, self.ratios)
        worst = [row for row in np.argsort(-errors, kind="stable")[:count] if errors[row] > 0]
        return [
            Mistake(
                self.files[row],
                self.enrolled[row] if self.is_target[row] else "someone else",
                "someone else" if self.is_target[row] else self.enrolled[row],
                float(self.ratios[row]),
            )
            for row in worst
        ]
