"""Adding up the windows of one recording."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.decision.calibration import Calibration
from speakerid.decision.scores import Scores

SURE_ODDS = math.log(3)
SURE_STRANGER_ODDS = math.log(3)
APART_NATS = 6.0
"""How much less like the main speaker a second enrolled voice must be. Noise or a shout moves one voice less."""
STRANGER_APART_NATS = 12.0
SECOND_VOICE = (2.0, 0.1)
"""The seconds, and the share of all speech, from which a second enrolled voice counts."""
SECOND_STRANGER = (2.0, 0.15)
_STRANGER = -1


class Evidence(NamedTuple):
    scores: Scores
    """Averaged over the speech."""
    ratios: Floats
    """[speakers], the calibrated log-likelihood ratios."""
    several_speakers: bool = False


class _Mean:
    """Of arrays, weighted by seconds."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._total: Floats = np.zeros(1)

    def add(self, values: Floats, seconds: float) -> None:
        self.seconds += seconds
        self._total = self._total + seconds * values

    def value(self) -> Floats:
        return self._total / self.seconds


def gather(windows: Iterable[Scores], calibration: Calibration) -> Evidence | None:
    """From each window's scores, in memory that does not grow with their number. None if there are none."""
    rest = iter(windows)
    first = list(islice(rest, 2))
    if len(first) < 2:
        return Evidence(first[0], calibration.ratios(first[0])) if first else None
    whole, voices = first[0]._replace(speech_seconds=0), defaultdict[int, _Mean](_Mean)
    for scores in chain(first, rest):
        whole, ratios = whole.joined(scores), calibration.ratios(scores)
        if (voice := _clear_voice(ratios)) is not None:
            voices[voice].add(ratios, scores.speech_seconds)
    return Evidence(whole, calibration.ratios(whole), _are_several(voices, whole.speech_seconds))


def _clear_voice(ratios: Floats) -> int | None:
    """Whose a window clearly is under equal priors, if anyone's."""
    odds = ratios - math.log(len(ratios))
    best = int(odds.argmax())
    if np.logaddexp.reduce(odds) < -SURE_STRANGER_ODDS:
        return _STRANGER
    lead, odds[best] = odds[best], 0
    return best if lead - np.logaddexp.reduce(odds) > SURE_ODDS else None


def _are_several(voices: Mapping[int, _Mean], speech_seconds: float) -> bool:
    """Whether enough of the speech is far from the enrolled speaker who talks most. `voices` holds mean ratios."""
    enrolled = [voice for voice in voices if voice != _STRANGER]
    if not enrolled:
        return False
    main = max(enrolled, key=lambda voice: voices[voice].seconds)
    own = voices[main].value()
    others = [voices[voice] for voice in enrolled if own[main] - voices[voice].value()[main] > APART_NATS]
    if _is_enough(sum(other.seconds for other in others), speech_seconds, *SECOND_VOICE):
        return True
    stranger = voices.get(_STRANGER)
    return (
        stranger is not None
        and float(own[main] - stranger.value()[main]) > STRANGER_APART_NATS
        and _is_enough(stranger.seconds, speech_seconds, *SECOND_STRANGER)
    )


def _is_enough(seconds: float, speech_seconds: float, least_seconds: float, least_share: float) -> bool:
    return seconds >= max(least_seconds, least_share * speech_seconds)
