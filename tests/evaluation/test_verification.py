import pytest

from speakerid import Recognizer
from speakerid.corpus import Trial
from speakerid.errors import CorpusError
from speakerid.evaluation import evaluate_trials

LIST = """1 enroll/cori/1.flac test/cori/1.flac
0 enroll/cori/1.flac test/john/1.flac
0 enroll/john/1.flac test/cori/1.flac
1 enroll/john/1.flac test/linda/1.flac
1 enroll/john/1.flac enroll/john/1.flac
"""


def test_each_trial_scores_as_verify_does_in_a_store_of_one(samples, tmp_path):
    (tmp_path / "trials.txt").write_text(LIST)
    found = evaluate_trials(tmp_path / "trials.txt", samples)
    figures = found.best.clean
    assert (found.tests, found.identical, figures.accuracy) == (4, (str(samples / "enroll/john/1.flac"),), None)
    assert [each.target for each in figures.scores] == [True, False, False, True]
    for trial in figures.scores:
        with Recognizer() as recognizer:
            recognizer.enroll("claimed", trial.enrolled)
            assert trial.score == pytest.approx(recognizer.verify("claimed", trial.file).candidates[0].score, abs=0.002)
    worst = figures.scores.mistakes(1)[0]
    assert (worst.file, worst.taken_for) == (str(samples / "test/linda/1.flac"), "someone else")


def test_a_list_of_one_kind_is_refused():
    with pytest.raises(CorpusError, match="both target and non-target"):
        evaluate_trials([Trial(("a.wav",), "b.wav", True)])
