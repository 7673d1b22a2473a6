import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from speakerid import Clip
from speakerid.corpus import Corpus, Recording
from speakerid.errors import CorpusError, SettingError
from speakerid.evaluation import Plan
from speakerid.evaluation.splits import make_split


def corpus(*lines):
    """Each line is a file, a speaker, and perhaps a group and a split."""
    return Corpus(tuple(Recording(*line.split()) for line in lines), "table")


def files(recordings):
    return sorted(each.source for each in recordings)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 8), st.sampled_from([None, *"uvwx"])), min_size=6),
    st.integers(2, 5),
    st.integers(0, 9),
)
def test_no_file_or_group_is_on_both_sides_and_each_recording_is_tested_once(rows, folds, seed):
    recordings = [Recording(Clip(f"{file}.wav", n, n + 1), who, group) for n, (who, file, group) in enumerate(rows)]
    assume(len({row[:2] for row in rows}) > 3)
    split = make_split(Corpus(tuple(recordings), "table"), None, Plan(folds=folds, seed=seed))
    for fold in split.folds:
        for probe in fold.test:
            own = [each for each in fold.enroll if each.speaker == probe.speaker]
            assert own
            assert probe.source.path not in [each.source.path for each in own]
            if split.kind == "by group" and probe.group:
                assert probe.group not in [each.group for each in own]
    tested = sorted((each for fold in split.folds for each in fold.test), key=recordings.index)
    assert tested == [each for each in recordings if each.speaker not in split.untested]


def test_a_speaker_with_one_group_only_enrolls():
    split = make_split(corpus("1 ada mon", "2 ada tue", "3 bob mon", "4 bob mon"), None, Plan())
    assert (split.kind, split.untested, split.warnings) == ("by group", {"bob": "only one group"}, ())
    assert sorted(files(fold.test) for fold in split.folds) == [["1"], ["2"]]
    assert all({"3", "4"} < set(files(fold.enroll)) for fold in split.folds)


def test_without_a_second_group_files_are_split_with_a_warning():
    split = make_split(corpus("1 ada mon", "2 ada mon", "3 bob mon", "4 bob mon"), None, Plan(folds=1))
    assert (split.kind, len(split.folds), len(split.folds[0].test)) == ("by file", 1, 2)
    assert "flatter" in split.warnings[0]


def test_the_seed_decides_the_split():
    listed = corpus(*(f"{n} {'ab'[n % 2]}" for n in range(20)))
    first, again, other = (make_split(listed, None, Plan(seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_corpus_keeps_its_own_split_unless_folds_are_asked_for():
    listed = corpus("1 ada x train", "2 ada y test", "3 ada z dev", "4 bob x train", "5 bob x test")
    split = make_split(listed, None, Plan())
    assert (split.kind, files(split.folds[0].enroll), files(split.folds[0].test)) == (
        "corpus's own",
        ["1", "4"],
        ["2", "5"],
    )
    assert split.warnings[0].startswith("1 of 2 test recordings share a group")
    assert make_split(listed, None, Plan(folds=3)).kind == "by group"


def test_recordings_in_no_split_enroll_and_people_left_out_are_named():
    split = make_split(corpus("1 ada x train", "2 ada y test", "3 bob x", "4 bob y test", "5 cy z dev"), None, Plan())
    assert files(split.folds[0].enroll) == ["1", "3"]
    assert split.warnings == ("speakers who are only in another split are left out: 1, such as 'cy'",)


def test_recordings_in_no_split_of_a_test_corpus_test():
    (fold,) = make_split(corpus("1 ada x train", "2 bob"), corpus("3 ada y test", "4 bob"), Plan()).folds
    assert (files(fold.enroll), files(fold.test)) == (["1", "2"], ["3", "4"])


def test_a_name_in_another_case_is_the_same_speaker():
    split = make_split(corpus("1 Ada", "2 Bob"), corpus("3 ada"), Plan())
    assert (split.folds[0].test[0].speaker, split.untested) == ("Ada", {"Bob": "no test recording"})


def test_splits_that_test_nothing_are_refused():
    with pytest.raises(CorpusError, match="two separate recordings"):
        make_split(corpus("1 ada", "2 bob"), None, Plan())
    with pytest.raises(CorpusError, match="same names"):
        make_split(corpus("1 ada", "2 bob"), corpus("3 cy"), Plan())
    with pytest.raises(SettingError, match="folds"):
        make_split(corpus("1 ada"), corpus("3 ada"), Plan(folds=2))
