"""Whether two recordings are of the same person."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.decoding import Decoding
from speakerid.classifiers.base import Value
from speakerid.decision.bayes import posterior_probabilities, prior_probabilities
from speakerid.decision.configuration import Configuration, configure
from speakerid.decision.gallery import Gallery, summarize
from speakerid.decision.policy import Policy
from speakerid.enrollment.reading import Enrollee
from speakerid.enrollment.reservoir import Reservoir, seconds_of
from speakerid.errors import AudioError
from speakerid.features.speech import Speech
from speakerid.results import Comparison
from speakerid.sources import Source, describe

SECOND_VOICE_NATS, SECOND_VOICE_SHARE = -1.5, 0.15
"""A recording holds another voice if this share of its windows have so low a ratio against its middle one."""


def compare(
    first: Source,
    second: Source,
    *,
    classifier: str | None = None,
    settings: Mapping[str, Value] | None = None,
    background: str | os.PathLike[str] | None = None,
    threshold: float | None = None,
    sample_rate: int | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Comparison:
    """Whether two recordings have the same speaker. Their order does not matter, and nothing is stored.

    Each is enrolled alone and probed with the other, and the two log-likelihood ratios are averaged.

    Parameters
    ----------
    first, second
        Paths, `Clip`s, binary files or arrays, each of one voice.
    threshold
        The probability from which they count as the same; 0.6 by default.
    classifier, settings, background, sample_rate, channel, track
        As for `Recognizer`.

    Raises
    ------
    AudioError
        If either cannot be read or holds no speech.

    Examples
    --------
    >>> compare("monday.m4a", "friday.wav").same
    True
    """
    policy, decoding = Policy(threshold), Decoding(sample_rate, channel, track)
    configuration = configure({}, classifier, settings, background)
    one, other = _speech(first, decoding), _speech(second, decoding)
    configuration = replace(configuration, calibration=configuration.calibration.for_pairs())
    ratio = (_ratio(configuration, one, other) + _ratio(configuration, other, one)) / 2
    probability = round(float(posterior_probabilities(ratio, prior_probabilities([""], policy))[0]), 4)
    several = _has_second_voice(configuration, one) or _has_second_voice(configuration, other)
    return Comparison(
        files=(describe(first), describe(second)),
        same=probability >= policy.least_probability and not several,
        probability=probability,
        score=round(float(np.squeeze(ratio)), 3),
        speech_seconds=(round(seconds_of(one), 2), round(seconds_of(other), 2)),
        several_speakers=several,
    )


def _speech(source: Source, decoding: Decoding) -> list[Speech]:
    if not (windows := Reservoir(decoding.blocks(source)).windows()):
        raise AudioError(f"{describe(source)}: no speech was found; check that someone talks in it")
    return windows


def _has_second_voice(configuration: Configuration, windows: Sequence[Speech]) -> bool:
    if len(windows) < 2:
        return False
    gallery = _gallery(configuration, [windows[len(windows) // 2]])
    ratios = sorted(gallery.calibration.ratios(gallery.scores(window))[0] for window in windows)
    return bool(ratios[int(SECOND_VOICE_SHARE * len(ratios))] < SECOND_VOICE_NATS)


def _ratio(configuration: Configuration, enrolled: Sequence[Speech], probe: Sequence[Speech]) -> Floats:
    evidence = _gallery(configuration, enrolled).weigh(probe)
    assert evidence is not None
    return evidence.ratios


def _gallery(configuration: Configuration, enrolled: Sequence[Speech]) -> Gallery:
    wideband = (window for window in enrolled if not window.narrowband)
    speaker = Enrollee("", speech_seconds=seconds_of(enrolled), wideband_seconds=seconds_of(wideband))
    return Gallery(configuration, [speaker], lambda classifier: [summarize(classifier, enrolled)])
