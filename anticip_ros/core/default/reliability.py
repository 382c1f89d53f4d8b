"""How often a cause works, followed as the world changes."""

from typing import Any

import numpy as np

from anticip_ros.core.default.numerics import Floats

LEVELS = 0.997 * np.sin(np.linspace(0, np.pi / 2, 33)) ** 2
"""Even steps of Jeffreys' prior, from never to all but always."""
PRIOR = np.full(len(LEVELS), 0.75 / len(LEVELS))
PRIOR[[0, -1]] += 0.125
AFTER_A_CHANGE = 0.35 * PRIOR
AFTER_A_CHANGE[0] += 0.65
TRIALS_REPLAYED = 24


class Reliability:
    """A belief over the levels. At each trial the level may have changed, most often to never.

    A trial is given as a likelihood ratio: 0 for a clear miss, a large number for a clear hit,
    and 1 when something else would explain the effect just as well.
    """

    __slots__ = ("belief", "chance", "trials")

    def __init__(self, belief: Floats = PRIOR, trials: int = 0) -> None:
        self.belief, self.trials = belief, trials
        self.chance = float(belief @ LEVELS)

    @property
    def has_stopped(self) -> bool:
        return bool(self.belief[0] > 0.5 and self.chance < 0.02)

    def update(self, ratio: float, change_rate: float) -> None:
        belief = self.belief * (LEVELS * (ratio - 1) + 1)
        belief *= (1 - change_rate) / belief.sum()
        belief += change_rate * AFTER_A_CHANGE
        self.belief, self.chance = belief, float(belief @ LEVELS)
        self.trials += 1

    @classmethod
    def after(cls, ratios: Floats, change_rate: float) -> "Reliability":
        """The belief after these trials. Only the latest are searched for a change."""
        older = ratios[:-TRIALS_REPLAYED]
        scores = np.log(np.maximum(np.outer(older - 1, LEVELS) + 1, 1e-3)).sum(axis=0)
        belief = PRIOR * np.exp(scores - scores.max())
        result = cls(belief / belief.sum() * (1 - change_rate) + change_rate * PRIOR, len(older))
        for ratio in ratios[-TRIALS_REPLAYED:].tolist():
            result.update(ratio, change_rate)
        return result

    def state(self) -> list[Any]:
        return [self.belief.tolist(), self.trials]

    @classmethod
    def from_state(cls, state: list[Any]) -> "Reliability":
        return cls(np.array(state[0]), state[1])
