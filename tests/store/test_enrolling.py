"""Enrollments that must be refused, as they would leave a store that answers badly or not at all."""

import shutil

import pytest

from speakerid import Clip, Recognizer, evaluate
from speakerid.audio import decoding
from speakerid.classifiers import frames
from speakerid.enrollment import commit, reading
from speakerid.errors import CorpusError, EnrollmentError, SettingError, StoreError


def test_the_same_audio_under_a_second_name(store, samples, tmp_path):
    before, copy = store.read_bytes(), shutil.copy(samples / "enroll/john/1.flac", tmp_path / "copy.flac")
    with Recognizer(store) as recognizer, pytest.raises(EnrollmentError, match=r"copy\.flac.*'jack'.*'john'.*1\.flac"):
        recognizer.enroll("jack", copy)
    assert store.read_bytes() == before


def test_the_same_audio_under_two_names_of_a_corpus(samples, tmp_path):
    corpus = shutil.copytree(samples / "enroll", tmp_path / "corpus")
    shutil.copy(corpus / "cori/1.flac", corpus / "linda/stray.flac")
    with Recognizer(tmp_path / "new.db") as recognizer, pytest.raises(EnrollmentError, match=r"'linda'.*'cori'"):
        recognizer.enroll_corpus(corpus)
    assert not (tmp_path / "new.db").exists()
    with pytest.raises(CorpusError, match=r"'linda'.*'cori'"):
        evaluate(corpus, samples / "test")


def test_one_speaker_too_many(store, samples, monkeypatch):
    monkeypatch.setattr(frames, "MOST_SPEAKERS", 3)
    clip = samples / "test/cori/1.flac"
    with Recognizer(store) as recognizer:
        recognizer.use("ridge")
        for skip_bad in (False, True):
            with pytest.raises(SettingError, match="at most 3 speakers, not 4"):
                recognizer.enroll("fourth", clip, skip_bad=skip_bad)
        assert recognizer.enroll("cori", clip).added == 1
        recognizer.use("gaussian")
        recognizer.enroll("fourth", samples / "test/cori/2.flac")
        with pytest.raises(SettingError, match="at most 3 speakers"):
            recognizer.use(settings={"reduce": "forward"})
        assert recognizer.identify(samples / "test/john/1.flac").speaker == "john"


@pytest.mark.parametrize("other_does", ["switch", "enroll"])
def test_what_another_process_does_meanwhile_counts(store, samples, monkeypatch, other_does):
    monkeypatch.setattr(frames, "MOST_SPEAKERS", 3)
    clip, warnings = samples / "test/cori/1.flac", commit._warnings

    def meanwhile(*given):
        monkeypatch.setattr(commit, "_warnings", warnings)
        with Recognizer(store) as other:
            other.use("ridge") if other_does == "switch" else other.enroll("cori", clip)
        return warnings(*given)

    monkeypatch.setattr(commit, "_warnings", meanwhile)
    with Recognizer(store) as recognizer:
        with pytest.raises((SettingError, EnrollmentError), match=r"at most 3|same audio"):
            recognizer.enroll("fourth", clip)
        assert len(recognizer.speakers()) == 3


def test_a_switch_needs_everyones_audio(store, samples, sql):
    sql(store, "UPDATE audio SET flac = zeroblob(length(flac)) WHERE recording = 2")
    with Recognizer(store, classifier="vq") as recognizer, pytest.raises(StoreError, match="damaged"):
        recognizer.enroll("fourth", samples / "test/cori/1.flac")
    with Recognizer(store) as recognizer:
        assert recognizer.identify(samples / "test/john/1.flac").speaker == "john"


def test_too_long_a_file_is_refused_by_its_header(samples, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ENROLLED_FILE_HOURS", 10 / 3600)
    path = samples / "conversation.flac"
    with Recognizer() as recognizer:
        assert recognizer.enroll("a", [Clip(path, 4, 9.8), Clip(path, 22, 500)]).added == 2
        with path.open("rb") as stream, pytest.raises(EnrollmentError, match="enroll a part"):
            recognizer.enroll("a", stream)
        monkeypatch.setattr(decoding, "read_blocks", pytest.fail)
        for source in (path, Clip(path, 5)):
            with pytest.raises(EnrollmentError, match="enroll a part"):
                recognizer.enroll("a", source)
