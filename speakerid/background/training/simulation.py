"""Simulated stores of speakers whom training has not seen, who share a microphone, a line or nothing."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from speakerid._support.arrays import Floats
from speakerid.audio.degrade import add_noise, reverberate, telephone
from speakerid.background.training.material import Surroundings
from speakerid.enrollment.reservoir import Reservoir
from speakerid.features.speech import Speech
from speakerid.features.windows import stream_windows
from speakerid.settings import SAMPLE_RATE


class Distance(NamedTuple):
    """What a microphone picks up beside the direct sound."""

    most_echo: float
    snr_db: tuple[float, float]


ENROLLED_SHARES = (0.25, 0.6, 1, 1, 1, 1, 1.5)
"""What one speaker enrolls with, beside the scene's usual length."""
PROBE_SECONDS = (0.3, 0.6, 1, 1.5, 2, 3, 3, 3, 4, 6, 10)
PROBES_ANOTHER_DAY, PROBES_SAME_DAY = 30, 6
"""Most people are recognised on another day than they enrolled, so those few speakers give most of the probes."""
APART_SECONDS = (15, 4, 25, 40)
"""The usual length of enrollment in each scene where people share nothing. In the others it is `USUAL_SECONDS`."""
USUAL_SECONDS = 20
NEAR, FAR, ANYWHERE = Distance(0.15, (30, 50)), Distance(0.4, (20, 45)), Distance(0.7, (10, 40))
SHARED_CHANNELS = (
    (1, 0.1, NEAR, None),
    (1, 0.2, FAR, None),
    (1, 0.4, NEAR, None),
    (2, 0.3, NEAR, None),
    (3, 0.4, FAR, None),
    (1, 0.2, NEAR, "GSM610"),
    (2, 0.4, FAR, "ULAW"),
    (4, 0.6, NEAR, "GSM610"),
)
"""For each scene: how many microphones, how uneven, how far from the mouth, and the WAV codec of the telephone line
behind them, if any."""
SCENES = len(APART_SECONDS) + 1 + len(SHARED_CHANNELS)
LINE_RATE = 8000

Channel = Callable[[Floats], Floats]
Setup = Callable[[], tuple[Channel, Channel]]
"""Gives one more speaker's channels: that of their enrollment, and that of their probes."""
Sittings = Mapping[str, Sequence[Floats]]


@dataclass(frozen=True, eq=False)
class Scene:
    """Some speakers' enrollments, and probes of them with their speaker's number."""

    names: Sequence[str]
    enrolled: Sequence[Reservoir]
    probes: Sequence[tuple[int, Sequence[Speech]]]


def simulate(sittings: Sittings, surroundings: Surroundings, random: np.random.Generator) -> Iterator[Scene]:
    """`SCENES` of them, one at a time. People who share a channel are probed in the sitting that enrolled them."""
    channels, one_sitting = _Channels(surroundings, random), {name: own[:1] for name, own in sittings.items()}
    for seconds in APART_SECONDS:
        yield _scene(sittings, channels.apart(), seconds, random)
    yield _scene(sittings, channels.afield(), USUAL_SECONDS, random)
    for shared in SHARED_CHANNELS:
        yield _scene(one_sitting, channels.shared(*shared), USUAL_SECONDS, random)


def _scene(sittings: Sittings, channels_of: Setup, enrolled_seconds: float, random: np.random.Generator) -> Scene:
    names: list[str] = []
    enrolled, probes = [], []
    for name, (first, *later) in sittings.items():
        enrolled_through, probed_through = channels_of()
        wanted = int(random.choice(ENROLLED_SHARES) * enrolled_seconds * SAMPLE_RATE)
        cut = min(wanted, len(first) if later else len(first) * 2 // 3)
        if (reservoir := Reservoir([np.ascontiguousarray(enrolled_through(first[:cut]), np.float32)])).speech_seconds:
            another_day = [later[turn % len(later)] for turn in range(PROBES_ANOTHER_DAY if later else 0)]
            for source in another_day or [first[cut:]] * PROBES_SAME_DAY:
                clip = probed_through(_clip(source, random)).astype(np.float32)
                if windows := list(stream_windows([clip])):
                    probes.append((len(names), windows))
            names.append(name)
            enrolled.append(reservoir)
    return Scene(names, enrolled, probes)


def _clip(samples: Floats, random: np.random.Generator) -> Floats:
    length = int(random.choice(PROBE_SECONDS) * SAMPLE_RATE)
    start = random.integers(max(1, len(samples) - length))
    return samples[start : start + length]


@dataclass(frozen=True)
class _Channels:
    """The ways to set up a scene."""

    surroundings: Surroundings
    random: np.random.Generator

    def apart(self) -> Setup:
        """Enrolled as recorded; probed so too, or in noise, in a room, by telephone or without their treble."""

        def degraded(samples: Floats) -> Floats:
            kind = self.random.choice(["clean", "noise", "room", "phone", "dull"], p=[0.3, 0.2, 0.2, 0.2, 0.1])
            if kind == "dull":
                rate = self.random.uniform(10_000, 14_000)
                return soxr.resample(soxr.resample(samples, SAMPLE_RATE, rate), rate, SAMPLE_RATE)
            if kind == "noise":
                noise = self.surroundings.noise(self.random)
                return add_noise(samples, noise, self.random, snr_db=self.random.uniform(5, 20))
            if kind == "room":
                return reverberate(samples, self.surroundings.room(self.random))
            return telephone(samples) if kind == "phone" else samples

        return lambda: (np.asarray, degraded)

    def afield(self) -> Setup:
        """Every recording has a microphone and a room of its own."""

        def anywhere(samples: Floats) -> Floats:
            return self._microphone(self.random.uniform(0, 0.3), ANYWHERE)(samples)

        return lambda: (anywhere, anywhere)

    def shared(self, count: int, colour: float, distance: Distance, codec: str | None) -> Setup:
        """Each speaker keeps to one of `count` microphones."""
        microphones = [self._microphone(colour, distance) for _ in range(count)]

        def channels() -> tuple[Channel, Channel]:
            microphone = microphones[self.random.integers(count)]
            return (lambda samples: _line(microphone(samples), codec),) * 2

        return channels

    def _microphone(self, colour: float, distance: Distance) -> Channel:
        """A room with its noise. Beside the direct sound, the first echoes have the strength of `colour`."""
        random = self.random
        response, noise = self.surroundings.room(random), self.surroundings.noise(random)
        ratio_db = random.uniform(*distance.snr_db)
        response *= random.uniform(0.05, distance.most_echo) / np.linalg.norm(response)
        response[:48] += colour * random.standard_normal(48) * np.exp(-np.arange(48) / 16)
        response[0] += 1
        return lambda samples: add_noise(reverberate(samples, response), noise, random, snr_db=ratio_db)


def _line(samples: Floats, codec: str | None) -> Floats:
    """Through the telephone band and a WAV codec; without one, as they are."""
    if codec is None:
        return samples
    sent, file = soxr.resample(telephone(samples), SAMPLE_RATE, LINE_RATE), io.BytesIO()
    soundfile.write(file, sent * (0.5 / max(np.abs(sent).max(initial=0), 1e-20)), LINE_RATE, codec, format="WAV")
    file.seek(0)
    return soxr.resample(soundfile.read(file, dtype="float32")[0], LINE_RATE, SAMPLE_RATE)
