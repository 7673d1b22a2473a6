"""The likeliest sequence of states when changing state has a cost, decided as the evidence comes in."""

from collections import deque

import numpy as np

from speakerid._support.arrays import Bools, Floats


class Viterbi:
    """At each step a state either lasts, or gives way to any state at that one's price of entry.

    A step therefore takes time in proportion to the number of states, and not to its square.
    """

    def __init__(self, states: int) -> None:
        self._totals: Floats = np.full(states, -np.inf)
        self._steps: deque[tuple[Bools, int]] = deque()

    def step(self, evidence: Floats, entry: Floats) -> None:
        """Both are [states] of logarithms: the likelihood of this step, and the odds of changing to each state."""
        self._steps.append((self._totals >= entry, int(self._totals.argmax())))
        self._totals = self.preview(evidence, entry)

    def preview(self, evidence: Floats, entry: Floats) -> Floats:
        """[states]: how far the best path into each would lie under the best of all, after such a step."""
        totals = np.maximum(self._totals, entry) + evidence
        return totals - totals.max()

    def path(self) -> list[int]:
        """The states of the steps that are still open, oldest first, on the best path so far."""
        state, states = int(self._totals.argmax()), []
        for lasted, best_before in reversed(self._steps):
            states.append(state)
            if not lasted[state]:
                state = best_before
        return states[::-1]

    def settle(self) -> int:
        """Close the oldest open step, and give its state."""
        state = self.path()[0]
        self._steps.popleft()
        return state
