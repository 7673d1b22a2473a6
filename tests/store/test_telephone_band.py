"""The telephone band's models are built only when they are needed."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import soundfile

from speakerid import Recognizer
from speakerid.audio.decode import load
from speakerid.audio.degrade import telephone
from speakerid.classifiers.gmm_ubm import GmmUbm

NAMES = ["cori", "john", "linda"]


@pytest.fixture(scope="module")
def calls(samples):
    return [telephone(load(samples / f"test/{name}/1.flac")) for name in NAMES]


@pytest.fixture
def built(monkeypatch):
    """Grows by one for each summary in the telephone band."""
    made, summarize = [], GmmUbm.summarize

    def counting(self, speech):
        made.extend([self] * self.band.narrowband)
        return summarize(self, speech)

    monkeypatch.setattr(GmmUbm, "summarize", counting)
    return made


class OnePool:
    """An executor whose workers all calls share."""

    def __init__(self, pool):
        self.pool = pool

    def map(self, function, shared, items):
        return self.pool.map(partial(function, shared), items, timeout=60)


def test_full_band_speech_needs_none(tmp_path, samples, built):
    with Recognizer(tmp_path / "speakers.db") as recognizer:
        recognizer.enroll("john", samples / "enroll/john")
        recognizer.enroll("cori", samples / "enroll/cori")
        assert recognizer.identify(samples / "test/cori/1.flac").speaker == "cori"
    assert not built


@pytest.mark.parametrize("shared_pool", [False, True])
def test_a_batch_of_calls_builds_them_once(store, calls, built, shared_pool):
    reports = []
    with ThreadPoolExecutor(2) as pool:
        executor = OnePool(pool) if shared_pool else None
        with Recognizer(store, jobs=3, executor=executor, progress=lambda *told: reports.append(told)) as recognizer:
            answers = list(recognizer.identify_all(calls * 2, sample_rate=16_000))
    assert [answer.candidates[0].speaker for answer in answers] == NAMES * 2
    assert reports.count(("Building models", 3, 3)) == 1
    with Recognizer(store) as recognizer:
        assert recognizer.identify(calls[0], sample_rate=16_000) == answers[0]
    assert len(built) == 3


def test_a_caller_in_a_corpus_has_everyone_built_at_once(store, samples, calls, tmp_path, sql, built):
    ada, cori = (load(samples / f"test/{name}/1.flac") for name in ("linda", "cori"))
    for name, sound in {"ada": ada, "caller": calls[1], "cori": cori}.items():
        (tmp_path / "corpus" / name).mkdir(parents=True)
        soundfile.write(tmp_path / "corpus" / name / "1.wav", sound, 16_000)
    query = "SELECT speaker, arrays FROM summaries WHERE fingerprint = ? ORDER BY speaker"
    with Recognizer(store) as recognizer:
        recognizer.enroll_corpus(tmp_path / "corpus")
        fingerprint = recognizer.configuration().narrowband.fingerprint()
    summaries = sql(store, query, fingerprint)
    assert len(summaries) == len(built) == 5
    for table in ("models", "summaries"):
        sql(store, f"DELETE FROM {table}")
    with Recognizer(store) as recognizer:
        recognizer.use()
    assert sql(store, query, fingerprint) == summaries
