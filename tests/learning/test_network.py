import numpy as np
import pytest
from numpy.testing import assert_allclose

from speakerid.learning.network import fit_network

ACTIVATIONS = ["relu", "tanh", "sigmoid"]


@pytest.mark.parametrize("seed", range(3))
def test_reaches_the_published_accuracy_on_digits(digits, seed):
    train, test, train_labels, test_labels = digits
    network = fit_network(train, train_labels, seed=seed)
    assert network.sizes.tolist() == [64, 100, 50, 10]
    assert (network.scores(test).argmax(axis=1) == test_labels).mean() >= 0.975


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_match_finite_differences(blobs, activation):
    batch = blobs[0][:20], blobs[1][:20], np.linspace(0.1, 1, 20)
    network = fit_network(*blobs, hidden=(6, 4), activation=activation, epochs=1)
    numerical = []
    for step in 1e-6 * np.eye(len(network.parameters)):
        losses = []
        for move in (step, -2 * step, step):
            network.parameters[:] += move
            losses.append(network.loss_and_gradient(*batch)[0])
        numerical.append((losses[0] - losses[1]) / 2e-6)
    assert_allclose(network.loss_and_gradient(*batch)[1], numerical, atol=1e-6)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_learns_in_any_units(digits, activation, solver):
    train, test, train_labels, test_labels = digits
    network = fit_network(1000 * train + 5000, train_labels, activation=activation, solver=solver, epochs=8)
    assert (network.scores(1000 * test + 5000).argmax(axis=1) == test_labels).mean() > 0.9
    assert network.curve[-1] < network.curve[0]


def test_stops_early_on_noise_and_keeps_the_best_epoch():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(600, 20)), np.arange(600) % 2
    network = fit_network(rows, labels, epochs=100, validation_share=0.5, patience=8, input_noise=0)
    assert len(network.curve) == network.validation_curve.argmin() + 1 + 8
    # Rows of fresh noise cost what the held-out ones did at the epoch that was kept.
    loss = -network.scores(random.normal(size=(2000, 20))).mean()
    assert loss == pytest.approx(network.validation_curve.min(), abs=0.05)
    assert network.validation_curve[-1] > loss + 0.3


def test_row_weights_shift_the_probabilities():
    labels = np.arange(400) % 2
    network = fit_network(np.zeros((400, 1)), labels, row_weights=1 + 3 * labels)
    assert_allclose(np.exp(network.scores([[0.0]])), [[0.2, 0.8]], atol=0.05)
