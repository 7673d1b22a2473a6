"""Print the table in docs/classifiers.md: each method's errors by condition, and its time.

    python scripts/compare_classifiers.py DATA [CLASSIFIER...]

DATA is the folder of real speech that the tests use; its bench/conditions.py lists the recordings.
Times are CPU seconds on one thread, from files to a store on disk and from files to answers, without start-up.
"""

import argparse
import runpy
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from speakerid import Policy, Recognizer
from speakerid._support.threads import single_threaded_blas
from speakerid.audio.decode import read_blocks
from speakerid.classifiers import BUILT_IN
from speakerid.decision.judge import Judge
from speakerid.features.windows import stream_windows

OPEN_SET_CONDITION = "same-chapter"


@cache
def windows(path):
    """Found once for all methods. Only the neural encoder reads the samples, and they would fill the memory."""
    return [replace(each, samples=np.empty(0)) for each in stream_windows(read_blocks(path))]


def answers(recognizer, truth):
    """Each probe's speaker, with the answer."""
    gallery = recognizer.gallery()
    judge = Judge(gallery.names, Policy())
    return [(speaker, judge.answer(path.name, gallery.weigh(windows(path)))) for path, speaker in truth.items()]


def error_rate(recognizer, truth):
    pairs = answers(recognizer, truth)
    return np.mean([not answer.candidates or answer.candidates[0].speaker != speaker for speaker, answer in pairs])


def open_set_rates(name, corpus, truth):
    """With half the speakers enrolled, each half in turn: their probes named rightly, and the others' named at all."""
    named, strangers = [], []
    for half in (0, 1):
        folders = sorted(corpus.iterdir())[half::2]
        with Recognizer(classifier=name, jobs=1) as recognizer:
            enrolled = {recognizer.enroll(folder.name, folder).speaker for folder in folders}
            pairs = answers(recognizer, truth)
        named += [answer.speaker == speaker for speaker, answer in pairs if speaker in enrolled]
        strangers += [answer.speaker is not None for speaker, answer in pairs if speaker not in enrolled]
    return np.mean(named), np.mean(strangers)


def timed(work, *arguments):
    start = time.process_time()
    list(work(*arguments))
    return time.process_time() - start


def row(name, conditions, recordings):
    errors, enroll_seconds, main = {}, {}, conditions[OPEN_SET_CONDITION]
    truth = recordings(main.probes)
    for corpus in dict.fromkeys(condition.enroll for condition in conditions.values()):
        with tempfile.TemporaryDirectory() as folder, Recognizer(Path(folder, "db"), classifier=name, jobs=1) as store:
            enroll_seconds[corpus] = timed(store.enroll_corpus, corpus)
            if corpus == main.enroll:
                identify_seconds = timed(store.identify_all, list(truth)) / len(truth)
            for title, condition in conditions.items():
                if condition.enroll == corpus:
                    errors[title] = error_rate(store, recordings(condition.probes))
    shares = [*map(errors.get, conditions), *open_set_rates(name, main.enroll, truth)]
    times = f"{enroll_seconds[main.enroll]:.1f}", f"{1000 * identify_seconds:.1f}"
    return [f"`{name}`", *(f"{100 * share:.1f}" for share in shares), *times]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("classifiers", nargs="*", help="default: all the built-in ones but neural")
    arguments = parser.parse_args()
    if "neural" in arguments.classifiers:
        parser.error("neural is not compared here; measure it with DATA/bench/accuracy.py")
    bench = runpy.run_path(str(arguments.data / "bench/conditions.py"))
    conditions = bench["conditions"](arguments.data.resolve())
    headings = ["Method", *conditions, "Named", "Strangers", "Enroll, s", "Identify, ms"]
    print(f"| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    with single_threaded_blas():
        for name in arguments.classifiers or [name for name in BUILT_IN if name != "neural"]:
            print(f"| {' | '.join(row(name, conditions, bench['recordings']))} |", flush=True)


if __name__ == "__main__":
    main()
