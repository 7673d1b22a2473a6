import numpy as np
import pytest

from speakerid.background.tdnn import convolve
from speakerid.background.training.tdnn import Student
from speakerid.learning.optimisers import Muon


def test_gradients_agree_with_finite_differences():
    random = np.random.default_rng(0)
    student = Student(5, random, np.float64)
    batch, labels = random.standard_normal((14, 4, 64)), np.array([0, 3, 3, 1])
    _, of_matrices, of_others = student.gradients(batch, labels, margin=0.2)
    for parameter, gradient in zip(student.matrices + student.others, of_matrices + of_others, strict=True):
        step, losses = 1e-8 * random.standard_normal(parameter.shape), []
        for move in (step, -2 * step, step):
            parameter += move
            losses.append(student.gradients(batch, labels, margin=0.2)[0])
        assert (losses[0] - losses[1]) / 2 == pytest.approx((gradient * step).sum(), rel=1e-3)


def test_convolution_agrees_with_numpy():
    random = np.random.default_rng(0)
    rows, weights = random.standard_normal((20, 1)), random.standard_normal((3, 1, 1))
    spread_out = np.array([weights[0, 0, 0], 0, weights[1, 0, 0], 0, weights[2, 0, 0]])
    np.testing.assert_allclose(convolve(rows, weights, 2)[:, 0], np.correlate(rows[:, 0], spread_out))


def test_muon_moves_about_equally_far_in_every_direction():
    parameter = np.zeros((3, 10, 8))
    gradient = np.random.default_rng(0).standard_normal(parameter.shape) * np.geomspace(1, 30, 8)
    Muon([parameter], learning_rate=0.1).step([gradient])
    lengths = np.linalg.svd(parameter.reshape(30, 8), compute_uv=False)
    assert lengths.max() < 2 * lengths.min()
    assert (parameter * gradient).sum() < 0
