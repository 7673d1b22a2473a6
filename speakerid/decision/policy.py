"""The user's side of a decision: who is expected, and how sure to be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from speakerid.errors import SettingError
from speakerid.settings import DEFAULT_STRANGER_PRIOR, DEFAULT_THRESHOLD


@dataclass(frozen=True)
class Policy:
    threshold: float | None = None
    """The probability from which the best candidate is named. None is the default, 0.6."""
    closed_set: bool = False
    """The speaker is known to be enrolled: always name the best."""
    priors: Mapping[str, float] = field(default_factory=dict)
    """How often each speaker is expected, relative to the 1 of those not listed."""
    stranger_prior: float = DEFAULT_STRANGER_PRIOR
    """The share of recordings expected to come from people who are not enrolled."""

    def __post_init__(self) -> None:
        if not 0 <= self.least_probability <= 1:
            raise SettingError(f"the threshold is {self.threshold}; give a probability from 0 to 1")
        if not 0 <= self.stranger_prior < 1:
            raise SettingError(f"the stranger prior is {self.stranger_prior}; give a probability from 0 to below 1")
        for name, weight in self.priors.items():
            if not 0 <= weight < math.inf:
                raise SettingError(f"the prior of {name!r} is {weight}; give a weight of 0 or more")

    @property
    def least_probability(self) -> float:
        return DEFAULT_THRESHOLD if self.threshold is None else self.threshold
