import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On tables this small, threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def blobs():
    """600 rows of 5 correlated features off the origin, in three overlapping classes, and their labels."""
    random = np.random.default_rng(0)
    labels = np.arange(600) % 3
    rows = random.normal(size=(600, 5)) + 1.5 * random.normal(size=(3, 5))[labels]
    return rows @ (np.eye(5) + 0.3 * random.normal(size=(5, 5))) + 3, labels


@pytest.fixture(scope="session")
def digits():
    """Training rows, test rows, training labels, test labels."""
    rows, labels = load_digits(return_X_y=True)
    train, test, train_labels, test_labels = train_test_split(rows, labels, test_size=0.2, random_state=42)
    scaler = StandardScaler().fit(train)
    return scaler.transform(train), scaler.transform(test), train_labels, test_labels
