"""The steps from a corpus to a background model, in order."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid._support.progress import Progress, tracked
from speakerid._support.threads import single_threaded_blas
from speakerid.background.model import BAND_PREFIXES, Background
from speakerid.background.tdnn import TDNN
from speakerid.background.training.augment import MILD, Augmenter
from speakerid.background.training.bands import fit_band
from speakerid.background.training.calibrating import ROUNDS, fit_calibrations
from speakerid.background.training.material import (
    Folder,
    Surroundings,
    Voice,
    make_voices,
    read_sittings,
    read_surroundings,
)
from speakerid.background.training.simulation import SCENES, simulate
from speakerid.background.training.tdnn import train_network
from speakerid.corpus import Corpus, Recording, as_corpus
from speakerid.errors import CorpusError, SettingError
from speakerid.output.files import OutputFile
from speakerid.settings import MIN_BACKGROUND_SPEAKERS, STEPS_A_SPEAKER

HELD_OUT_SHARE, MOST_HELD_OUT = 0.25, 100
TRAINED_PREFIXES = ("network.", *BAND_PREFIXES.values())
Speakers = Mapping[str, Sequence[Recording]]


def train_background(
    corpus: Corpus | str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    noise: Folder | None = None,
    rooms: Folder | None = None,
    steps: int | None = None,
    seed: int = 0,
    force: bool = False,
    progress: Progress | None = None,
) -> None:
    """Write a background model to a new file. On one machine, the same input and seed give the same file.

    `noise` and `rooms` are folders of noises and of impulse responses; synthetic ones stand in for them.
    Even an earlier model is replaced only with `force`, as stores may rely on it.
    """
    if seed < 0 or (steps is not None and steps < 1):
        raise SettingError(f"seed {seed} with {steps} steps cannot be used; give a seed from 0 and steps from 1")
    model_file = OutputFile(output, inputs=[corpus], force=force)
    training, held_out = split_speakers(as_corpus(corpus), seed=seed)
    for_material, for_network, for_rest = np.random.default_rng(seed).spawn(3)
    with single_threaded_blas():
        surroundings = read_surroundings(noise, rooms, for_material)
        sittings = read_held_out(held_out)
        voices = _read_voices(training, surroundings, for_material, progress)
        _check_count(len(sittings) + sum(voice.speed == 1 for voice in voices))
        steps = steps or STEPS_A_SPEAKER * len(training)
        network = train_network(voices, Augmenter(surroundings, for_network), steps, progress)
        background = finish(network, voices, sittings, surroundings, for_rest, progress)
    model_file.write(background.to_bytes())


def recalibrate(background: Background, corpus: Folder, noise: Folder, rooms: Folder, *, seed: int = 0) -> Background:
    """A model with new calibrations, for when a classifier has changed. Give it what it was trained with."""
    held_out = split_speakers(as_corpus(corpus), seed=seed)[1]
    for_material, _, for_rest = np.random.default_rng(seed).spawn(3)
    kept = {name: array for name, array in background.arrays.items() if name.startswith(TRAINED_PREFIXES)}
    with single_threaded_blas():
        return _calibrated(kept, read_held_out(held_out), read_surroundings(noise, rooms, for_material), for_rest)


def split_speakers(corpus: Corpus, *, seed: int = 0) -> tuple[Speakers, Speakers]:
    """Speakers to train on, and those held out for calibration: first of all, those with several sittings."""
    speakers: dict[str, list[Recording]] = defaultdict(list)
    for recording in corpus.recordings:
        speakers[recording.speaker].append(recording)
    _check_count(len(speakers))
    names = np.random.default_rng(seed).permutation(sorted(speakers)).tolist()
    names.sort(key=lambda name: len({each.group or each.source for each in speakers[name]}) < 2)
    count = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(names)))
    return {name: speakers[name] for name in names[count:]}, {name: speakers[name] for name in names[:count]}


def read_held_out(speakers: Speakers) -> dict[str, list[Floats]]:
    return {name: sittings for name, recordings in speakers.items() if (sittings := read_sittings(recordings))}


def finish(
    network: TDNN,
    voices: Sequence[Voice],
    held_out: Mapping[str, Sequence[Floats]],
    surroundings: Surroundings,
    random: np.random.Generator,
    progress: Progress | None = None,
) -> Background:
    """All of the model that rests on the trained network."""
    stored = {name: array.astype(np.float16) for name, array in network.to_arrays().items()}
    arrays = {f"network.{name}": array for name, array in stored.items()}
    network = TDNN.from_arrays(stored)
    mild = Augmenter(surroundings, random, MILD)
    natural = [voice for voice in voices if voice.speed == 1]
    for narrowband in tracked(BAND_PREFIXES, progress, "Fitting the mixtures", len(BAND_PREFIXES)):
        band = fit_band(natural, network, mild, narrowband=narrowband)
        arrays |= {BAND_PREFIXES[narrowband] + name: array for name, array in band.items()}
    return _calibrated(arrays, held_out, surroundings, random, progress)


def _calibrated(
    arrays: Arrays,
    held_out: Mapping[str, Sequence[Floats]],
    surroundings: Surroundings,
    random: np.random.Generator,
    progress: Progress | None = None,
) -> Background:
    rounds = (scene for _ in range(ROUNDS) for scene in simulate(held_out, surroundings, random))
    scenes = tracked(rounds, progress, "Calibrating", ROUNDS * SCENES)
    return Background(arrays | fit_calibrations(Background(arrays), scenes, random))


def _read_voices(
    speakers: Speakers, surroundings: Surroundings, random: np.random.Generator, progress: Progress | None
) -> list[Voice]:
    voices = []
    for recordings in tracked(speakers.values(), progress, "Reading the corpus", len(speakers)):
        if sittings := read_sittings(recordings):
            voices += make_voices(np.concatenate(sittings), surroundings, random)
    return voices


def _check_count(speakers: int) -> None:
    if speakers < MIN_BACKGROUND_SPEAKERS:
        raise CorpusError(
            f"the corpus has {speakers} speakers with enough speech; a background model needs"
            f" {MIN_BACKGROUND_SPEAKERS} or more, and several hundred to match the bundled one"
        )
