"""How often a cause works, followed as the world changes."""

from functools import lru_cache

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.core.links.numerics import Floats

LEVELS = 0.997 * np.sin(np.linspace(0, np.pi / 2, 33)) ** 2
"""Even steps of Jeffreys' prior, from never to all but always."""
PRIOR = np.full(len(LEVELS), 0.75 / len(LEVELS))
PRIOR[[0, -1]] += 0.125
COMMAND_PRIOR = PRIOR / 2
COMMAND_PRIOR[-1] += 0.5
"""Most robots do as they are told. One miss, and it is the same as `PRIOR`."""
AFTER_A_CHANGE = 0.35 * PRIOR
AFTER_A_CHANGE[0] += 0.65
TRIALS_REPLAYED = 24
_OUTCOMES = np.array([LEVELS, 1 - LEVELS])
"""At each level, the chance of a hit and of a miss."""


@stored("reliability", "belief trials")
class Reliability:
    """A belief over the levels. At each trial the level may have changed, most often to never.

    A trial is given as a likelihood ratio: 0 for a clear miss, a large number for a clear hit,
    and 1 when something else would explain the effect just as well.
    """

    __slots__ = ("belief", "chance", "trials")

    def __init__(self, belief: Floats = PRIOR, trials: int = 0) -> None:
        self.belief, self.trials = belief, trials
        self.rebuild()

    def rebuild(self) -> None:
        self.chance = float(self.belief.dot(LEVELS))

    @property
    def has_stopped(self) -> bool:
        return bool(self.belief[0] > 0.5 and self.chance < 0.02)

    def update(self, ratio: float, change_rate: float) -> None:
        moved = _transition(change_rate).dot(self.belief * np.array((ratio, 1.0)).dot(_OUTCOMES))
        self.belief = moved[:-1] * (1 / moved.item(-1))
        self.chance = float(self.belief.dot(LEVELS))
        self.trials += 1

    @classmethod
    def after(cls, ratios: Floats, change_rate: float, prior: Floats = PRIOR) -> "Reliability":
        """The belief after these trials. Only the latest are searched for a change."""
        factors = np.outer(ratios - 1, LEVELS) + 1
        scores = np.log(np.maximum(factors[:-TRIALS_REPLAYED], 1e-3)).sum(axis=0)
        belief = prior * np.exp(scores - scores.max())
        belief = belief / belief.sum() * (1 - change_rate) + change_rate * PRIOR
        transition = _transition(change_rate)[:-1]
        for factor in (factors / (1 + ratios[:, None]))[-TRIALS_REPLAYED:]:
            belief = transition.dot(belief * factor)
        return cls(belief / belief.sum(), len(ratios))


@lru_cache(maxsize=8)
def _transition(change_rate: float) -> Floats:
    """Takes a belief from one trial to the next. An added last row gives its sum."""
    moves = (1 - change_rate) * np.eye(len(LEVELS)) + change_rate * AFTER_A_CHANGE[:, None]
    return np.vstack([moves, np.ones(len(LEVELS))])
