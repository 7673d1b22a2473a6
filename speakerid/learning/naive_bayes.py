"""Naive Bayes over discretised features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from speakerid._support.arrays import Floats
from speakerid.learning.bins import discretise, fit_edges
from speakerid.learning.tables import as_labels, as_table, as_weights, check_number, log_softmax, training_table


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    edges: Floats
    """[features, bins - 1]"""
    log_probabilities: Floats
    """[features, bins, classes], of each bin given the class."""
    log_priors: Floats
    """[classes]"""

    def log_likelihood(self, rows: ArrayLike) -> Floats:
        """[rows, classes], without the priors: add those once to the sum over rows known to share a class."""
        table = as_table(rows, columns=len(self.edges))
        total = np.zeros((len(table), len(self.log_priors)), table.dtype)
        for log_probabilities, codes in zip(self.log_probabilities, discretise(table, self.edges), strict=True):
            total += log_probabilities.take(codes, axis=0)
        return total

    def scores(self, rows: ArrayLike) -> Floats:
        """[rows, classes] of log-posteriors."""
        joint = self.log_likelihood(rows)
        joint += self.log_priors
        return log_softmax(joint)


def fit_naive_bayes(
    rows: ArrayLike, labels: ArrayLike, *, bins: int = 16, smoothing: float = 1.0, priors: ArrayLike | None = None
) -> NaiveBayes:
    """Count each class's rows in each bin of each column.

    Parameters
    ----------
    rows, labels
        [rows, features], and [rows] of class numbers counted from 0.
    bins
        From 2 to 256 a column, each holding about as many rows.
    smoothing
        Added to every count; 1 is Laplace's rule.
    priors
        [classes] of weights. They are equal by default, so that a class gains nothing by having more rows.
    """
    table = training_table(rows)
    numbers, classes = as_labels(labels, len(table))
    check_number("smoothing", smoothing, positive=True)
    shares = as_weights(priors, classes, name="priors")
    edges = fit_edges(table, bins)
    cells = (codes.astype(np.intp) * classes + numbers for codes in discretise(table, edges))
    counts = np.stack([np.bincount(cell, minlength=bins * classes).reshape(bins, classes) for cell in cells])
    # Smoothing a bin that no class fills would count against the classes with fewer rows, even for a constant column.
    totals = counts.sum(axis=1, keepdims=True) + smoothing * counts.any(axis=2).sum(axis=1)[:, None, None]
    log_priors = np.log(shares / shares.sum(), out=np.full(classes, -np.inf), where=shares > 0)
    return NaiveBayes(edges, np.log((counts + smoothing) / totals).astype(table.dtype), log_priors.astype(table.dtype))
