"""Measure `timeline` and `listen` on conversations built from real speech.

    python scripts/measure_timeline.py DATA [--classifier neural --encoder MODEL.onnx] [--three-hours]

DATA holds speech/readers/{enroll,other-chapter}/<reader>/. A conversation has four enrolled readers and a stranger,
in turns of one to three 3 s clips from chapters that they did not enroll with.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
import soxr
from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm
from pyannote.metrics.identification import IdentificationErrorRate
from threadpoolctl import threadpool_limits

from speakerid import Recognizer
from speakerid.audio.decode import load
from speakerid.audio.microphone import CHUNK_SECONDS
from speakerid.settings import SAMPLE_RATE, UNKNOWN
from speakerid.timeline import Turn, TurnStream, find_turns
from speakerid.timeline.formats import rttm

CLIPS_A_READER = 20
ENROLLED = 4
LONGEST_GAP_SECONDS = 0.6
NAMED_WITHIN_SECONDS = 2.0


@dataclass(frozen=True)
class Conversation:
    enrolled: list[str]
    samples: np.ndarray
    turns: list[Turn]


def converse(clips: dict[str, list[np.ndarray]], enrolled: list[str], random: np.random.Generator) -> Conversation:
    """Each speaker's clips in turns of one to three. A third of the turns follow the last with no gap at all."""
    left = {name: list(each) for name, each in clips.items()}
    parts, turns, position, last = [], [], 0, None
    while names := [name for name in left if left[name] and name != last]:
        weights = np.array([len(left[name]) for name in names], float)
        last = names[random.choice(len(names), p=weights / weights.sum())]
        count = random.integers(1, 4)
        said, left[last] = np.concatenate(left[last][:count]), left[last][count:]
        gap = int(max(0, random.uniform(-0.5, 1)) * LONGEST_GAP_SECONDS * SAMPLE_RATE)
        start, position = position + gap, position + gap + len(said)
        parts += [np.zeros(gap, np.float32), said]
        turns.append(Turn(start / SAMPLE_RATE, position / SAMPLE_RATE, last if last in enrolled else None, 1.0))
    samples = np.concatenate(parts)
    samples += random.standard_normal(len(samples), np.float32) * 1e-4
    return Conversation(enrolled, samples, turns)


def conversations(readers: Path, count: int, seed: int):
    """Casts are dealt from a shuffled pack, so that every reader is heard about equally often."""
    random = np.random.default_rng(seed)
    files = {folder.name: sorted(folder.rglob("*.flac")) for folder in sorted((readers / "other-chapter").iterdir())}
    names, pack = [name for name in files if len(files[name]) >= CLIPS_A_READER], []
    for _ in range(count):
        if len(pack) <= ENROLLED:
            pack = random.permutation(names).tolist()
        cast, pack = pack[: ENROLLED + 1], pack[ENROLLED + 1 :]
        yield converse({name: [load(file) for file in files[name]] for name in cast}, cast[:ENROLLED], random)


def errors(conversation: Conversation, turns: list[Turn], folder: Path) -> Counter:
    """pyannote.metrics' seconds of each kind of error, from our RTTM. There is no collar; "unknown" is a label."""
    (folder / "turns.rttm").write_text("".join(rttm(turns, "talk")), encoding="utf-8")
    reference = Annotation()
    for turn in conversation.turns:
        reference[Segment(turn.start_seconds, turn.end_seconds)] = turn.label
    found = load_rttm(folder / "turns.rttm")["talk"]
    found = found.rename_labels({label: str(label) for label in found.labels()})
    whole = Timeline([Segment(0, len(conversation.samples) / SAMPLE_RATE)])
    return Counter(IdentificationErrorRate().compute_components(reference, found, uem=whole))


