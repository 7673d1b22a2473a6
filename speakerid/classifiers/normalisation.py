"""Measuring scores against those of a cohort of impostors."""

import numpy as np

from speakerid._support.arrays import Floats

CLOSEST_SHARE = 0.5
"""Only this share of a cohort counts: the voices most like the speaker's, or the probe's."""


def impostor_statistics(cohort_scores: Floats) -> tuple[float, float]:
    """The mean and the standard deviation of the highest of [voices] of scores."""
    closest = np.sort(cohort_scores)[-max(2, int(CLOSEST_SHARE * len(cohort_scores))) :]
    mean = float(closest.sum()) / len(closest)
    closest -= mean
    return mean, max(float(closest @ closest) / len(closest), 1e-12) ** 0.5
