"""Checks and small tools for tables of numbers, one row an observation, that every algorithm here shares."""

from __future__ import annotations  # Spares `identify` the import of numpy.random.

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats, Ints
from speakerid.errors import SettingError

BLOCK_CELLS = 1 << 17
"""Cells in a temporary array: few enough to stay in the processor's cache."""

LOG_TINY = -40.0
"""Exponents are clipped here. Smaller results change no sum, and their products are denormal and very slow."""


def as_table(rows: ArrayLike, *, columns: int | None = None) -> Floats:
    """`rows` as a two-dimensional array. float32 stays float32; all else becomes float64."""
    table = np.asarray(rows)
    if table.ndim != 2 or table.shape[1] == 0 or table.dtype.kind not in "biuf":
        raise SettingError(f"rows have shape {table.shape} and type {table.dtype}; give numbers as [rows, features]")
    if columns is not None and table.shape[1] != columns:
        raise SettingError(f"rows have {table.shape[1]} features; give the {columns} that the model was fitted on")
    return table if table.dtype == np.float32 else table.astype(np.float64, copy=False)


def training_table(rows: ArrayLike) -> Floats:
    """As `as_table`, but also refuses what nothing can be learned from."""
    table = as_table(rows)
    if len(table) == 0:
        raise SettingError("there are no rows to learn from; give at least one")
    if not np.isfinite(table).all():
        raise SettingError("rows hold NaN or infinity; remove or replace those values")
    return table


def as_labels(labels: ArrayLike, count: int) -> tuple[Ints, int]:
    """Class numbers for `count` rows, and how many classes there are (the highest number plus one)."""
    numbers = np.asarray(labels)
    if numbers.shape != (count,) or numbers.dtype.kind not in "biu" or numbers.min(initial=0) < 0:
        raise SettingError(f"labels do not fit the rows; give {count} whole numbers, with classes counted from 0")
    return numbers.astype(np.intp, copy=False), int(numbers.max(initial=0)) + 1


def as_weights(weights: ArrayLike | None, count: int, *, name: str = "row_weights") -> Floats:
    """`count` float64 weights; ones when none are given."""
    values = np.ones(count) if weights is None else np.asarray(weights, dtype=np.float64)
    if values.shape != (count,) or not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise SettingError(f"{name} cannot be used; give {count} numbers, none negative and not all zero")
    return values


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise SettingError(f"{name} is {value!r}; choose one of {', '.join(choices)}")


def check_count(name: str, value: object, *, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise SettingError(f"{name} is {value!r}; give a whole number of at least {least}")


def check_number(name: str, value: object, *, positive: bool = False, below: float = np.inf) -> None:
    """Refuse all but a number from 0 (excluded if `positive`) up to `below` (excluded)."""
    is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
    number = float(value) if is_number else np.nan  # type: ignore[arg-type]
    if not 0 <= number < below or (positive and number == 0):
        bounds = ("above 0" if positive else "of at least 0") + (f" and below {below:g}" if below < np.inf else "")
        raise SettingError(f"{name} is {value!r}; give a number {bounds}")


def seeded(seed: int) -> np.random.Generator:
    check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def blocks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows, sized for temporaries `width` cells wide, yet long enough for an efficient product."""
    step = max(256, BLOCK_CELLS // width)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def column_means(rows: Floats) -> Floats:
    """Means in the rows' own type. That of a constant column is exact, so centring leaves true zeros."""
    return np.where((rows == rows[0]).all(axis=0), rows[0], rows.mean(axis=0, dtype=np.float64)).astype(rows.dtype)


def mean_and_scale(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation; a constant column has scale 1, so it is safe to divide by."""
    mean = column_means(rows)
    squares = sum(np.square(rows[block] - mean, dtype=np.float64).sum(axis=0) for block in blocks(*rows.shape))
    scale = np.sqrt(squares / len(rows)).astype(rows.dtype)
    return mean, np.where(scale > 0, scale, 1)


def with_ones(rows: Floats) -> Floats:
    """`rows` with a last column of ones, which lets one product add an offset too."""
    extended = np.empty((len(rows), rows.shape[1] + 1), rows.dtype)
    extended[:, :-1] = rows
    extended[:, -1] = 1
    return extended


def exponentiate(logs: Floats, *, axis: int) -> tuple[Floats, Floats]:
    """Overwrite `logs` with exp(logs - their maximum); return the sums and log-sum-exp, keeping `axis` as length 1."""
    peak = logs.max(axis=axis, keepdims=True)
    logs -= peak
    np.exp(logs.clip(LOG_TINY, 0.0, out=logs), out=logs)
    sums = logs.sum(axis=axis, keepdims=True)
    return sums, peak + np.log(sums)


def log_softmax(scores: Floats) -> Floats:
    """[rows, classes] of scores as log-probabilities."""
    return scores - exponentiate(scores.copy(), axis=1)[1]


def balanced_weights(labels: ArrayLike) -> Floats:
    """Row weights that give every class the same total, however many rows it has."""
    numbers, _ = as_labels(labels, np.size(labels))
    return 1 / np.bincount(numbers)[numbers]


def hold_out(labels: Ints, share: float, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Row numbers to train on and to hold out: `share` of each class, rounded down, so no class leaves training."""
    order = np.lexsort((random.random(len(labels)), labels))
    counts = np.bincount(labels)
    ranks = np.arange(len(labels)) - np.repeat(counts.cumsum() - counts, counts)
    held = ranks < np.repeat((share * counts).astype(int), counts)
    return order[~held], order[held]


def unit(vectors: Floats) -> Floats:
    """Each vector along the last axis at length 1."""
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-30)[..., None]


def evenly(count: int, most: int) -> Ints:
    """Up to `most` of the numbers below `count`, evenly spaced."""
    return np.arange(min(count, most)) * count // min(count, most)
