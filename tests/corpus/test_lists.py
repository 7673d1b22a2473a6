import pytest

from speakerid.corpus import Recording, Trial, read_corpus, read_trials
from speakerid.errors import CorpusError
from speakerid.sources import Clip

FIRST, SECOND, THIRD = Clip("k/a b.wav", 0, 1.5), Clip("k/a b.wav", 1.5, None), Clip("k/c.wav", 0, 2)


@pytest.fixture
def kaldi(make):
    make("k/a b.wav", "k/c.wav")
    make("k/wav.scp", text="r1 a b.wav\r\nr2\tk/c.wav\r\n")
    make("k/segments", text="u1 r1 0 1.5\nu2 r1 1.5 -1\n\nu3 r2 0 2\n")
    make("k/utt2spk", text="\ufeffu1 007\nu2 007\nu3 bob")


def test_kaldi_segments(kaldi):
    wanted = (Recording(FIRST, "007", "r1"), Recording(SECOND, "007", "r1"), Recording(THIRD, "bob", "r2"))
    assert read_corpus("k").recordings == read_corpus("k/wav.scp").recordings == wanted


def test_kaldi_utterances_without_a_speaker_are_named(kaldi, make):
    make("k/utt2spk", text="u1 007\nu2 007")
    assert read_corpus("k").unlabelled == ("u3",)


def test_kaldi_paths_start_at_the_recipe(make, tmp_path):
    make("recipe/wavs/a.wav")
    make("recipe/data/train/wav.scp", text="u1 wavs/a.wav")
    make("recipe/data/train/utt2spk", text="u1 ada")
    assert read_corpus("recipe/data/train").recordings == (Recording(str(tmp_path / "recipe/wavs/a.wav"), "ada"),)


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("wav.scp", "r1 sox c.wav -t wav - |", r"wav\.scp, line 1: this is a shell command"),
        ("wav.scp", "r1 c.wav\nr2 gone.wav", "line 2: no file 'gone.wav'"),
        ("utt2spk", "u9 ada", "'u9' is not in segments"),
        ("utt2spk", "u1 ada\nu1 bob", "line 2: 'u1' is listed above"),
        ("utt2spk", "u1", "only one field"),
        ("segments", "u1 r9 0 1", "'r9' is not in wav.scp"),
        ("segments", "u1 r1 0", "3 fields"),
    ],
)
def test_kaldi_faults(kaldi, make, name, text, cause):
    make(f"k/{name}", text=text)
    with pytest.raises(CorpusError, match=cause):
        read_corpus("k")


def test_kaldi_trials_name_utterances_or_speakers(kaldi, make):
    assert read_trials(make("trials", text="u1 u2 target\n007 u3 nontarget\n007 u2 Target"), "k") == (
        Trial((FIRST,), SECOND, True),
        Trial((FIRST, SECOND), THIRD, False),
        Trial((FIRST,), SECOND, True),
    )


@pytest.mark.parametrize(
    "text, cause",
    [
        ("u1 u9 target", "'u9' is not defined"),
        ("bob u3 target", "but the one tested"),
        ("u1 u2", "not a trial"),
        ("", "no trials"),
    ],
)
def test_trial_faults(kaldi, make, text, cause):
    with pytest.raises(CorpusError, match=cause):
        read_trials(make("k/trials", text=text))


def test_voxceleb_lists(make):
    first, second = make("v/wav/id1/x/1.wav"), make("v/wav/id2/y/1.wav")
    make("v/iden_split.txt", text="1 id1/x/1.wav\n3 id2/y/1.wav\n")
    wanted = (Recording(first, "id1", "x", "train"), Recording(second, "id2", "y", "test"))
    assert read_corpus("v").recordings == read_corpus("v/iden_split.txt").recordings == wanted
    assert read_trials(make("v/veri_test.txt", text="0 id1/x/1.wav id2/y/1.wav")) == (Trial((first,), second, False),)
    with pytest.raises(CorpusError, match="line 2: no file"):
        read_corpus(make("v/other.txt", text="1 id1/x/1.wav\n2 id1/x/2.wav"))
