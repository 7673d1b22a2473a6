"""Measure an encoder on a background corpus, and record the result in speakerid/classifiers/encoders.json.

    python scripts/fit_encoder_calibration.py ENCODER CORPUS --noise FOLDER --rooms FOLDER --cache FILE.npz

Some speakers show where the encoder puts voices at large. Others, first of all those with several sittings, play the
trials that the calibration is fitted to. Embedding takes minutes, so the scored trials are kept in the cache; delete it
after any change to the corpus, the trials or the way that speech is embedded.
"""

import argparse
import json
from itertools import islice
from pathlib import Path

import numpy as np

from speakerid.audio.degrade import add_noise, reverberate
from speakerid.background.model import load_background
from speakerid.background.training.material import read_sittings, read_surroundings
from speakerid.background.training.recipe import read_held_out, split_speakers
from speakerid.background.training.trials import Scene, play, stage, stores
from speakerid.classifiers.neural import MEASURED_FILE, SPACE_KEYS, Neural, Space
from speakerid.corpus import read_corpus
from speakerid.decision.evidence import gather
from speakerid.decision.fitting import STRANGER, Case, fit_calibration
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.features.speech import extract_speech
from speakerid.features.windows import stream_windows
from speakerid.settings import MIN_SPEECH_SECONDS, SAMPLE_RATE

SPACE_SPEAKERS = 400
SPACE_SAMPLES = 3 * SAMPLE_RATE
DECIMALS = 4
VOICE_DIRECTIONS, TELEPHONE_DIRECTIONS, SURROUNDINGS_DIRECTIONS = 8, 24, 32
"""How many of the widest directions are flattened. Encoders crowd telephone speech into few, so it takes more."""


def first_windows(speakers, background):
    for recordings in islice(speakers.values(), SPACE_SPEAKERS):
        for sitting in read_sittings(recordings)[:1]:
            yield from islice(stream_windows([sitting[:SPACE_SAMPLES]]), 1)


def flattening(offsets, count):
    """Rows of a `Space` that bring the `count` widest directions of [examples, size] down to the spread of the next."""
    _, spreads, directions = np.linalg.svd(offsets, full_matrices=False)
    return directions[:count] * np.sqrt(1 - spreads[count] / spreads[:count, None])


def fit_spaces(classifiers, windows, surroundings, random):
    """The rows for each band. The full band also shrinks the directions in which noise and rooms move a voice."""
    triples = []
    for number, window in enumerate(windows):
        if number % 2:
            samples = add_noise(window.samples, surroundings.noise(random), random, snr_db=random.uniform(3, 15))
        else:
            samples = reverberate(window.samples, surroundings.room(random))
        if (degraded := extract_speech(samples)).seconds > MIN_SPEECH_SECONDS:
            triples.append([*map(classifiers[False].embed, (window, degraded)), classifiers[True].embed(window)])
    clean, moved, calls = np.array(triples, float).swapaxes(0, 1)
    voices = flattening(clean - clean.mean(axis=0), VOICE_DIRECTIONS)
    wide = [(clean + moved).mean(axis=0) / 2, voices, flattening(moved - clean, SURROUNDINGS_DIRECTIONS)]
    narrow = [calls.mean(axis=0), flattening(calls - calls.mean(axis=0), TELEPHONE_DIRECTIONS)]
    return {False: np.vstack(wide).round(DECIMALS), True: np.vstack(narrow).round(DECIMALS)}


def measure(classifiers, args):
    """All that needs the encoder, as named arrays."""
    background, random = classifiers[False].background, np.random.default_rng(0)
    others, held_out = split_speakers(read_corpus(args.corpus))
    surroundings = read_surroundings(args.noise, args.rooms, random)
    scenes = stage(read_held_out(held_out), background, surroundings, random)
    arrays = {"digest": classifiers[False].encoder.digest, "scenes": len(scenes)}
    for narrowband, rows in fit_spaces(classifiers, first_windows(others, background), surroundings, random).items():
        arrays[SPACE_KEYS[narrowband]], classifiers[narrowband].space = rows, Space(rows.astype(np.float32))
    for number, scene in enumerate(scenes):
        played = play(scene, classifiers)
        arrays[f"{number} names"] = scene.names
        arrays[f"{number} scores"] = [case.scores for case in played]
        arrays[f"{number} seconds"] = [case.speech_seconds for case in played]
        arrays[f"{number} truths"] = [case.truth for case in played]
    return arrays


def drawn_cases(arrays, scene, random):
    columns = (arrays[f"{scene} {column}"].tolist() for column in ("seconds", "truths"))
    played = [Case(*fields) for fields in zip(arrays[f"{scene} scores"], *columns, strict=True)]
    return list(stores(Scene(arrays[f"{scene} names"].tolist(), [], []), played, random))


def rates(cases, calibration):
    """The percent of the enrolled who get their name, and of strangers who get one, under the default policy."""
    named, strangers = [], []
    for case in cases:
        judge = Judge([str(number) for number in range(len(case.scores))], Policy(), top=1)
        speaker = judge.answer("", gather([(case.scores, case.speech_seconds)], calibration)).speaker
        if case.truth == STRANGER:
            strangers.append(speaker is not None)
        else:
            named.append(speaker == str(case.truth))
    return 100 * np.mean(named), 100 * np.mean(strangers)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("encoder", help="an ONNX file, or OWNER/REPO[:FILE]")
    parser.add_argument("corpus")
    parser.add_argument("--noise")
    parser.add_argument("--rooms")
    parser.add_argument("--cache", type=Path, required=True)
    args = parser.parse_args()
    classifiers = {band: Neural({"encoder": args.encoder}, load_background(), narrowband=band) for band in SPACE_KEYS}
    if not args.cache.exists():
        measured = measure(classifiers, args)
        with args.cache.open("wb") as file:
            np.savez(file, **measured)
    arrays, digest = np.load(args.cache), classifiers[False].encoder.digest
    if arrays["digest"] != digest:
        parser.error(f"{args.cache} holds another encoder's trials; name a new file")
    random = np.random.default_rng(0)
    cases = [drawn_cases(arrays, scene, random) for scene in range(arrays["scenes"])]
    calibration = fit_calibration([case for drawn in cases for case in drawn])
    entry = {"name": Path(args.encoder).name, "calibration": calibration.weights}
    entry |= {key: arrays[key].tolist() for key in SPACE_KEYS.values()}
    table = json.loads(MEASURED_FILE.read_bytes()) | {digest: entry}
    MEASURED_FILE.write_text(json.dumps(table, separators=(",", ":")) + "\n", encoding="utf-8")
    for scene, drawn in enumerate(cases):
        print("scene {}: {:.1f}% named, {:.1f}% of strangers named".format(scene, *rates(drawn[::5], calibration)))


if __name__ == "__main__":
    main()
