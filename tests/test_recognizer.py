import dataclasses
import io
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from speakerid import Recognizer
from speakerid.audio import lossless
from speakerid.errors import AudioError, CorpusError, EnrollmentError, SpeakerError


@pytest.fixture
def recognizer(store):
    with Recognizer(store) as opened:
        yield opened


def test_each_sample_gets_its_speaker(recognizer, samples):
    clips = sorted(samples.glob("test/*/*.flac"))
    answers = list(recognizer.identify_all(samples / "test"))
    assert [(each.file, each.speaker) for each in answers] == [(str(clip), clip.parent.name) for clip in clips]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(recognizer.identify, clips)) == answers
    with pytest.raises(dataclasses.FrozenInstanceError):
        answers[0].speaker = "john"


FORMS = {
    "float64": lambda pcm: pcm / 32768,
    "float32": lambda pcm: (pcm / 32768).astype(np.float32),
    "int16": lambda pcm: pcm,
    "int32": lambda pcm: pcm.astype(np.int32) << 16,
    "frames first": lambda pcm: np.stack([pcm, pcm], axis=1),
    "channels first": lambda pcm: np.stack([pcm, pcm]) / 32768,
}


@pytest.mark.parametrize("form", FORMS)
def test_an_array_is_the_same_as_its_file(recognizer, samples, form):
    path = samples / "enroll/john/1.flac"
    pcm, rate = soundfile.read(path, dtype="int16")
    answer = recognizer.identify(FORMS[form](pcm), sample_rate=rate)
    assert dataclasses.replace(answer, file=str(path)) == recognizer.identify(path)
    assert recognizer.enroll("john", FORMS[form](pcm), sample_rate=rate).repeated == 1


def test_a_file_object_is_the_same_as_its_file(recognizer, samples):
    path = samples / "test/john/1.flac"
    assert recognizer.identify(io.BytesIO(path.read_bytes())).candidates == recognizer.identify(path).candidates


def test_a_sample_rate_is_never_guessed(recognizer):
    with pytest.raises(AudioError, match="pass sample_rate"):
        recognizer.identify(np.ones(16_000))
    with pytest.raises(EnrollmentError, match="pass sample_rate"):
        recognizer.enroll("a", np.ones(16_000))


def test_a_bad_file_stops_all_of_an_enrollment_unless_skipped(recognizer, samples, store, tmp_path):
    corpus = shutil.copytree(samples / "test", tmp_path / "corpus")
    (corpus / "linda/bad.wav").write_bytes(b"")
    (corpus / "linda/notes.txt").write_text("hello")
    before = store.read_bytes()
    with pytest.raises(EnrollmentError, match=r"bad\.wav: it is empty.*--skip-bad"):
        recognizer.enroll_corpus(corpus)
    assert store.read_bytes() == before
    result = recognizer.enroll("linda", corpus / "linda", skip_bad=True)
    assert (result.added, len(result.bad_files), result.skipped) == (3, 1, 1)


def test_silence_enrolls_nobody(recognizer):
    with pytest.raises(EnrollmentError, match="no speech"):
        recognizer.enroll("a", np.zeros(32_000), sample_rate=16_000, skip_bad=True)
    assert len(recognizer.speakers()) == 3


def test_the_same_audio_counts_once(recognizer, samples):
    before, clip = recognizer.speakers(), samples / "test/cori/1.flac"
    assert {(each.added, each.repeated) for each in recognizer.enroll_corpus(samples / "enroll")} == {(0, 3)}
    assert recognizer.speakers() == before
    result = recognizer.enroll("cori", [clip, clip])
    assert (result.added, result.repeated) == (1, 1)


def test_a_clash_names_both(recognizer, samples):
    with pytest.raises(SpeakerError, match="'Cori' clashes with 'cori'"):
        recognizer.enroll("Cori", samples / "test/cori")
    with pytest.raises(SpeakerError, match="'JOHN' clashes with 'john'"):
        recognizer.rename("cori", "JOHN")
    recognizer.rename("cori", "Cori")
    assert recognizer.identify(samples / "test/cori/1.flac").speaker == "Cori"


def test_changes_by_others_are_seen(recognizer, store, sample_store, samples):
    clip = samples / "test/john/1.flac"
    assert recognizer.identify(clip).speaker == "john"
    with Recognizer(store) as other:
        other.rename("john", "jack")
    assert recognizer.identify(clip).speaker == "jack"
    shutil.move(shutil.copy(sample_store, f"{store}.new"), store)
    assert recognizer.identify(clip).speaker == "john"


def test_an_export_overwrites_nothing(recognizer, store):
    with pytest.raises(CorpusError, match="not empty"):
        recognizer.export(store.parent)
    with pytest.raises(CorpusError, match="cannot be written"):
        recognizer.export(store)


@pytest.mark.parametrize("call", [1, 6, 12])
def test_ctrl_c_is_not_lost_in_the_flac_encoder(recognizer, samples, monkeypatch, call):
    class Interrupted(io.BytesIO):
        calls = 0

        def write(self, data):
            self.calls += 1
            if self.calls == call:
                signal.raise_signal(signal.SIGINT)
            return super().write(data)

    monkeypatch.setattr(lossless.io, "BytesIO", Interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            recognizer.enroll("a", samples / "test/cori/1.flac")
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(recognizer.speakers()) == 3
