"""Measure how much more speech raises a classic method's scores for other people, and print its `head_starts`.

    python scripts/measure_head_starts.py CORPUS [CLASSIFIER...]

CORPUS is the one the background model was trained on. Its held-out speakers with a long sitting enroll with each
amount of speech in turn. The figure is the 85th percentile of the scores that the others get against them:
the level of the nearest rival among a handful.
"""

import argparse

import numpy as np

from speakerid._support.threads import single_threaded_blas
from speakerid.background.model import load_background
from speakerid.background.training.recipe import read_held_out, split_speakers
from speakerid.classifiers import BUILT_IN, find_classifier
from speakerid.classifiers.frames import HEAD_START_FRAMES, FrameClassifier
from speakerid.corpus import read_corpus
from speakerid.features.windows import stream_windows
from speakerid.settings import SAMPLE_RATE

LONG_SAMPLES = 40 * SAMPLE_RATE
MOST_SPEAKERS = 24
PROBES_A_SPEAKER, PROBE_FRAMES = 6, 130
REFERENCE = HEAD_START_FRAMES.index(500)


def first_frames(windows, count):
    kept = []
    for window in windows:
        if count > 0:
            kept.append(window[:count])
            count -= len(window.frames)
    return kept


def head_starts(classifier, speakers):
    amounts = len(HEAD_START_FRAMES)
    probes = [(who, window[:PROBE_FRAMES]) for who, each in enumerate(speakers) for window in each[:PROBES_A_SPEAKER]]
    others = np.array([who for who, _ in probes])[:, None] != np.arange(len(speakers))
    scores = np.empty((amounts, *others.shape))
    for turn in range(amounts):
        steps = (np.arange(len(speakers)) + turn) % amounts
        enrolled = (first_frames(each, HEAD_START_FRAMES[step]) for each, step in zip(speakers, steps, strict=True))
        score = classifier.scorer(classifier.combine([classifier.summarize(windows) for windows in enrolled]))
        scores[steps, :, np.arange(len(speakers))] = np.array([score(window) for _, window in probes]).T
    levels = np.maximum.accumulate(np.quantile(scores[:, others], 0.85, axis=1) + classifier.head_starts)
    return tuple(round(float(level - levels[REFERENCE]), 1) + 0.0 for level in levels)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("classifiers", nargs="*", help="default: all the classic methods")
    parser.add_argument("--background", help="default: the bundled model")
    arguments = parser.parse_args()
    background = load_background(arguments.background)
    held_out = read_held_out(split_speakers(read_corpus(arguments.corpus))[1])
    longest = (max(sittings, key=len) for sittings in held_out.values())
    speakers = [list(stream_windows([each])) for each in longest if len(each) >= LONG_SAMPLES][:MOST_SPEAKERS]
    if len(speakers) < len(HEAD_START_FRAMES):
        parser.error(f"only {len(speakers)} held-out speakers talk for 40 s at a sitting; give a larger corpus")
    with single_threaded_blas():
        for name in arguments.classifiers or BUILT_IN:
            if issubclass(kind := find_classifier(name), FrameClassifier):
                print(name, head_starts(kind({}, background, narrowband=False), speakers), flush=True)


if __name__ == "__main__":
    main()
