import sqlite3

import numpy as np
import pytest

from speakerid import Recognizer
from speakerid.audio.decode import load
from speakerid.audio.degrade import telephone
from speakerid.classifiers import base
from speakerid.classifiers.gmm_ubm import GmmUbm
from speakerid.errors import StoreError
from speakerid.features import speech
from speakerid.store import cache

CACHED = "SELECT fingerprint, checksum, arrays FROM models"


@pytest.mark.parametrize(
    "damage", ["arrays = zeroblob(length(arrays))", "arrays = substr(arrays, 1, 99)", "arrays = 7", "checksum = 'x'"]
)
def test_a_damaged_cache_is_rebuilt(store, samples, sql, damage):
    clips = [clip := load(samples / "test/john/1.flac"), telephone(clip)]
    with Recognizer(store) as recognizer:
        expected = list(recognizer.identify_all(clips, sample_rate=16_000))
    sound = sorted(sql(store, CACHED))
    for table in ("models", "summaries"):
        sql(store, f"UPDATE {table} SET {damage}")
    with Recognizer(store) as recognizer:
        assert list(recognizer.identify_all(clips, sample_rate=16_000)) == expected
    assert sorted(sql(store, CACHED)) == sound != []


def test_identifying_from_a_sound_cache_writes_nothing(store, samples):
    before = store.read_bytes()
    with Recognizer(store) as recognizer:
        recognizer.identify(samples / "test/john/1.flac")
    assert store.read_bytes() == before


def test_damaged_audio_is_named_and_can_be_dropped(store, samples, sql, whole):
    sql(store, "UPDATE audio SET flac = zeroblob(length(flac)) WHERE recording = 2")
    sql(store, "DELETE FROM summaries")
    with Recognizer(store) as recognizer:
        assert recognizer.enroll("other", samples / "test/john/1.flac").added == 1
        with pytest.raises(StoreError, match=r"'cori'.*--recording 2"):
            recognizer.identify(samples / "test/cori/1.flac")
        recognizer.remove("cori", recording=2)
        assert recognizer.identify(samples / "test/cori/1.flac").speaker == "cori"
    assert whole(store)["cori"] == 2


def test_a_model_of_someone_removed_meanwhile_is_not_cached(store, sql, monkeypatch):
    sql(store, "DELETE FROM models")
    with Recognizer(store) as slow, Recognizer(store) as other:
        gallery = slow.gallery()
        kind = type(gallery.configuration.wideband)
        combine = kind.combine
        monkeypatch.setattr(kind, "combine", lambda *given: other.remove("john") or combine(*given))
        gallery.model()
        assert len(other.speakers()) == 2
    assert sql(store, CACHED) == []


def test_an_unwritable_store_builds_its_model_once(store, samples, sql, monkeypatch):
    def refuse(*_):
        raise sqlite3.OperationalError

    sql(store, "DELETE FROM models")
    built, combine = [], GmmUbm.combine
    monkeypatch.setattr(cache, "put_model", refuse)
    monkeypatch.setattr(GmmUbm, "combine", lambda *given: built.append(1) or combine(*given))
    with Recognizer(store) as recognizer:
        assert {recognizer.identify(samples / "test/john/1.flac").speaker for _ in range(3)} == {"john"}
    assert (len(built), sql(store, CACHED)) == (1, [])


@pytest.mark.parametrize("removed", [["john"], ["cori", "john", "linda"]])
@pytest.mark.parametrize("classifier", ["gmm-ubm", "vq"])
def test_a_batch_outlives_a_removal(store, samples, classifier, removed):
    names = ["cori", "john", "linda"]
    clips = [load(samples / f"test/{name}/1.flac") for name in names]
    with Recognizer(store, classifier=classifier, jobs=1) as recognizer, Recognizer(store) as other:
        answers = recognizer.identify_all(clips + [telephone(clip) for clip in clips], sample_rate=16_000)
        for name in removed:
            other.remove(name)
        for name, answer in zip(names * 2, answers, strict=True):
            assert answer.speaker is None if name in removed else answer.candidates[0].speaker == name


def test_a_new_front_end_rebuilds_the_models(store, samples, sql, monkeypatch):
    before = sql(store, CACHED)
    monkeypatch.setattr(base, "front_end_fingerprint", lambda: (0,))
    with Recognizer(store) as recognizer:
        assert recognizer.identify(samples / "test/john/1.flac").speaker == "john"
    assert set(sql(store, CACHED)) - set(before)


def test_a_stored_speaker_whom_the_detector_does_not_hear_stays_enrolled(store, samples, sql, monkeypatch):
    melody = np.concatenate([np.sin(np.arange(8000) * step) * (np.arange(8000) < 6000) for step in (0.2, 0.3, 0.4) * 4])
    melody += 1e-3 * np.random.default_rng(0).standard_normal(len(melody))
    assert not speech.extract_speech(melody.astype(np.float32)).seconds
    with monkeypatch.context() as patch, Recognizer(store) as recognizer:
        patch.setattr(speech, "find_voice", lambda power: np.ones(len(power), bool))
        recognizer.enroll("flute", melody / 2, sample_rate=16_000)
    for table in ("models", "summaries"):
        sql(store, f"DELETE FROM {table}")
    with Recognizer(store) as recognizer:
        answer = recognizer.identify(samples / "test/john/1.flac", top=4)
    assert answer.speaker == "john"
    assert "flute" in [each.speaker for each in answer.candidates]


def test_answers_taken_from_a_closed_store_in_memory_are_refused(samples):
    with Recognizer(jobs=1) as recognizer:
        recognizer.enroll("john", samples / "enroll/john")
        answers = recognizer.identify_all([telephone(load(samples / "test/john/1.flac"))], sample_rate=16_000)
    with pytest.raises(StoreError, match="is gone"):
        list(answers)


def test_a_scorer_is_given_only_what_its_classifier_combined(store, samples, monkeypatch):
    seen, scorer = [], GmmUbm.scorer
    monkeypatch.setattr(GmmUbm, "scorer", lambda self, model: seen.extend(model) or scorer(self, model))
    with Recognizer(store) as recognizer:
        recognizer.identify(samples / "test/john/1.flac")
    assert set(seen) == {"weights", "weights_step", "impostors", "similarities"}
