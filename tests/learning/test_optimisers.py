import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer, SGDOptimizer

from speakerid.learning.optimisers import SGD, Adam


@pytest.mark.parametrize(("ours", "theirs"), [(Adam, AdamOptimizer), (SGD, SGDOptimizer)])
def test_agrees_with_scikit_learn(ours, theirs):
    random = np.random.default_rng(0)
    mine, reference = ([np.ones((3, 2)), np.ones(4)] for _ in range(2))
    optimiser, peer = ours(mine, learning_rate=0.05), theirs(reference, learning_rate_init=0.05)
    for _ in range(100):
        gradients = [random.normal(size=parameter.shape) for parameter in mine]
        optimiser.step(gradients)
        peer.update_params(reference, gradients)
    for actual, expected in zip(mine, reference, strict=True):
        assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("kind", [SGD, Adam])
def test_decay_is_decoupled_and_follows_the_steps_rate(kind):
    parameter = np.ones(2, np.float32)
    optimiser = kind([parameter], learning_rate=0.1, weight_decay=0.5)
    optimiser.step([np.zeros(2)], learning_rate=1.0)
    optimiser.step([np.zeros(2)])
    assert_allclose(parameter, 0.5 * 0.95)
