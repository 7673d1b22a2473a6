"""Polynomial features, which let a linear model draw curved boundaries."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats
from speakerid.errors import SettingError
from speakerid.learning.tables import as_table, check_count

MAX_TERMS = 4000
"""Least squares needs memory in the square of this, and time in its cube."""


def count_terms(features: int, degree: int) -> int:
    """How many columns `polynomial_features` gives."""
    check_count("degree", degree)
    terms = comb(features + degree, degree) - 1
    if degree > 1 and terms > MAX_TERMS:
        raise SettingError(f"degree {degree} on {features} features makes over {MAX_TERMS} terms; lower one of the two")
    return terms


def polynomial_features(rows: ArrayLike, degree: int = 2) -> Floats:
    """A new [rows, terms] array of all products of up to `degree` columns: a, b, a², ab, b², ... and no constant."""
    table = as_table(rows)
    features = table.shape[1]
    terms = np.empty((count_terms(features, degree), len(table)), table.dtype)
    terms[:features] = table.T
    # starts[i] is where, among the terms of the last degree, those with no factor before column i begin.
    starts, end = list(range(features)), features
    for _ in range(degree - 1):
        stop = end
        for column, start in enumerate(starts):
            starts[column] = end
            np.multiply(terms[start:stop], terms[column], out=terms[end : end + stop - start])
            end += stop - start
    return terms.T
