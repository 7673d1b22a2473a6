import json
from itertools import combinations

import numpy as np
import pytest
import soundfile

from speakerid import compare
from speakerid.audio.decode import load
from speakerid.audio.degrade import telephone
from speakerid.errors import AudioError


@pytest.fixture(autouse=True)
def no_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPEAKERID_DB", raising=False)


@pytest.mark.parametrize("classifier", [None, "gaussian"])
@pytest.mark.parametrize(("other", "same"), [("john", True), ("linda", False)])
def test_the_order_does_not_matter(samples, classifier, other, same):
    pair = samples / "enroll/john/1.flac", samples / f"test/{other}/1.flac"
    forward, backward = compare(*pair, classifier=classifier), compare(*pair[::-1], classifier=classifier)
    assert (forward.same, forward.probability, forward.score) == (same, backward.probability, backward.score)
    assert forward.probability == pytest.approx(1 / (1 + np.exp(-forward.score)), abs=1e-3)


def test_a_call_is_compared_with_the_full_band(samples):
    john = load(samples / "enroll/john/1.flac")
    calls = (telephone(load(samples / f"enroll/{name}/2.flac")) for name in ("john", "cori"))
    assert [compare(john, call, sample_rate=16000).same for call in calls] == [True, False]


def test_exit_codes_and_json_and_no_store_is_made(samples, invoke, tmp_path):
    john = samples / "enroll/john/1.flac"
    same, different = (invoke("compare", john, samples / f"test/{name}/1.flac") for name in ("john", "cori"))
    assert (same.exit_code, different.exit_code) == (0, 3)
    assert same.stdout.startswith("Same: ") and different.stdout.startswith("Different: ")
    strict = invoke("compare", john, samples / "test/cori/1.flac", "--threshold", 0, "--json")
    assert strict.exit_code == 0
    assert json.loads(strict.stdout)["files"] == [str(john), str(samples / "test/cori/1.flac")]
    assert not list(tmp_path.iterdir())


def test_silence_is_an_error_and_not_a_different_person(samples, invoke):
    soundfile.write("silent.wav", np.zeros(16000), 16000)
    with pytest.raises(AudioError, match=r"silent\.wav: no speech"):
        compare("silent.wav", samples / "test/john/1.flac")
    assert invoke("compare", samples / "test/john/1.flac", "silent.wav").exit_code == 1
    assert invoke("compare", "-", "-").exit_code == 2


def test_the_stores_classifier_is_used(samples, invoke):
    pair = samples / "enroll/john/1.flac", samples / "test/john/1.flac"
    invoke("use", "gaussian", "--set", "keep=30")
    expected = compare(*pair, classifier="gaussian", settings={"keep": 30}).score
    assert json.loads(invoke("compare", *pair, "--json").stdout)["score"] == expected != compare(*pair).score


@pytest.mark.parametrize(("sitting", "least_same"), [("same-chapter", 0.85), ("other-chapter", 0.5)])
def test_real_readers(data, sitting, least_same):
    readers = data / "speech/readers"
    names = sorted(path.name for path in (readers / "other-chapter").iterdir())[:16]
    first, later = (
        {name: min((readers / part / name).rglob("*.flac")) for name in names} for part in ("enroll", sitting)
    )
    assert np.mean([compare(first[name], later[name]).same for name in names]) >= least_same
    assert np.mean([compare(first[one], later[other]).same for one, other in combinations(names, 2)]) <= 0.03


@pytest.mark.parametrize("name", ["cori", "john", "linda"])
def test_a_conversation_is_the_same_as_none_of_its_speakers(samples, invoke, name):
    result = invoke("compare", samples / "conversation.flac", samples / f"enroll/{name}/1.flac")
    assert (result.exit_code, result.stdout.partition(":")[0]) == (3, "Not one voice")
