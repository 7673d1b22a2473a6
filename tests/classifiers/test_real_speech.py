"""The classic methods, with their default settings, on twelve real readers of whom eight are enrolled."""

import numpy as np
import pytest

from speakerid.decision.evidence import gather
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy

ENROLLED, EVERYONE = 8, 12
LEAST_NAMED = {"naive-bayes": 0.45, "mlp": 0.55, "adaboost": 0.3}
"""Calibration holds these back the most, to keep strangers out."""


@pytest.fixture(scope="module")
def readers(data, hear):
    folder = data / "speech/readers"
    names = sorted(path.name for path in (folder / "enroll").iterdir())[:EVERYONE]
    probes = [(number, window) for number, name in enumerate(names) for window in hear(folder / "same-chapter" / name)]
    return names[:ENROLLED], [hear(folder / "enroll" / name) for name in names[:ENROLLED]], probes


@pytest.mark.parametrize("name", ["gmm", "gaussian", "vq", "naive-bayes", "ridge", "logistic", "mlp", "adaboost"])
def test_names_readers_and_rejects_strangers(name, readers, train):
    names, enrolled, probes = readers
    classifier, model = train(name, enrolled)
    score, calibration, judge = classifier.scorer(model), classifier.calibration(name), Judge(names, Policy())
    answers = [(who, judge.answer("", gather([(score(each), each.seconds)], calibration))) for who, each in probes]
    known = [(names[who], answer) for who, answer in answers if who < ENROLLED]
    assert np.mean([answer.candidates[0].speaker == truth for truth, answer in known]) >= 0.9
    assert np.mean([answer.speaker == truth for truth, answer in known]) >= LEAST_NAMED.get(name, 0.6)
    assert np.mean([answer.status == "match" for who, answer in answers if who >= ENROLLED]) <= 0.25


@pytest.mark.parametrize("name", ["gmm", "gaussian", "vq", "naive-bayes"])
def test_more_speech_does_not_attract_strangers(name, readers, train):
    _, enrolled, probes = readers
    classifier, model = train(name, enrolled + [windows[:1] for windows in enrolled])
    score = classifier.scorer(model)
    scores = np.array([score(window) for who, window in probes if who >= ENROLLED])
    much, little = scores[:, :ENROLLED].max(axis=1), scores[:, ENROLLED:].max(axis=1)
    assert abs(np.mean(much - little)) < 0.6
