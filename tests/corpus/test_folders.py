import subprocess
import sys

import pytest

from speakerid.corpus import read_corpus
from speakerid.errors import CorpusError, SettingError


def labels(path, **options):
    """Each recording as speaker/group/split, without the parts it lacks."""
    recordings = read_corpus(path, **options).recordings
    return " ".join("/".join(filter(None, [each.speaker, each.group, each.split])) for each in recordings)


@pytest.mark.parametrize(
    "files, wanted",
    [
        ("ada/1.wav bob/x/y/1.wav", "ada bob/x"),
        ("ada/monday/1.wav ada/tuesday/1.wav", "ada/monday ada/tuesday"),
        ("ada/one/1.wav ada/two/1.wav bob/one/1.wav bob/two/1.wav", "ada/one ada/two bob/one bob/two"),
        ("Dev/one/1.wav Val/one/1.wav", "Dev/one Val/one"),
        ("Data/one/1.wav Data/two/1.wav", "Data/one Data/two"),
        ("audio/1.wav", "audio"),
        ("Zoe\u0308/1.wav", "Zo\xeb"),
        ("19/198/19-198-0001.flac", "19/198"),
        ("ada/19/198/19-198-0001.flac bob/26/495/26-495-0000.flac", "ada/19 bob/26"),
        ("LibriSpeech/dev-clean/19/198/19-198-0001.flac", "19/198"),
        ("dev-clean/19/198/19-198-0001.flac test-other/26/495/26-495-0000.flac", "19/198 26/495"),
        ("mine/19/198/19-198-0001.flac mine/26/495/26-495-0000.flac", "19/198 26/495"),
        ("dev/aac/id00012/abc/1.m4a dev/aac/id00015/def/1.m4a", "id00012/abc id00015/def"),
        ("TEST/DR1/FAKS0/SA1.WAV TRAIN/DR1/FCJF0/SA1.WAV TRAIN/DR2/MARC0/SX18.WAV", "FAKS0 FCJF0 MARC0"),
        ("wav48/p225/1.wav wav48/p226/1.wav", "p225 p226"),
        ("data/test/ada/1.wav data/train/ada/x/1.wav", "ada/test ada/x/train"),
        ("test/bob/1.wav train/ada/1.wav", "bob ada"),
        ("enroll/ada/1.wav phone/ada/1.wav", "ada ada"),
    ],
)
def test_the_speaker_level_is_found(make, files, wanted):
    make(*(f"corpus/{name}" for name in files.split()))
    assert labels("corpus") == labels("corpus/") == wanted


def test_what_is_left_out_is_counted(make):
    make("c/ada/1.wav", "c/ada/1.txt", "c/loose.wav")
    make("c/speakers.csv", text="speaker,age\nada,36\n")
    corpus = read_corpus("c")
    assert (corpus.layout, corpus.speakers, corpus.skipped) == ("folders", ("ada",), 3)
    assert corpus.unlabelled == ("c/loose.wav",)


@pytest.mark.parametrize("above", ["c/wav", "c/train"])
def test_a_loose_file_does_not_merge_the_speakers_beside_it(make, above):
    make(*(f"{above}/{name}" for name in ("ada/1.wav", "bob/1.wav", "cy.wav", "dee/1.txt", ".git/config")))
    corpus = read_corpus("c")
    assert (corpus.speakers, corpus.unlabelled, corpus.without_audio) == (
        ("ada", "bob"),
        (f"{above}/cy.wav",),
        ("dee",),
    )


def test_splits_are_not_taken_for_speakers(make):
    make("c/train/ada/1.wav", "c/test/ada/1.wav", "c/bob/1.wav")
    with pytest.raises(CorpusError, match="'bob' stands beside the splits"):
        read_corpus("c")


@pytest.mark.parametrize(
    "file, path, cause",
    [
        ("c/1.wav", "c", "give a pattern"),
        ("c/1.wav", "c/1.wav", "one recording"),
        ("c/ada/1.txt", "c", "no audio"),
        ("c/1.wav", "d", "no such file"),
        ("c/1.wav", "", "no such file"),
        ("c/1.wav", "d" * 999, "check the path"),
    ],
)
def test_what_is_no_corpus(make, file, path, cause):
    make(file)
    with pytest.raises(CorpusError, match=cause):
        read_corpus(path)


@pytest.mark.parametrize(
    "pattern, name, wanted",
    [
        ("{digit}_{speaker}_{take}", "7_jackson_32.wav", "jackson"),
        ("{digit}_{speaker}_{take}.wav", "deep/7_007_32.WAV", "007"),
        ("{digit}_{speaker*}_{take}", "7_mary_ann_32.wav", "mary_ann"),
        ("{speaker}_*", "p225_001_mic1.flac", "p225"),
        ("{speaker} ({take})", "Dr. Ada Byron (2).m4a", "Dr. Ada Byron"),
        ("{split}/{speaker}-{group}", "Training/ada-monday.wav", "ada/monday/train"),
        ("{speaker}/*", "download/ada/1.wav", "ada"),
    ],
)
def test_patterns(make, pattern, name, wanted):
    make(f"c/{name}")
    assert labels("c", pattern=pattern) == wanted


def test_a_name_that_does_not_fit_is_not_guessed_at(make):
    make("c/7_mary_ann_32.wav")
    with pytest.raises(CorpusError, match=r"7_mary_ann_32\.wav: its name does not fit"):
        read_corpus("c", pattern="{digit}_{speaker}_{take}")


@pytest.mark.parametrize("pattern", ["", "{name}", "{speaker}{take}", "{speaker}_{speaker}", "{speaker}_{take"])
def test_bad_patterns(make, pattern):
    make("c/a_1.wav")
    with pytest.raises(SettingError):
        read_corpus("c", pattern=pattern)


def test_importing_needs_no_numpy():
    script = "import sys, speakerid.corpus; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_real_readers(data):
    corpus = read_corpus(data / "speech/readers")
    assert (corpus.layout, len(corpus.speakers)) == ("LibriSpeech", 33)
    assert set(read_corpus(data / "speech/readers/other-chapter").recordings) < set(corpus.recordings)
