"""A second model of an effect whose causes say only vaguely when it comes.

Links bring one effect each, and add up. Bursts that other events modulate are better modelled as a
product of rates. Forecasts mix the two models, weighted by their likelihoods so far.
"""

from anticip_ros.codec import stored
from anticip_ros.core.links.association import Trial
from anticip_ros.core.links.background import Background
from anticip_ros.core.links.history import History
from anticip_ros.core.links.reliability import AFTER_A_CHANGE, Reliability
from anticip_ros.core.memory import ShortTermMemory

MOST_WEIGHT = 0.6
"""The weight is updated only when the effect occurs, so it misses a rate that is too high."""
CHANGE_RATE = 1e-8
"""The better model is better only on average, so a bad run must not switch the weight."""


@stored("mixture", "background replaces belief")
class Mixture:
    def __init__(self, history: History, memory: ShortTermMemory) -> None:
        self.background = Background(history, memory)
        self.replaces: list[str] = []
        """The causes that it stands in for, beside the effect's own background."""
        self.belief = Reliability(AFTER_A_CHANGE)
        """A belief over the weight that best predicts the occurrences. It starts low."""

    @property
    def weight(self) -> float:
        """Its part in forecasts."""
        return min(self.belief.chance, MOST_WEIGHT)

    def note(self, time: float, hazard: float, shares: dict[Trial, float], learning: bool) -> None:
        """The effect came when the links gave it `hazard`, of which trials had these shares."""
        firm = sum(share for each, share in shares.items() if each.cause.name not in self.replaces)
        if learning:
            self.belief.update(firm + self.background.rate(time) / hazard, CHANGE_RATE)
        self.background.note(time, 1 - firm, learning)
