"""Adding up the windows of one recording."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from speakerid.arrays import Floats
from speakerid.decision.calibration import Calibration

SURE_ODDS = math.log(10)
SURE_STRANGER_ODDS = math.log(100)
"""Higher, as an enrolled voice that shouts or laughs also passes for a stranger's."""
SECOND_VOICE = (2.5, 0.15)
"""The seconds, and the share of all speech, from which a second enrolled voice counts."""
SECOND_STRANGER = (7.5, 0.25)
_STRANGER = -1


@dataclass(frozen=True, eq=False)
class Evidence:
    scores: Floats
    """[speakers], the classifier's, averaged over the speech."""
    ratios: Floats
    """[speakers], the calibrated log-likelihood ratios."""
    speech_seconds: float
    several_speakers: bool


def gather(scored: Iterable[tuple[Floats, float]], calibration: Calibration) -> Evidence | None:
    """From each window's scores and seconds, in memory that does not grow with their number."""
    rest = iter(scored)
    first = list(islice(rest, 2))
    if len(first) < 2:
        return Evidence(first[0][0], calibration.ratios(*first[0]), first[0][1], False) if first else None
    total, speech_seconds = np.zeros(len(first[0][0])), 0.0
    heard: Counter[int | None] = Counter()
    for scores, seconds in chain(first, rest):
        total += seconds * scores
        speech_seconds += seconds
        heard[_clear_voice(calibration.ratios(scores, seconds))] += seconds  # type: ignore[assignment]
    scores = total / speech_seconds
    voices = sum(_counts(voice, seconds, speech_seconds) for voice, seconds in heard.items() if voice is not None)
    return Evidence(scores, calibration.ratios(scores, speech_seconds), speech_seconds, voices > 1)


def _clear_voice(ratios: Floats) -> int | None:
    """Whose a window clearly is under equal priors, if anyone's."""
    odds = ratios - math.log(len(ratios))
    best = int(odds.argmax())
    if np.logaddexp.reduce(odds) < -SURE_STRANGER_ODDS:
        return _STRANGER
    lead, odds[best] = odds[best], 0
    return best if lead - np.logaddexp.reduce(odds) > SURE_ODDS else None


def _counts(voice: int, seconds: float, speech_seconds: float) -> bool:
    least_seconds, least_share = SECOND_STRANGER if voice == _STRANGER else SECOND_VOICE
    return seconds >= max(least_seconds, least_share * speech_seconds)
