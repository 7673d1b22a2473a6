"""Learning to tell a speaking voice from the other sounds that get past silence removal."""

from collections.abc import Sequence

import numpy as np
import soxr

from speakerid._support.arrays import Arrays, Floats
from speakerid.audio.degrade import add_noise, coloured_noise, reverberate
from speakerid.background.tdnn import TDNN
from speakerid.background.training.augment import Augmenter, colouring
from speakerid.background.training.bands import as_speech
from speakerid.background.training.material import Surroundings, Voice
from speakerid.features.speech import extract_speech
from speakerid.learning.logistic import fit_logistic
from speakerid.learning.tables import mean_and_scale
from speakerid.settings import FRAME_SECONDS, MIN_SPEECH_SECONDS, SAMPLE_RATE

EXAMPLES_A_VOICE = 4
MOST_EXAMPLES = 2500
SHORTEST_FRAMES = round(MIN_SPEECH_SECONDS / FRAME_SECONDS)
LEANING = 3.0
"""Log-odds in favour of a voice. A sound that is let through still has to match someone; a voice dropped is lost."""


def other_sounds(count: int, surroundings: Surroundings, random: np.random.Generator) -> list[Floats]:
    """The mel power of what silence removal keeps of noises, and of made-up music and tones."""
    found: list[Floats] = []
    while len(found) < min(EXAMPLES_A_VOICE * count, MOST_EXAMPLES):
        length = int(random.uniform(0.5, 4) * SAMPLE_RATE)
        sound = _music(length, random) if random.random() < 0.6 else _noise(length, surroundings, random)
        if random.random() < 0.4:
            sound = reverberate(sound, surroundings.room(random))
        sound = add_noise(sound, _noise(length, surroundings, random), random, snr_db=random.uniform(10, 70))
        if len(power := extract_speech(sound).power) >= SHORTEST_FRAMES:
            found.append(power * colouring(random, 4))
    return found


def fit_voice_check(
    voices: Sequence[Voice], others: Sequence[Floats], network: TDNN, augmenter: Augmenter, *, narrowband: bool
) -> Arrays:
    """A linear rule on the network's pooled activity, above zero for a voice."""
    chosen = augmenter.random.integers(len(voices), size=len(others))
    spoken = [
        augmenter.draw(voices[index], len(other), colour_db=4) for index, other in zip(chosen, others, strict=True)
    ]
    rows = np.array([network.pool(as_speech(power), narrowband=narrowband) for power in (*others, *spoken)])
    mean, scale = mean_and_scale(rows)
    model = fit_logistic((rows - mean) / scale, np.repeat([0, 1], len(others)), penalty=0.02, epochs=60)
    weights = (model.weights[:, 1] - model.weights[:, 0]) / scale
    return {"voice_weights": weights, "voice_offset": np.array(np.diff(model.offsets)[0] - mean @ weights + LEANING)}


def _noise(length: int, surroundings: Surroundings, random: np.random.Generator) -> Floats:
    if random.random() < 0.3:
        sound = coloured_noise(length, random, slope=random.uniform(-1, 3))
    else:
        noise, speed = surroundings.noise(random), 2 ** random.uniform(-1, 1)
        stretch = noise.take(np.arange(2 * length + 64) + random.integers(len(noise)), mode="wrap")
        sound = soxr.resample(stretch, SAMPLE_RATE * speed, SAMPLE_RATE, quality="QQ")[:length]
    swells = random.normal(0, random.choice([0, 1.0]), random.integers(2, 20))
    return sound * np.exp(np.interp(np.linspace(0, len(swells) - 1, length), np.arange(len(swells)), swells)).astype(
        np.float32
    )


def _music(length: int, random: np.random.Generator) -> Floats:
    """One to four instruments, each with its own timbre, range and tempo."""
    sound = np.zeros(length, np.float32)
    for _ in range(random.integers(1, 5)):
        partials = np.arange(1, random.choice([2, 4, 8, 16]))
        timbre = (
            partials ** -random.uniform(0.3, 2.5) * random.lognormal(0, 0.6, len(partials)) * random.lognormal(0, 0.7)
        )
        lowest_hz, beat = 2 ** random.uniform(5.5, 10), int(SAMPLE_RATE * random.uniform(0.1, 0.9))
        seconds = np.arange(int(beat * random.uniform(0.4, 2)), dtype=np.float32) / SAMPLE_RATE
        envelope = np.minimum(1, seconds / random.uniform(0.002, 0.08)) * np.exp(
            -seconds * random.choice([0, 2, 6, 20])
        )
        warped = seconds + random.choice([0, 0, 3e-4]) * np.sin(35 * seconds)  # Vibrato.
        is_drum = random.random() < 0.15
        for start in range(random.integers(beat), length, beat):
            hertz = partials * lowest_hz * 2 ** (random.integers(15) / 12)
            waves = np.sin(np.outer(2 * np.pi * hertz, warped).astype(np.float32))
            note = (
                random.standard_normal(len(seconds)) * np.exp(-20 * seconds)
                if is_drum
                else (timbre * (hertz < 7800)) @ waves
            )
            sound[start : start + len(note)] += (note * envelope)[: length - start]
    return sound
