"""The classic methods, with their default settings, on twelve real readers of whom eight are enrolled."""

import numpy as np
import pytest

from speakerid import Recognizer
from speakerid.audio.decode import load

ENROLLED, EVERYONE = 8, 12


@pytest.fixture(scope="module")
def readers(data):
    folder = data / "speech/readers"
    names = sorted(path.name for path in (folder / "enroll").iterdir())[:EVERYONE]
    probes = [(name, path) for name in names for path in sorted((folder / "same-chapter" / name).rglob("*.flac"))]
    return {name: sorted((folder / "enroll" / name).rglob("*.flac")) for name in names[:ENROLLED]}, probes


@pytest.mark.parametrize("name", ["gmm", "gaussian", "vq", "naive-bayes", "ridge", "logistic", "mlp", "adaboost"])
def test_names_readers_and_rejects_strangers(name, readers):
    (enrolled, probes), recognizer = readers, Recognizer(classifier=name, jobs=1)
    for speaker, paths in enrolled.items():
        recognizer.enroll(speaker, paths)
    answers = [(who, recognizer.identify(path)) for who, path in probes]
    known = [(who, answer) for who, answer in answers if who in enrolled]
    assert np.mean([answer.candidates[0].speaker == who for who, answer in known]) >= 0.9
    assert np.mean([answer.speaker == who for who, answer in known]) >= 0.6
    assert np.mean([answer.status == "match" for who, answer in answers if who not in enrolled]) <= 0.25


@pytest.mark.parametrize("name", ["gmm", "gaussian", "vq", "naive-bayes"])
def test_more_speech_does_not_attract_strangers(name, readers):
    (enrolled, probes), recognizer = readers, Recognizer(classifier=name, jobs=1)
    for speaker, paths in enrolled.items():
        recognizer.enroll(f"much {speaker}", paths)
        recognizer.enroll(f"little {speaker}", load(paths[0])[1:88_000], sample_rate=16000)
    gaps = []
    for answer in recognizer.identify_all([path for who, path in probes if who not in enrolled], top=2 * ENROLLED):
        best = {each.speaker.split()[0]: each.score for each in reversed(answer.candidates)}
        gaps.append(best["much"] - best["little"])
    assert abs(np.mean(gaps)) < 0.6
