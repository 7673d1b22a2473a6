"""What every registered classifier promises."""

import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

from speakerid import Recognizer
from speakerid.classifiers import classifier_names, find_classifier
from speakerid.errors import SettingError

NAMES = ("cori", "john", "linda")
QUICK = {"ridge": {"keep": 24}, "logistic": {"keep": 24}, "mlp": {"epochs": 8}, "adaboost": {"rounds": 60}}
"""Smaller than the defaults, which test_real_speech.py runs."""


@pytest.fixture(scope="module", params=classifier_names())
def method(request):
    """A name and its settings."""
    if request.param != "neural":
        return request.param, QUICK.get(request.param, {})
    pytest.importorskip("onnxruntime")
    return request.param, {"encoder": str(request.getfixturevalue("data") / "models/campplus.onnx")}


@pytest.fixture(scope="module")
def probes(samples):
    return [samples / "test" / name / "1.flac" for name in NAMES]


@pytest.fixture(scope="module")
def enrolled(method, samples, probes, tmp_path_factory):
    """A store with one recording each of the three, and its answers before it was closed."""
    path = tmp_path_factory.mktemp("contract") / "speakers.db"
    with Recognizer(path) as recognizer:
        for name in NAMES[:-1]:
            recognizer.enroll(name, samples / "enroll" / name / "1.flac")
    with Recognizer(path, classifier=method[0], settings=method[1]) as recognizer:
        recognizer.enroll(NAMES[-1], samples / "enroll" / NAMES[-1] / "1.flac")
        return path, list(recognizer.identify_all(probes))


def test_recognises_separable_voices(enrolled):
    assert tuple(answer.speaker for answer in enrolled[1]) == NAMES


def test_a_reopened_store_remembers_the_method_and_gives_the_same_scores(method, enrolled, probes):
    with Recognizer(enrolled[0]) as recognizer:
        assert recognizer.configuration().name == method[0]
        assert list(recognizer.identify_all(probes)) == enrolled[1]
        assert [recognizer.verify("john", probe).status for probe in probes] == ["unknown", "match", "unknown"]


def test_is_repeatable_in_any_order_of_enrollment(method, enrolled, samples, probes):
    with Recognizer(classifier=method[0], settings=method[1]) as recognizer:
        for name in reversed(NAMES):
            recognizer.enroll(name, samples / "enroll" / name / "1.flac")
        assert list(recognizer.identify_all(probes)) == enrolled[1]


def test_forgets_removed_speakers_and_works_with_one(method, enrolled, samples, probes, tmp_path):
    with Recognizer(shutil.copy(enrolled[0], tmp_path)) as recognizer:
        recognizer.remove("cori")
        recognizer.remove("linda")
        answers = list(recognizer.identify_all(probes))
    assert [answer.speaker for answer in answers] == [None, "john", None]
    with Recognizer(classifier=method[0], settings=method[1]) as fresh:
        fresh.enroll("john", samples / "enroll/john/1.flac")
        assert list(fresh.identify_all(probes)) == answers


@pytest.mark.filterwarnings("error")
def test_survives_constant_and_tiny_input_and_pickling(method, sample_speech, train):
    cori, john, _ = sample_speech["enroll"]
    constant = replace(john[0], samples=np.ones_like(john[0].samples), power=np.ones_like(john[0].power), memo={})
    tiny = john[0][:15]
    classifier, model = train(method[0], [cori[:2], [constant], [tiny]], narrowband=True, **method[1])
    score = pickle.loads(pickle.dumps(classifier)).scorer(model)
    scores = np.array([score(window) for window in (sample_speech["test"][0][0], constant, tiny)])
    assert scores.shape == (3, 3)
    assert np.isfinite(scores).all()
    assert scores[0].argmax() == 0


def test_has_a_description_and_a_curve_if_it_names_one(method, enrolled):
    kind = find_classifier(method[0])
    with Recognizer(enrolled[0]) as recognizer:
        curve = recognizer.gallery().model().get("curve")
    assert kind.description
    assert (curve is not None) == bool(getattr(kind, "curve_label", ""))
    assert curve is None or (curve.ndim == 1 and len(curve) and np.isfinite(curve).all())


def test_refuses_an_unknown_setting(method):
    with pytest.raises(SettingError, match="no setting 'colour'") as caught:
        Recognizer(classifier=method[0], settings={"colour": 1}).configuration()
    assert all(key in str(caught.value) for key in find_classifier(method[0]).options)
