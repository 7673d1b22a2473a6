"""Match or unknown."""

from collections.abc import Sequence

import numpy as np

from speakerid._support.names import clean_name, not_enrolled
from speakerid.decision.bayes import posterior_probabilities, prior_probabilities
from speakerid.decision.evidence import Evidence
from speakerid.decision.policy import Policy
from speakerid.errors import SettingError
from speakerid.results import Candidate, Identification
from speakerid.settings import DEFAULT_TOP


class Judge:
    """Answers for recordings under one policy: who speaks or, given a `claim`, whether it is that speaker."""

    def __init__(
        self, names: Sequence[str], policy: Policy, *, top: int = DEFAULT_TOP, claim: str | None = None
    ) -> None:
        if top < 1:
            raise SettingError(f"top is {top}; give 1 or more")
        if claim is not None and (claim := clean_name(claim)) not in names:
            raise not_enrolled(claim, names)
        if claim is not None and (policy.closed_set or not policy.stranger_prior):
            raise SettingError("a claim cannot be verified if impostors are ruled out; give a stranger prior above 0")
        self._names, self._policy, self._top = names, policy, top
        self._claimed = None if claim is None else names.index(claim)
        self._priors = prior_probabilities(names, policy, claimed=self._claimed)

    def answer(self, file: str, evidence: Evidence | None) -> Identification:
        if evidence is None:
            return Identification(file, "no_speech")
        probabilities = posterior_probabilities(evidence.ratios, self._priors)[:-1]
        if self._claimed is None:
            chosen = np.lexsort((-evidence.ratios, -probabilities))[: self._top].tolist()
        else:
            chosen = [self._claimed]
        candidates = tuple(
            Candidate(
                self._names[index], round(float(evidence.ratios[index]), 3), round(float(probabilities[index]), 4)
            )
            for index in chosen
        )
        best, several = candidates[0], evidence.several_speakers
        match = self._policy.closed_set or (best.probability >= self._policy.least_probability and not several)
        speaker, seconds = best.speaker if match else None, round(evidence.scores.speech_seconds, 2)
        return Identification(
            file, "match" if match else "unknown", speaker, best.probability, seconds, candidates, several
        )
