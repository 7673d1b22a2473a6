"""Fit the classic methods' calibrations, and the cautious one for methods and settings that have none.

    python scripts/fit_calibrations.py CORPUS --noise FOLDER --rooms FOLDER

CORPUS is the one the background model was trained on. Only the speakers that training held out are used.
Writes speakerid/decision/calibrations.json.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from speakerid._support.threads import single_threaded_blas
from speakerid.background.model import load_background
from speakerid.background.training.material import read_surroundings
from speakerid.background.training.recipe import read_held_out, split_speakers
from speakerid.background.training.trials import Scene, score_trials, simulate, stores
from speakerid.classifiers import BUILT_IN, find_classifier
from speakerid.classifiers.frames import FrameClassifier
from speakerid.corpus import read_corpus
from speakerid.decision.calibration import BUNDLED_FILE, UNMEASURED, Calibration
from speakerid.decision.configuration import Configuration
from speakerid.decision.fitting import STRANGER, fit_calibration

GROUP_SPEAKERS = 40
MOST_STRANGERS_NAMED, LEAST_ENROLLED_NAMED = 0.04, 0.85
MOST_SPARED_NATS = 1.0
GUARDED_SPEAKERS, GUARDED_SECONDS = 8, 1.8
"""Those shares are counted in stores of at least this size, on at least this much speech."""
CAUTION = 0.5
"""How many nats the unmeasured calibration's ratios lie under those that fit all the methods together."""


def halves(scene):
    """Stores of neighbours by name, and so mostly of one collection, each with as many left out as strangers."""
    for group in np.array_split(np.argsort(scene.names), -(-len(scene.names) // GROUP_SPEAKERS)):
        probes = [(truth, windows) for truth, windows in scene.probes if truth in group]
        for half in (0, 1):
            members = group[half::2].tolist()
            yield members, probes[half::2]


def cases_of(configuration, scene, random):
    """A stranger must be new to the model: one that trained on everybody has learned to reject each of them."""
    for members, probes in halves(scene):
        store = Scene([scene.names[each] for each in members], [scene.enrolled[each] for each in members], probes)
        for case in score_trials(store, configuration):
            if case.truth in members:
                drawn = stores(store, [replace(case, truth=members.index(case.truth))], random)
                yield from (each for each in drawn if each.truth != STRANGER)
            else:
                # The stranger gets a last place with no score, which tells `stores` their collection.
                visited = replace(store, names=[*store.names, scene.names[case.truth]])
                drawn = stores(
                    visited, [replace(case, scores=np.append(case.scores, np.nan), truth=len(members))], random
                )
                yield from (each for each in drawn if each.truth == STRANGER)


def guarded(cases_by_scene):
    """The likeliest calibration, lowered as far as strangers call for, or else as far as the enrolled can spare.

    These methods lose so much in noise that the likeliest one is too generous to a stranger in clean speech.
    The first scene has each recording in its own conditions; in the others, everyone shares a microphone.
    """
    calibration = fit_calibration([case for cases in cases_by_scene for case in cases])
    apart, *together = cases_by_scene
    strangers = [odds.max() for odds in log_odds(calibration, apart, truth=STRANGER)]
    enrolled = [odds[0] for cases in together for odds in log_odds(calibration, cases, truth=0)]
    needed = np.quantile(strangers or [0], 1 - MOST_STRANGERS_NAMED)
    spare = min(np.quantile(enrolled or [0], 1 - LEAST_ENROLLED_NAMED), MOST_SPARED_NATS)
    return lowered(calibration, max(needed, spare, 0))


def log_odds(calibration, cases, *, truth):
    """Each speaker's against a stranger, under the default priors, in the cases that the guard counts."""
    for case in cases:
        if case.truth == truth and len(case.scores) >= GUARDED_SPEAKERS and case.speech_seconds >= GUARDED_SECONDS:
            yield calibration.ratios(case.scores, case.speech_seconds) - np.log(len(case.scores))


def lowered(calibration, nats):
    """Ratios are linear in the weights, so the difference of two parallel lines is a constant."""
    lower, upper = (np.array(Calibration.linear(midpoint=midpoint, slope=1).weights) for midpoint in (nats, 0))
    return Calibration(tuple(float(f"{weight:.6g}") for weight in calibration.weights + (lower - upper)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--noise", help="default: synthetic noises")
    parser.add_argument("--rooms", help="default: synthetic rooms")
    parser.add_argument("--background", help="default: the bundled model")
    parser.add_argument("--output", type=Path, default=Path(BUNDLED_FILE))
    arguments = parser.parse_args()
    background, random = load_background(arguments.background), np.random.default_rng(0)
    kinds = {name: kind for name in BUILT_IN if issubclass(kind := find_classifier(name), FrameClassifier)}
    table = {}
    with single_threaded_blas():
        surroundings = read_surroundings(arguments.noise, arguments.rooms, random)
        held_out = read_held_out(split_speakers(read_corpus(arguments.corpus))[1])
        scenes = simulate(held_out, surroundings, random)
        pools = [[] for _ in scenes]
        for name, kind in kinds.items():
            configuration = Configuration.of(name, kind, {}, background)
            cases_by_scene = [list(cases_of(configuration, scene, random)) for scene in scenes]
            table[name] = guarded(cases_by_scene)
            for pool, cases in zip(pools, cases_by_scene, strict=True):
                pool.extend(cases[index] for index in random.permutation(len(cases))[: len(cases) // len(kinds)])
            print(f"{name}: {sum(map(len, cases_by_scene))} cases", flush=True)
        table[UNMEASURED] = lowered(guarded(pools), CAUTION)
    lines = (f"  {json.dumps(name)}: {json.dumps(each.weights)}" for name, each in table.items())
    arguments.output.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
