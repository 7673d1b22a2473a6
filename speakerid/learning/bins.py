"""Discretisation: each column cut into ranges that hold about as many rows each."""

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.errors import SettingError
from speakerid.learning.tables import check_count

MAX_BINS = 256


def fit_edges(table: Floats, bins: int) -> Floats:
    """[features, bins - 1] of rising edges. Repeated values can leave some bins empty."""
    check_count("bins", bins, least=2)
    if bins > MAX_BINS:
        raise SettingError(f"bins is {bins}; give at most {MAX_BINS}")
    ranks = np.maximum(np.arange(1, bins) * len(table) // bins - 1, 0)
    edges = np.empty((table.shape[1], bins - 1), table.dtype)
    for edge, column in zip(edges, table.T, strict=True):
        values = np.sort(column)
        # Cut half way to the next larger value, or below the largest, so that a gap is split down its middle.
        first_above = np.minimum(values.searchsorted(values[ranks], "right"), values.searchsorted(values[-1]))
        below, above = values[np.maximum(first_above - 1, 0)], values[first_above]
        middle = below / 2 + above / 2
        edge[:] = np.where(middle < above, middle, below)
    return edges


def discretise(table: Floats, edges: Floats) -> Ints:
    """[features, rows] of bin numbers: how many of its column's edges each value exceeds."""
    columns = np.ascontiguousarray(table.T)
    codes = np.zeros(columns.shape, np.uint8)
    for edge in edges.T:
        codes += columns > edge[:, None]
    return codes
