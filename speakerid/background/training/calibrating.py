"""Fitting every classifier's calibration, and the bounds of the label check, to simulated stores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial, reduce

import numpy as np

from speakerid._support.arrays import Arrays, Floats, Ints
from speakerid.background.model import CALIBRATION_PREFIX, Background, load_background
from speakerid.background.training.simulation import SCENES, Scene
from speakerid.classifiers import BUILT_IN, find_classifier
from speakerid.decision.calibration import LARGEST_SIMULATED_STORE, Calibration
from speakerid.decision.configuration import GENERAL, Configuration
from speakerid.decision.fitting import STRANGER, Case, fit_calibration
from speakerid.decision.gallery import Gallery
from speakerid.decision.scores import Scores, crowding
from speakerid.enrollment.label_check import BOUNDS, JUDGED_SECONDS, LabelCheck
from speakerid.enrollment.reading import Enrollee, summaries_of
from speakerid.enrollment.reservoir import seconds_of
from speakerid.errors import CorpusError
from speakerid.settings import DEFAULT_CLASSIFIER

STORE_SIZES = (1, 2, 3, 5, 8, 12, 17, LARGEST_SIMULATED_STORE)
ROUNDS = 3
"""Of `SCENES`. One has too few lines and microphones for a steady fit, but is all that the slower methods get."""


def fit_calibrations(background: Background, scenes: Iterable[Scene], random: np.random.Generator) -> Arrays:
    """The arrays that complete a background model."""
    kinds = {name: kind for name in BUILT_IN if not (kind := find_classifier(name)).calibration_terms}
    configurations = [Configuration.of(name, kind, {}, background, Calibration.of()) for name, kind in kinds.items()]
    cases: dict[str, list[Case]] = defaultdict(list)
    arrays: Arrays = {}
    for number, scene in enumerate(scenes):
        if len({truth for truth, _ in scene.probes}) < 4:
            raise CorpusError("the speakers held out for calibration say too little; give each 10 s of speech or more")
        arrays = arrays or {BOUNDS: _label_check_bounds(scene, LabelCheck(background))}
        for configuration in configurations:
            if number < SCENES or configuration.name == DEFAULT_CLASSIFIER:
                cases[configuration.name] += draw_cases(scene, configuration, random)
    classic = [own for name, own in cases.items() if name != DEFAULT_CLASSIFIER]
    cases[GENERAL] = [case for number, own in enumerate(classic) for case in own[number :: len(classic) + 1]]
    too_few = max(len(case.scores.raw) for case in cases[GENERAL]) < LARGEST_SIMULATED_STORE
    for name, own in cases.items():
        like = Calibration(tuple(load_background().calibrations[name].tolist())) if too_few else None
        arrays[CALIBRATION_PREFIX + name] = np.array(fit_calibration(own, like=like).weights)
    return arrays


def draw_cases(scene: Scene, configuration: Configuration, random: np.random.Generator) -> Iterator[Case]:
    """For each probe, stores of many sizes with its speaker and without, mostly of speakers from its own collection.

    Half of the speakers are enrolled at a time, since a model that had trained on a stranger would reject them too
    easily. A speaker's collection is the part of their name before the last hyphen.
    """
    collections = np.array([name.rpartition("-")[0] for name in scene.names])
    order = np.lexsort((random.random(len(collections)), collections))
    for members in order[::2], order[1::2]:
        gallery = _gallery(scene, members, configuration)
        similarities = gallery.model(narrowband=gallery.narrowband).get("similarities")
        columns = np.arange(len(members if similarities is None else similarities))
        places = {member: place for place, member in enumerate(members.tolist())}
        for speaker, windows in scene.probes:
            truth = places.get(speaker, STRANGER)
            if truth >= len(columns):
                continue
            whole = Case(reduce(Scores.joined, map(gallery.scores, windows)), truth)
            own = columns[collections[members[columns]] == collections[speaker]]
            stores = [(size, own) for size in STORE_SIZES if size <= len(own) + 1 and len(own)]
            for size, among in [*stores, (random.choice(STORE_SIZES), columns)]:
                drawn = whole.drawn(size, random, among=among)
                crowded = crowding(None if similarities is None else similarities[drawn][:, drawn])
                yield Case(whole.scores.among(drawn)._replace(crowding=crowded), min(truth, 0))


def _gallery(scene: Scene, members: Ints, configuration: Configuration) -> Gallery:
    enrollees = [Enrollee(scene.names[member]) for member in members]
    for enrollee, member in zip(enrollees, members, strict=True):
        enrollee.summarize(scene.enrolled[member], [configuration.wideband, configuration.narrowband])
    return Gallery(configuration, enrollees, partial(summaries_of, enrollees))


def _label_check_bounds(scene: Scene, check: LabelCheck) -> Floats:
    """Cosines that only a speaker's most degraded recordings fall under, and next to none of other people's pass."""
    probes = [each for each in scene.probes if seconds_of(each[1]) >= JUDGED_SECONDS] or scene.probes
    speakers = np.array([check.embedder.embed_speaker(reservoir.windows()) for reservoir in scene.enrolled])
    cosines = np.array([check.embedder.embed_speaker(windows) for _, windows in probes]) @ speakers.T
    is_own = np.array([truth for truth, _ in probes])[:, None] == np.arange(len(speakers))
    own, others = cosines[is_own], cosines[~is_own]
    return np.array([np.quantile(own, 0.15), max(np.quantile(others, 0.9999), np.median(own))])
