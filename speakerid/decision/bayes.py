"""Bayes' rule over the enrolled speakers and "someone else"."""

import math
from collections.abc import Sequence

import numpy as np

from speakerid._support.arrays import Floats
from speakerid._support.names import clean_name, not_enrolled
from speakerid.decision.calibration import size_nats
from speakerid.decision.policy import Policy
from speakerid.errors import SettingError


def prior_probabilities(names: Sequence[str], policy: Policy, *, claimed: int | None = None) -> Floats:
    """[speakers + 1], the last for a stranger.

    Beside a `claimed` speaker the others stand among the impostors, so that none of them passes for a similar voice.
    Calibration allows for a stranger's best score among many speakers. The whole prior on top of that would accept 7%
    of impostors in a store of sixteen, so a claim gains only half of the way, in log-odds.
    """
    weights = np.ones(len(names))
    for given, weight in policy.priors.items():
        if (name := clean_name(given)) not in names:
            raise not_enrolled(name, names)
        weights[names.index(name)] = weight
    if not weights.any():
        raise SettingError("every speaker's prior is 0; give at least one of them a weight")
    stranger = 0.0 if policy.closed_set else policy.stranger_prior
    priors = np.append((1 - stranger) * weights / weights.sum(), stranger)
    if claimed is not None and stranger:
        priors[claimed] = 0
        priors *= stranger / priors.sum()
        priors[claimed] = (1 - stranger) * math.exp(-size_nats(len(names)) / 2)
        priors /= priors.sum()
    return priors


def posterior_probabilities(ratios: Floats, priors: Floats) -> Floats:
    """[speakers + 1], from each speaker's log-likelihood ratio against a stranger."""
    logs = np.where(priors > 0, np.concatenate([ratios, [0]]), -np.inf)
    joint = priors * np.exp(logs - logs.max())
    return joint / joint.sum()
