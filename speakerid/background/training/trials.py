"""Trials on speakers that training has not seen: what calibration is fitted to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.degrade import add_noise, reverberate, telephone
from speakerid.background.training.material import Surroundings
from speakerid.decision.configuration import Configuration
from speakerid.decision.fitting import STORE_SIZES, Case, draw_cases
from speakerid.decision.gallery import Gallery
from speakerid.enrollment.reading import Enrollee, summaries_of
from speakerid.enrollment.reservoir import Reservoir
from speakerid.features.speech import Speech
from speakerid.features.windows import stream_windows
from speakerid.settings import SAMPLE_RATE

ENROLLED_SAMPLES = 20 * SAMPLE_RATE
PROBE_SECONDS = (0.7, 1, 1.5, 2, 3, 3, 3, 4, 6, 10)
PROBES_ANOTHER_DAY, PROBES_SAME_DAY = 36, 4
"""Most people are recognised on another day than they enrolled, so those few speakers give most of the probes."""
MICROPHONE_COLOURS = (0.3, 0.6, 1.2)
"""The strength of early reflections against the direct sound, for each shared microphone."""

Channel = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Scene:
    """Some enrolled speakers, and recordings of them with their speaker's number."""

    names: Sequence[str]
    enrolled: Sequence[Reservoir]
    probes: Sequence[tuple[int, Sequence[Speech]]]


def simulate(
    sittings: Mapping[str, Sequence[Floats]],
    surroundings: Surroundings,
    random: np.random.Generator,
) -> list[Scene]:
    """A scene where each recording has its own conditions, then scenes where everyone shares one microphone."""
    apart = _scene(sittings, random, np.asarray, lambda clip: _degraded(clip, surroundings, random))
    one_day = {name: each[:1] for name, each in sittings.items()}
    microphones = (_microphone(surroundings, random, colour) for colour in MICROPHONE_COLOURS)
    return [apart, *(_scene(one_day, random, microphone, microphone) for microphone in microphones)]


def _scene(
    sittings: Mapping[str, Sequence[Floats]],
    random: np.random.Generator,
    enrolled_through: Channel,
    probed_through: Channel,
) -> Scene:
    names: list[str] = []
    enrolled, probes = [], []
    for name, (first, *later) in sittings.items():
        cut = min(ENROLLED_SAMPLES, len(first) if later else len(first) * 2 // 3)
        if (reservoir := Reservoir([np.ascontiguousarray(enrolled_through(first[:cut]))])).speech_seconds:
            same_day = [first[cut:]] * PROBES_SAME_DAY if len(first) - cut > SAMPLE_RATE else []
            another_day = [later[turn % len(later)] for turn in range(PROBES_ANOTHER_DAY if later else 0)]
            for source in same_day + another_day:
                probes.append((len(names), list(stream_windows([probed_through(_clip(source, random))]))))
            names.append(name)
            enrolled.append(reservoir)
    return Scene(names, enrolled, probes)


def _microphone(surroundings: Surroundings, random: np.random.Generator, colour: float) -> Channel:
    """One microphone close to the mouth, with its own uneven response, in one room with its own noise."""
    response, noise = surroundings.room(random), surroundings.noise(random)
    response *= 0.2 / np.linalg.norm(response)
    response[:48] += colour * random.standard_normal(48) * np.exp(-np.arange(48) / 16)
    response[0] += 1
    return lambda samples: add_noise(reverberate(samples, response), noise, random, snr_db=35)


def score_trials(scene: Scene, configuration: Configuration) -> list[Case]:
    """Score each probe that holds speech against everyone in the scene."""
    enrollees = [Enrollee(name) for name in scene.names]
    for enrollee, reservoir in zip(enrollees, scene.enrolled, strict=True):
        enrollee.summarize(reservoir, [configuration.wideband, configuration.narrowband])
    gallery = Gallery(configuration, enrollees, partial(summaries_of, enrollees))
    weighed = ((truth, gallery.weigh(windows)) for truth, windows in scene.probes)
    return [Case(evidence.scores, evidence.speech_seconds, truth) for truth, evidence in weighed if evidence]


def stores(scene: Scene, scored: Sequence[Case], random: np.random.Generator) -> Iterator[Case]:
    """Stores of many sizes for each probe, mostly of speakers from its own collection, as a user's would be.

    A speaker's collection is the part of their name before the last hyphen.
    """
    collections = np.array([name.rpartition("-")[0] for name in scene.names])
    for whole in scored:
        own = (collections == collections[whole.truth]).nonzero()[0]
        yield from draw_cases(whole, [size for size in STORE_SIZES if size <= 2 * len(own)], random, among=own)
        yield from draw_cases(whole, random.choice(STORE_SIZES, 2).tolist(), random)


def _clip(samples: Floats, random: np.random.Generator) -> Floats:
    length = int(random.choice(PROBE_SECONDS) * SAMPLE_RATE)
    start = random.integers(max(1, len(samples) - length))
    return samples[start : start + length]


def _degraded(samples: Floats, surroundings: Surroundings, random: np.random.Generator) -> Floats:
    kind = random.choice(["clean", "noise", "room", "phone"], p=[0.4, 0.2, 0.2, 0.2])
    if kind == "noise":
        noise = surroundings.noise(random)
        return add_noise(samples, noise, random, snr_db=random.uniform(3, 20))
    if kind == "room":
        return reverberate(samples, surroundings.room(random))
    return telephone(samples) if kind == "phone" else samples
