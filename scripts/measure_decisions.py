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

EDGES = (0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 1.01)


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


def reliability(data):
    random, readers = np.random.default_rng(0), data / "speech/readers"
    noises, rooms = ([load(path) for path in sorted((data / kind).glob("test/*.flac"))] for kind in ("noise", "rooms"))
    probes = []
    for turn, (name, clip) in enumerate(probes_of(readers / "other-chapter")):
        noisy = add_noise(clip, noises[turn % len(noises)], random, snr_db=10)
        versions = clip, noisy, reverberate(clip, rooms[turn % len(rooms)]), telephone(clip), clip[16000:32000]
        probes += [(name, version) for version in versions]
    folders = sorted((readers / "enroll").iterdir())
    heard = [pair for half in (0, 1) for pair in answers(folders[half::2], probes) if pair[1].candidates]
    stated = np.array([each.probability for _, each in heard])
    right = np.array([each.candidates[0].speaker == truth for truth, each in heard])
    print("| Probability given | Answers | Mean given | Right |\n|---|--:|--:|--:|")
    for low, high in pairwise(EDGES):
        chosen = (stated >= low) & (stated < high)
        print(
            f"| {low} to {min(high, 1)} | {chosen.sum()} | {stated[chosen].mean():.0%} | {right[chosen].mean():.0%} |"
        )


def few_speakers(data):
    print("| Enrolled | Named | Strangers named |\n|---|--:|--:|")
    for part, condition in (("readers", "other-chapter"), ("studio", "one-microphone")):
        folders = sorted((data / "speech" / part / "enroll").iterdir())
        probes = probes_of(data / "speech" / part / condition)
        for size in (1, 2, 4):
            groups = [folders[start : start + size] for start in range(0, len(folders) - size + 1, size)]
            heard = [pair for group in groups for pair in answers(group, probes)]
            named = np.mean([each.speaker == truth for truth, each in heard if truth])
            strangers = np.mean([each.speaker is not None for truth, each in heard if not truth])
            print(f"| {condition}, {size} | {named:.1%} | {strangers:.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    reliability(folder)
    few_speakers(folder)
