import shutil

import pytest

from speakerid import Recognizer, train_background
from speakerid.background.model import BUNDLED_FILE, load_background
from speakerid.background.training.recipe import split_speakers
from speakerid.corpus import read_corpus
from speakerid.errors import CorpusError, ModelError, SettingError


@pytest.fixture(scope="module")
def corpus(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("background")
    for speaker in sorted((data / "speech/background").glob("commands-*"))[:24]:
        (folder / speaker.name).symlink_to(speaker)
    return folder


def test_a_trained_model_is_reproducible_and_recognises(corpus, data, tmp_path, invoke):
    first, second, db = tmp_path / "first.model", tmp_path / "second.model", tmp_path / "speakers.db"
    assert invoke("train-background", corpus, "--output", first, "--steps", 40).exit_code == 0
    train_background(corpus, second, steps=40)
    assert first.read_bytes() == second.read_bytes()

    readers = data / "speech/readers"
    assert invoke("enroll", "--corpus", readers / "enroll", "--db", db, "--background", first).exit_code == 0
    with Recognizer(db) as recognizer:
        assert recognizer.gallery().background.fingerprint == load_background(first).fingerprint
        answers = list(recognizer.identify_all(readers / "same-chapter"))
    right = [bool(each.candidates) and f"/{each.candidates[0].speaker}/" in each.file for each in answers]
    assert sum(right) > 0.85 * len(right)


def test_speakers_with_several_sittings_are_held_out_and_never_trained_on(data):
    training, held_out = split_speakers(read_corpus(data / "speech/background"))
    assert not training.keys() & held_out.keys()
    assert len(held_out) == 100
    assert all(len(recordings) == 1 for recordings in training.values())


def test_a_small_corpus_is_refused(samples, tmp_path):
    with pytest.raises(CorpusError, match="has 3 speakers"):
        train_background(samples / "enroll", tmp_path / "new.model")


def test_an_existing_file_is_not_overwritten(samples, tmp_path):
    (tmp_path / "old.model").write_text("mine")
    with pytest.raises(SettingError, match="already exists"):
        train_background(samples / "enroll", tmp_path / "old.model")
    assert (tmp_path / "old.model").read_text() == "mine"


def test_a_damaged_foreign_or_missing_model_is_refused(tmp_path):
    copy = tmp_path / "copy.model"
    with pytest.raises(ModelError, match="cannot read"):
        load_background(copy)
    shutil.copy(BUNDLED_FILE, copy)
    assert load_background(copy).fingerprint == load_background().fingerprint
    copy.write_bytes(copy.read_bytes()[:-1000])
    with pytest.raises(ModelError, match="damaged"):
        load_background(copy)
    copy.write_text("something else entirely")
    with pytest.raises(ModelError, match="not a background model"):
        load_background(copy)
