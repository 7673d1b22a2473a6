"""Training the speech detector on simulated recordings, in which it is known when someone speaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import ndimage

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid._support.atomic import replacing
from speakerid._support.packing import pack
from speakerid._support.threads import single_threaded_blas
from speakerid.audio.decode import load
from speakerid.audio.degrade import add_noise, coloured_noise, reverberate, telephone
from speakerid.audio.files import AudioFiles
from speakerid.audio.silence import find_speech, measure_frames
from speakerid.background.training import sounds
from speakerid.background.training.augment import colouring
from speakerid.background.training.material import Folder, Surroundings, read_surroundings
from speakerid.background.training.treble import fit_treble
from speakerid.features.detector import STEP_FRAMES, forward, in_context, read_layers, step_features
from speakerid.features.mfcc import BAND_HERTZ, mel_power
from speakerid.learning.network import Network, fit_network
from speakerid.settings import HOP_SAMPLES, SAMPLE_RATE

SCENES = 28_000
SPEECH_SAMPLES = 12 * SAMPLE_RATE
"""Of each recording."""
PAUSE_FRAMES = 12
"""This close to speech either answer will do, as energy decides there."""
UNLABELLED, OTHER, VOICE = -1, 0, 1
SYNTHETIC = (
    sounds.instruments,
    sounds.tones,
    sounds.engine,
    sounds.engine,
    sounds.knocks,
    sounds.rustle,
    sounds.rustle,
)


def train_detector(speech: Folder, noise: Folder, rooms: Folder, music: Folder, output: Folder, seed: int = 0) -> None:
    """Write the front end's fitted numbers to `output`. On one machine, the same input and seed give the same file.

    `speech`, `noise`, `rooms` (impulse responses) and `music` (without singing) are folders of audio.
    """
    random = np.random.default_rng(seed)
    with single_threaded_blas():
        voices = [load(path)[:SPEECH_SAMPLES].copy() for path in AudioFiles(speech)]
        tunes = [load(path) for path in AudioFiles(music)]
        simulator = Simulator(voices, tunes, read_surroundings(noise, rooms, random), random)
        arrays = fit_detector([simulator.example() for _ in range(SCENES)], seed)
        arrays |= fit_treble(voices, random)
    with replacing(output) as file:
        file.write(pack(arrays))


def fit_detector(examples: Sequence[tuple[Floats, Ints]], seed: int) -> Arrays:
    """Both networks' layers, from each recording's [steps, features] and [steps] of labels."""
    labels = np.concatenate([each for _, each in examples])

    def fit(rows: list[Floats], hidden: tuple[int, ...], epochs: int, input_noise: float) -> Network:
        known = [each[marks != UNLABELLED] for each, (_, marks) in zip(rows, examples, strict=True)]
        return fit_network(
            np.concatenate(known),
            labels[labels != UNLABELLED],
            hidden=hidden,
            epochs=epochs,
            learning_rate=0.004,
            input_noise=input_noise,
            validation_share=0,
            seed=seed,
        )

    *layers, _ = _layers(fit([rows for rows, _ in examples], (64, 16), 20, 0.05))
    arrays: Arrays = {f"describing{index}": layer.astype(np.float16) for index, layer in enumerate(layers)}
    describing = read_layers(arrays, "describing")
    *layers, last = _layers(fit([in_context(forward(rows, describing)) for rows, _ in examples], (32,), 6, 0.15))
    layers.append(last[:, [VOICE]] - last[:, [OTHER]])
    return arrays | {f"deciding{index}": layer.astype(np.float16) for index, layer in enumerate(layers)}


@dataclass(frozen=True, eq=False)
class Simulator:
    """Draws recordings of speech beside, under and without other sounds, through any microphone or line."""

    voices: Sequence[Floats]
    tunes: Sequence[Floats]
    surroundings: Surroundings
    random: np.random.Generator

    def example(self) -> tuple[Floats, Ints]:
        """[steps, features] and [steps] of labels."""
        samples, labels = self.scene()
        random = self.random
        high_hz, low_hz = random.choice([9000, random.uniform(3000, 8000)]), 2 ** random.uniform(4, 8.3)
        gains = colouring(random, 4) / (1 + (BAND_HERTZ / high_hz) ** 80 + (low_hz / BAND_HERTZ) ** 6)
        middles = np.arange(0, len(labels), STEP_FRAMES) + 1
        return step_features(mel_power(samples) * gains.astype(np.float32)), labels.take(middles, mode="clip")

    def scene(self) -> tuple[Floats, Ints]:
        """[samples] and [frames] of labels."""
        random = self.random
        if random.random() < 0.62:
            samples, labels = self._spoken()
        else:
            samples = self._sound(int(SAMPLE_RATE * random.choice([0.2, 1, 4, 4]) * random.uniform(0.6, 1.5)))
            samples = self._in_noise(samples)
            labels = np.full(len(measure_frames(samples)[0]), OTHER)
        if random.random() < 0.15:
            limit = float(np.abs(samples).max()) * random.uniform(0.1, 0.7)
            samples = samples.clip(-limit, limit)
        return telephone(samples) if random.random() < 0.2 else samples, labels

    def _spoken(self) -> tuple[Floats, Ints]:
        random = self.random
        dry = self._utterance()
        before, after = (int(random.integers(3, 100)) * HOP_SAMPLES * (random.random() < 0.3) for _ in range(2))
        dry = np.pad(dry, (before, after))
        activity = find_speech(dry)
        is_speech = activity.is_speech & (activity.energy_db > -20)
        labels = np.where(ndimage.maximum_filter1d(is_speech, 2 * PAUSE_FRAMES + 1), UNLABELLED, OTHER)
        labels[is_speech] = VOICE
        samples = reverberate(dry, self.surroundings.room(random)) if random.random() < 0.4 else dry
        others = np.zeros_like(samples)
        for start, length in (0, before), (len(dry) - after, after), (random.integers(len(dry)), 4000):
            if length and random.random() < (0.1 if length == 4000 else 0.7):
                stretch = others[start : start + length]
                stretch += self._sound(length)[: len(stretch)] * 10 ** (random.uniform(-15, 35) / 20)
        labels[measure_frames(others)[0] > np.maximum(activity.energy_db + 12, -25)] = OTHER
        return self._in_noise(samples) + others, labels

    def _utterance(self) -> Floats:
        """At unit power: a few seconds, or one word that is tightly cut."""
        random = self.random
        while True:
            voice = self.voices[int(random.integers(len(self.voices)))]
            samples = self._stretch(voice, int(SAMPLE_RATE * random.uniform(1, 5)), octaves=0.25)
            activity = find_speech(samples)
            if activity.is_speech.sum() >= 10:
                break
        if random.random() < 0.3:
            peak = int(activity.energy_db.argmax())
            first, last = peak - int(random.integers(2, 12)), peak + int(random.integers(6, 18))
            samples = samples[max(0, min(first * HOP_SAMPLES, len(samples) - 2400)) : last * HOP_SAMPLES]
        return samples / samples.std()

    def _in_noise(self, samples: Floats) -> Floats:
        random = self.random
        if random.random() < 0.55:
            samples = add_noise(samples, self._sound(len(samples)), random, snr_db=random.uniform(0, 25))
        if random.random() < 0.6:
            hiss = coloured_noise(len(samples), random, slope=random.uniform(0, 2))
            samples = add_noise(samples, hiss, random, snr_db=random.uniform(12, 60))
        return samples

    def _sound(self, length: int) -> Floats:
        """Anything but speech, at unit power."""
        random, kind = self.random, self.random.random()
        if kind < 0.32:
            sound = self._stretch(self.tunes[int(random.integers(len(self.tunes)))], length, octaves=1)
            if random.random() < 0.3:
                sound = add_noise(sound[::-1], self._sound(length), random, snr_db=random.uniform(-5, 15))
        elif kind < 0.52:
            sound = self._stretch(self.surroundings.noise(random), length, octaves=1)
            if random.random() < 0.4:
                sound = sounds.resonant(sound, random)
            depth = random.choice([0, 0, 0.5, 1])
            sound = sound * np.exp(depth * sounds.wander(length, random, turns_hz=random.uniform(0.5, 8)))
        else:
            sound = SYNTHETIC[random.integers(len(SYNTHETIC))](length, random)
            if random.random() < 0.4:
                sound = reverberate(sound, self.surroundings.room(random))
        return (sound / max(float(sound.std()), 1e-9)).astype(np.float32)

    def _stretch(self, sound: Floats, length: int, *, octaves: float) -> Floats:
        """From anywhere in a sound, at a speed up to `octaves` from its own."""
        speed = 2 ** self.random.uniform(-octaves, octaves)
        stretch = sound.take(np.arange(int(length * speed) + 64) + self.random.integers(len(sound)), mode="wrap")
        return soxr.resample(stretch, SAMPLE_RATE * speed, SAMPLE_RATE, quality="LQ")[:length]


def _layers(network: Network) -> list[Floats]:
    """Each layer as [inputs + 1, outputs], the offsets last. The first takes rows that are not standardised."""
    layers, rest = [], network.parameters
    for inputs, outputs in zip(network.sizes[:-1], network.sizes[1:], strict=True):
        weights, offsets, rest = np.split(rest, [inputs * outputs, (inputs + 1) * outputs])
        layers.append(np.vstack([weights.reshape(outputs, inputs).T, offsets]))
    layers[0][:-1] /= network.scale[:, None]
    layers[0][-1] -= network.mean @ layers[0][:-1]
    return layers
