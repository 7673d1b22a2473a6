import numpy as np
import pytest

from speakerid.background.tdnn import TDNN, convolve, network_input
from speakerid.background.training import tdnn as training
from speakerid.background.training.bands import as_speech
from speakerid.background.training.tdnn import SHAPE, Student
from speakerid.learning.optimisers import Muon
from speakerid.learning.tables import unit

SHAPES = [
    SHAPE,
    ((1, 1, 8),),
    ((2, 1, 8), (1, 1, 8)),
    ((4, 3, 8), (3, 2, 8)),
    ((5, 1, 8), (2, 4, 6), (1, 3, 8), (3, 6, 10)),
]


@pytest.mark.parametrize("shape", SHAPES)
def test_gradients_agree_with_finite_differences(shape):
    random = np.random.default_rng(0)
    student = Student(5, random, np.float64, shape)
    batch, labels = random.standard_normal((30, 4, 64)), np.array([0, 3, 3, 1])
    _, of_matrices, of_others = student.gradients(batch, labels, margin=0.2)
    for parameter, gradient in zip(student.matrices + student.others, of_matrices + of_others, strict=True):
        step, losses = 1e-8 * random.standard_normal(parameter.shape), []
        for move in (step, -2 * step, step):
            parameter += move
            losses.append(student.gradients(batch, labels, margin=0.2)[0])
        assert (losses[0] - losses[1]) / 2 == pytest.approx((gradient * step).sum(), rel=1e-3)


@pytest.mark.parametrize("frames", [8, 9])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_exported_network_computes_what_was_trained(shape, frames, monkeypatch):
    random = np.random.default_rng(0)
    student = Student(5, random, np.float64, shape)
    for offsets in student.others:
        offsets += 0.3 * random.standard_normal(offsets.shape)
    powers = np.exp(random.standard_normal((4, frames, 64)))
    reach = sum((taps - 1) * spacing for taps, spacing, _ in shape)
    padding = (reach // 2, reach - reach // 2), (0, 0)
    batch = np.stack([np.pad(network_input(power, narrowband=False), padding, "edge") for power in powers], axis=1)
    trained, loss = [], training._margin_loss
    monkeypatch.setattr(training, "_margin_loss", lambda *given: trained.append(given[0].copy()) or loss(*given))
    monkeypatch.setattr(training, "NORMALISER_DECAY", 0.0)
    student.gradients(batch, np.arange(4), margin=0.2)

    network = TDNN.from_arrays(student.network().to_arrays())
    exported = [network.embed(as_speech(power), narrowband=False) for power in powers]
    np.testing.assert_allclose(exported, unit(trained[0]), atol=1e-4)


@pytest.mark.parametrize("spacing", [1, 3])
def test_taps_on_frames_that_the_stride_skips_are_refused_before_training(spacing):
    with pytest.raises(ValueError, match="a multiple of 2 frames apart"):
        Student(5, np.random.default_rng(0), shape=((3, 1, 8), (3, spacing, 8)))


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
