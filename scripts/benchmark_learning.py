"""Time k-means, EM, the network and AdaBoost beside scikit-learn, on the same speech frames and one thread.

    python scripts/benchmark_learning.py CORPUS

CORPUS holds one subfolder a speaker. scikit-learn runs first; then ours gets the fewest iterations, from a ladder,
that match its quality on held-out frames. Exits with 1 unless every method matches and is at least twice as quick.
"""

import argparse
import time
import warnings
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from speakerid.audio.decode import read_blocks
from speakerid.audio.files import AudioFiles
from speakerid.background.model import load_background
from speakerid.classifiers.reduction import Reduction, reduction_options
from speakerid.features.windows import stream_windows
from speakerid.learning.boosting import fit_adaboost
from speakerid.learning.kmeans import fit_kmeans
from speakerid.learning.mixture import fit_mixture
from speakerid.learning.network import fit_network

MAX_SPEAKERS = 40
FRAMES_PER_SPEAKER = 1500
CLUSTERS = 64
STUMPS = 50
TARGET_RATIO = 2
SLACK = 0.002
"""A loss within this share of scikit-learn's counts as equal."""


def speaker_frames(folder, background):
    """The frames of a speaker's first recordings, as the classic methods get them."""
    band = background.band(narrowband=False)
    reduction = Reduction({key: setting.default for key, setting in reduction_options().items()}, band)
    windows = (window for path in AudioFiles(folder) for window in stream_windows(read_blocks(path)))
    frames = (frame for window in windows for frame in reduction.project(band.cepstra(window)))
    return np.array(list(islice(frames, FRAMES_PER_SPEAKER)))


def split_frames(speakers):
    """Rows and their labels: each speaker's first four fifths to train on, and the rest to test on."""
    rows = np.vstack(speakers)
    labels = np.repeat(np.arange(len(speakers)), [len(frames) for frames in speakers])
    held = np.concatenate([np.arange(len(frames)) >= 0.8 * len(frames) for frames in speakers])
    return rows[~held], labels[~held], rows[held], labels[held]


def contests(rows, labels, test, test_labels):
    """Each method's name, its loss's name, scikit-learn's fit and loss, our fit and loss, and our ladder."""

    def their_error(model):
        return 1 - model.score(test, test_labels)

    def our_error(model):
        return np.mean(model.scores(test).argmax(axis=1) != test_labels)

    yield (
        "k-means",
        "distortion",
        (lambda: KMeans(CLUSTERS, random_state=0).fit(rows), lambda model: -model.score(test) / len(test)),
        (lambda n: fit_kmeans(rows, CLUSTERS, max_iterations=n), lambda model: model.distortion(test).mean()),
        (10, 20, 30, 50, 100),
    )
    yield (
        "EM",
        "-log-likelihood",
        (lambda: GaussianMixture(CLUSTERS, covariance_type="diag", random_state=0).fit(rows), lambda m: -m.score(test)),
        (lambda n: fit_mixture(rows, CLUSTERS, max_iterations=n), lambda model: -model.log_likelihood(test).mean()),
        (100,),
    )
    yield (
        "MLP",
        "frame error",
        (lambda: MLPClassifier((100, 50), early_stopping=True, random_state=0).fit(rows, labels), their_error),
        (lambda n: fit_network(rows, labels, epochs=n), our_error),
        (30, 60),
    )
    yield (
        "AdaBoost",
        "frame error",
        (lambda: AdaBoostClassifier(n_estimators=STUMPS, random_state=0).fit(rows, labels), their_error),
        (lambda n: fit_adaboost(rows, labels, rounds=n), our_error),
        (STUMPS, 4 * STUMPS),
    )


def measure(fit, loss, *arguments):
    """CPU seconds and loss. A quick fit is repeated for a second, and its best time counts."""
    seconds = []
    while sum(seconds) < 1:
        start = time.process_time()
        model = fit(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds), float(loss(model))


def report(name, loss_name, theirs, ours, ladder):
    """Print one method's line; return whether it met the target."""
    their_seconds, their_loss = measure(*theirs)
    for iterations in ladder:
        seconds, loss = measure(*ours, iterations)
        if matched := loss <= their_loss + SLACK * abs(their_loss):
            break
    ratio = their_seconds / seconds
    verdict = "worse quality" if not matched else "too slow" if ratio < TARGET_RATIO else "ok"
    times = f"{seconds:8.2f}{their_seconds:11.2f}{ratio:7.1f}x"
    print(f"{name:9}{times}  {loss_name:16}{loss:8.3f}{their_loss:9.3f}  {verdict}", flush=True)
    return verdict == "ok"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    folders = sorted(path for path in corpus.glob("*") if path.is_dir())[:MAX_SPEAKERS]
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        tables = (speaker_frames(folder, load_background()) for folder in folders)
        speakers = [frames for frames in tables if len(frames) >= 2 * CLUSTERS]
        if len(speakers) < 2:
            parser.error(f"{corpus} holds fewer than two speakers; give a folder with a subfolder of audio for each")
        data = split_frames(speakers)
        print(f"{len(data[0])} frames of {data[0].shape[1]} features from {len(speakers)} speakers; CPU seconds")
        print(
            f"{'method':9}{'ours, s':>8}{'sklearn, s':>11}{'ratio':>8}  {'held-out loss':16}{'ours':>8}{'sklearn':>9}"
        )
        passed = [report(*contest) for contest in contests(*data)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
