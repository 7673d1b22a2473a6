import math

import numpy as np
import pytest

from speakerid.decision.evidence import Evidence
from speakerid.decision.judge import Judge
from speakerid.decision.policy import Policy
from speakerid.errors import SettingError, SpeakerError
from tests.decision.scoring import scores_of

NAMES = ("Ada", "Bo")


def answer(likelihood_ratios, policy=None, names=NAMES, **options):
    ratios = np.log(likelihood_ratios)
    return Judge(names, policy or Policy(), **options).answer("clip", Evidence(scores_of(ratios), ratios))


def probabilities(result):
    return {candidate.speaker: candidate.probability for candidate in result.candidates}


def test_bayes_rule_with_someone_else_as_a_hypothesis():
    # Priors 1/4, 1/4 and 1/2 times ratios 16, 2 and 1.
    result = answer([16, 2])
    assert probabilities(result) == {"Ada": 0.8, "Bo": 0.1}
    assert (result.status, result.speaker) == ("match", "Ada")
    assert result.candidates[0].score == pytest.approx(math.log(16), abs=1e-3)


def test_the_threshold_decides_and_candidates_remain():
    result = answer([16, 2], Policy(threshold=0.9))
    assert (result.status, result.speaker, len(result.candidates)) == ("unknown", None, 2)


def test_a_closed_set_names_the_best_however_poor():
    result = answer([0.003, 0.002], Policy(closed_set=True))
    assert (result.speaker, result.probability) == ("Ada", 0.6)


def test_priors_can_reorder_candidates_and_rule_one_out():
    assert probabilities(answer([4, 2], Policy(priors={"Bo": 3}))) == {"Bo": 0.4286, "Ada": 0.2857}
    assert probabilities(answer([1e300, 2], Policy(priors={"Ada": 0}))) == {"Bo": 0.6667, "Ada": 0}


def test_expecting_more_strangers_asks_for_more_evidence():
    assert answer([16, 2], Policy(stranger_prior=0.9)).probability == 0.4444


def test_the_same_evidence_counts_for_less_among_more_speakers():
    assert answer([16], names=("Ada",)).status == "match"
    assert answer([16] + [1e-9] * 99, names=[str(number) for number in range(100)]).status == "unknown"


def test_a_claim_fails_when_another_enrolled_speaker_fits_better():
    assert answer([100, 1e-3], claim="Ada").status == "match"
    result = answer([100, 1e4], claim="Ada")
    assert (result.status, list(probabilities(result))) == ("unknown", ["Ada"])


def test_a_mistyped_prior_suggests_the_name():
    with pytest.raises(SpeakerError, match="did you mean 'Ada'"):
        answer([1, 1], Policy(priors={"Adda": 2}))


@pytest.mark.parametrize(
    "options", [{"threshold": 90}, {"threshold": math.nan}, {"stranger_prior": 1}, {"priors": {"Ada": -1}}]
)
def test_senseless_policies_are_refused(options):
    with pytest.raises(SettingError):
        Policy(**options)
