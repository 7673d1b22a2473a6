"""Synthetic sounds that are not speech, for the detector to learn from. Each function gives `length` samples."""

import numpy as np
from scipy import signal

from speakerid._support.arrays import Floats
from speakerid.audio.degrade import coloured_noise
from speakerid.settings import SAMPLE_RATE


def wander(length: int, random: np.random.Generator, *, turns_hz: float) -> Floats:
    """A line through standard normal values, `turns_hz` of them a second."""
    points = random.standard_normal(2 + int(turns_hz * length / SAMPLE_RATE))
    return np.interp(np.linspace(0, len(points) - 1, length), np.arange(len(points)), points).astype(np.float32)


def instruments(length: int, random: np.random.Generator) -> Floats:
    """One to three, each with its own timbre, range and tempo."""
    sound = np.zeros(length, np.float32)
    for _ in range(random.integers(1, 4)):
        partials = np.arange(1, random.choice([2, 4, 8, 16, 24]))
        timbre = partials ** -random.uniform(0.3, 2.5) * random.lognormal(random.normal(0, 0.7), 0.6, len(partials))
        lowest_hz, beat = 2 ** random.uniform(5.5, 10), int(SAMPLE_RATE * random.uniform(0.1, 0.9))
        seconds = np.arange(int(beat * random.uniform(0.4, 2)), dtype=np.float32) / SAMPLE_RATE
        envelope = np.minimum(1, seconds / random.uniform(0.002, 0.08)) * np.exp(
            -seconds * random.choice([0, 2, 6, 20])
        )
        with_vibrato = (seconds + random.choice([0, 0, 3e-4]) * np.sin(35 * seconds)).astype(np.float32)
        for start in range(0, length, beat):
            hertz = (partials * lowest_hz * 2 ** (random.integers(15) / 12)).astype(np.float32)
            note = (timbre * (hertz < 7800)).astype(np.float32) @ np.sin(np.outer(2 * np.pi * hertz, with_vibrato))
            sound[start : start + len(note)] += (note * envelope)[: length - start]
    return sound


def tones(length: int, random: np.random.Generator) -> Floats:
    """Beeps, keypad and ringing tones, sirens and sweeps."""
    on, off = (int(SAMPLE_RATE * 2 ** random.uniform(-4.3, top)) for top in (1, -0.5))
    hertz = 2 ** random.uniform(7.5, 11.7) * random.uniform(0.5, 1, (random.integers(1, 4), 1))
    position, glide = np.arange(length), wander(length, random, turns_hz=random.uniform(0.3, 6))
    octaves = random.normal(0, random.choice([0, 0.2]), length // on + 1)[position // (on + off)]
    pitch = 2 ** (octaves + random.choice([0, 0, 0.3]) * glide)
    waves = np.sin((hertz * pitch.cumsum() / SAMPLE_RATE % 1 * 2 * np.pi).astype(np.float32))
    return np.tanh(random.choice([0.01, 0.01, 4]) * waves).sum(axis=0) * (position % (on + off) < on)


def engine(length: int, random: np.random.Generator) -> Floats:
    """Pulses through fixed resonances, at a rate that drifts or revs: from a rotor's thud to a saw's whine."""
    drift = random.choice([0.01, 0.1, 0.4]) * wander(length, random, turns_hz=random.uniform(0.3, 3))
    jitter = random.uniform(0, 0.03) * wander(length, random, turns_hz=60)
    phase = (2 ** (random.uniform(3.3, 8.7) + drift + jitter)).cumsum(dtype=float) / SAMPLE_RATE % 1
    pulses = np.exp(-phase * 2 ** random.uniform(1, 5)).astype(np.float32)
    source = np.diff(pulses, prepend=pulses[0]) if random.random() < 0.6 else pulses - pulses.mean()
    rasp = random.standard_normal(length, np.float32) * (pulses + random.uniform(0, 0.3))
    return resonant(source + rasp * source.std() * 10 ** random.uniform(-1.3, 0.7), random)


def knocks(length: int, random: np.random.Generator) -> Floats:
    """Bangs, drums, clicks and crackle: bursts of noise that die away."""
    strikes = np.zeros(length)
    times = random.integers(length, size=1 + random.poisson(length / SAMPLE_RATE * 2 ** random.uniform(-1, 4)))
    strikes[times] = random.lognormal(0, 0.8, len(times))
    envelope = signal.lfilter([1], [1, -np.exp(-(2 ** random.uniform(2, 9)) / SAMPLE_RATE)], strikes + 1e-12)
    return resonant(envelope * coloured_noise(length, random, slope=random.uniform(-0.5, 2.5)), random)


def rustle(length: int, random: np.random.Generator) -> Floats:
    """Breath on a microphone, wind, paper and cloth: noises of several colours, each swelling in its own time."""
    sound = np.zeros(length, np.float32)
    for _ in range(random.integers(2, 5)):
        noise = coloured_noise(length, random, slope=random.uniform(-1.5, 5))
        noise = resonant(noise, random) if random.random() < 0.4 else noise
        swells = sum(wander(length, random, turns_hz=hertz) * random.uniform(0, 1.3) for hertz in (1.5, 5, 25))
        sound += noise / noise.std() * np.exp(swells + random.normal(0, 1))
    return sound


def resonant(sound: Floats, random: np.random.Generator) -> Floats:
    """A sound through up to three fixed resonances."""
    for _ in range(random.integers(4)):
        peak = signal.iirpeak(2 ** random.uniform(7, 12.5), 2 ** random.uniform(1, 4.5), SAMPLE_RATE)
        sound = sound + random.uniform(1, 8) * signal.lfilter(*peak, sound)
    return sound.astype(np.float32)
