import numpy as np
import pytest

from speakerid.timeline.viterbi import Viterbi


@pytest.mark.parametrize("seed", range(5))
def test_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    evidence, entry = random.normal(0, 2, (7, 3)), -random.uniform(0.5, 3, 3)
    paths = np.indices([3] * 7).reshape(7, -1).T
    changes = np.diff(paths, prepend=-1) != 0
    totals = (evidence[np.arange(7), paths] + changes * entry[paths]).sum(axis=1)
    viterbi = Viterbi(3)
    for row in evidence:
        viterbi.step(row, entry)
    assert viterbi.path() == paths[totals.argmax()].tolist()
    assert [viterbi.settle() for _ in range(7)] == paths[totals.argmax()].tolist()


@pytest.mark.parametrize(("blip", "expected"), [(3, [0, 0, 0]), (5, [0, 1, 0])])
def test_a_blip_must_pay_for_two_changes(blip, expected):
    viterbi = Viterbi(2)
    for evidence in ([9, 0], [0, blip], [9, 0]):
        viterbi.step(np.array(evidence, float), np.full(2, -2.0))
    assert viterbi.path() == expected