def live_delays(recognizer: Recognizer, conversation: Conversation) -> tuple[list[float], Counter]:
    """Seconds from the start of each enrolled speaker's turn until `listen` shows their name; infinite if never."""
    stream, step = TurnStream(recognizer, sample_rate=SAMPLE_RATE), int(CHUNK_SECONDS * SAMPLE_RATE)
    shown, label, started = [], None, time.process_time()
    for start in range(0, len(conversation.samples), step):
        stream.push(conversation.samples[start : start + step])
        label = guess.label if (guess := stream.guess()) else label
        shown.append((stream.seconds, label))
    costs = Counter(cpu=time.process_time() - started, heard=stream.seconds, turns=len(conversation.turns))
    costs["lines"] = sum(one[1] != other[1] for one, other in pairwise(shown))
    delays = []
    for turn in conversation.turns:
        if turn.label != UNKNOWN:
            times = (at for at, label in shown if label == turn.label and turn.start_seconds < at <= turn.end_seconds)
            delays.append(next(times, np.inf) - turn.start_seconds)
    return delays, costs


def three_hours(conversation: Conversation, store: Path) -> None:
    """Whole-process time and memory on the conversation, repeated as a 44.1 kHz stereo WAV of 1.9 GB."""
    path, once = store.with_name("long.wav"), soxr.resample(conversation.samples, SAMPLE_RATE, 44_100)
    with soundfile.SoundFile(path, "w", 44_100, 2, "PCM_16") as file:
        while left := 3 * 3600 * 44_100 - file.frames:
            file.write(np.stack([once[:left]] * 2, axis=1).clip(-1, 1))
    # A child's peak memory starts from its parent's, so a small process in between does the measuring.
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL,"
        "stderr=subprocess.DEVNULL); used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    for command in ("timeline", "identify"):
        line = [sys.executable, "-c", meter, sys.executable, "-m", "speakerid", command, path, "--db", store]
        seconds, peak = map(float, subprocess.check_output(line).split())
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        print(
            f"three hours, {command}: {seconds:.1f} s of CPU, {3 * 3600 / seconds:.0f}x real time, {megabytes:.0f} MB"
        )


def report(total: Counter, shares: list[float], delays: list[float], costs: Counter) -> None:
    share = {kind: seconds / total["total"] for kind, seconds in total.items()}
    print(f"speech with the right label: {share['correct']:.1%} (casts from {min(shares):.1%} to {max(shares):.1%})")
    kinds = {kind: share.get(kind, 0) for kind in ("confusion", "missed detection", "false alarm")}
    parts = ", ".join(f"{kind} {value:.1%}" for kind, value in kinds.items())
    print(f"identification error rate: {sum(kinds.values()):.1%} ({parts})")
    print(f"turns found: {total['found']} for {total['true']} true ones")
    if delays:
        in_time, never = np.mean(np.array(delays) <= NAMED_WITHIN_SECONDS), np.mean(np.isinf(delays))
        print(f"live: named after a median of {np.median(delays):.2f} s; {in_time:.0%} within 2 s, {never:.0%} never")
        print(f"live: {costs['lines']} changes of name in {costs['turns']} turns")
        print(f"live: {costs['cpu'] / costs['heard']:.1%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--classifier")
    parser.add_argument("--encoder")
    parser.add_argument("--casts", type=int, default=15)
    parser.add_argument("--live-casts", type=int, default=5, help="how many of them are also heard as `listen` would")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--three-hours", action="store_true", help="needs 1.9 GB in the temporary folder")
    options = parser.parse_args()
    readers = options.data / "speech" / "readers"
    settings = {"encoder": os.fspath(Path(options.encoder).resolve())} if options.encoder else {}
    total, costs, shares, delays = Counter(), Counter(), [], []
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for number, conversation in enumerate(conversations(readers, options.casts, options.seed)):
            store = Path(folder, f"{number}.db")
            with Recognizer(store, classifier=options.classifier, settings=settings, jobs=1) as recognizer:
                for name in conversation.enrolled:
                    recognizer.enroll(name, readers / "enroll" / name)
                turns = find_turns(recognizer, conversation.samples, sample_rate=SAMPLE_RATE)
                seconds = errors(conversation, turns, Path(folder))
                total += seconds + Counter(found=len(turns), true=len(conversation.turns))
                shares.append(seconds["correct"] / seconds["total"])
                if number < options.live_casts:
                    more_delays, more_costs = live_delays(recognizer, conversation)
                    delays, costs = delays + more_delays, costs + more_costs
        print(f"{options.casts} conversations, {total['total'] / 60:.0f} minutes of speech")
        report(total, shares, delays, costs)
        if options.three_hours:
            three_hours(conversation, store)


if __name__ == "__main__":
    main()
