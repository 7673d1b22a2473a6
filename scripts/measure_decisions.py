"""Print how far probabilities can be trusted, and how strangers fare when few speakers are enrolled.

    python scripts/measure_decisions.py DATA

DATA is the folder of real speech that the tests use.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np

from speakerid import Recognizer, read_corpus
from speakerid.audio.decode import load
from speakerid.audio.degrade import add_noise, reverberate, telephone

EDGES = (0, 0.3, 0.5, 0.7, 0.85, 0.95, 1.01)
SMALL_STORES = {"one-microphone": ("studio", "one-microphone"), "calls": ("field/calls", "probes")}


def probes_of(folder):
    return [(each.speaker, load(each.source)) for each in read_corpus(folder).recordings]


def answers(folders, probes):
    """Each probe's speaker, if enrolled, and the answer to it."""
    recognizer = Recognizer()
    for folder in folders:
        recognizer.enroll(folder.name, folder)
    said = recognizer.identify_all([clip for _, clip in probes], sample_rate=16000)
    names = {folder.name for folder in folders}
    return [(name if name in names else None, each) for (name, _), each in zip(probes, said, strict=True)]


def halves(enroll, probes):
    folders = sorted(enroll.iterdir())
    return [pair for half in (0, 1) for pair in answers(folders[half::2], probes) if pair[1].candidates]


def audiobooks(data):
    random, readers = np.random.default_rng(0), data / "speech/readers"
    noises, rooms = ([load(path) for path in sorted((data / kind).glob("test/*.flac"))] for kind in ("noise", "rooms"))
    probes = []
    for turn, (name, clip) in enumerate(probes_of(readers / "other-chapter")):
        noisy = add_noise(clip, noises[turn % len(noises)], random, snr_db=10)
        versions = clip, noisy, reverberate(clip, rooms[turn % len(rooms)]), telephone(clip), clip[16000:32000]
        probes += [(name, version) for version in versions]
    return halves(readers / "enroll", probes)


def reliability(data):
    sets = (data / "speech/field" / name for name in ("calls", "home", "interviews"))
    groups = audiobooks(data), [pair for each in sets for pair in halves(each / "enroll", probes_of(each / "probes"))]
    print("| Probability | Audiobooks: answers | Mean given | Right | Field: answers | Mean given | Right |")
    print("|---|" + "--:|" * 6)
    for low, high in pairwise(EDGES):
        cells = [f"{low} to {min(high, 1)}"]
        for group in groups:
            chosen = [(truth, each) for truth, each in group if low <= each.probability < high]
            given = np.mean([each.probability for _, each in chosen])
            right = np.mean([each.candidates[0].speaker == truth for truth, each in chosen])
            cells += [str(len(chosen)), f"{given:.0%}", f"{right:.0%}"]
        print(f"| {' | '.join(cells)} |")


def few_speakers(data):
    print("\n| Enrolled | Named | Strangers named |\n|---|--:|--:|")
    for condition, (part, probed) in SMALL_STORES.items():
        folders = sorted((data / "speech" / part / "enroll").iterdir())
        probes = probes_of(data / "speech" / part / probed)
        for size in (1, 2, 4):
            groups = [folders[start : start + size] for start in range(0, len(folders) - size + 1, size)]
            said = [pair for group in groups for pair in answers(group, probes)]
            named = np.mean([each.speaker == truth for truth, each in said if truth])
            strangers = np.mean([each.speaker is not None for truth, each in said if not truth])
            print(f"| {condition}, {size} | {named:.1%} | {strangers:.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    reliability(folder)
    few_speakers(folder)
