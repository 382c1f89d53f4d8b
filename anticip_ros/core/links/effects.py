"""Everything that is kept about one event type as an effect."""

from dataclasses import astuple
from typing import Any

from anticip_ros.core.events import missed_event
from anticip_ros.core.links.association import Association
from anticip_ros.core.links.background import Background
from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.cusum import Cusum
from anticip_ros.core.links.history import History
from anticip_ros.core.links.mixture import Mixture
from anticip_ros.core.memory import ShortTermMemory

FIRM = 0.5
"""From this chance up, an effect that does not come is an omission."""


class Effect:
    def __init__(self, name: str, row: int, history: History, memory: ShortTermMemory) -> None:
        self.name, self.row = name, row
        self.is_omission = missed_event(name) is not None
        self.causes: dict[str, Cause] = {}
        self.association = Association(history.grid)
        self.background = Background(history, memory)
        self.mixture: Mixture | None = None
        self._history, self._memory = history, memory
        self.changed_at = 0.0
        """The moment in the history from which its causes are fitted."""
        self.unfitted = 0.0
        """Roughly, how many occurrences and misses there have been since the last review."""
        self.refit_at = 2.0
        self.refits = 0
        self.salient = True
        self.cusum = Cusum()

    def is_announced_by(self, cause: Cause, context: Context) -> bool:
        """Whether this is founded well enough to be spoken of as an expectation."""
        if not cause.plain.established:
            return False
        if cause.name != self.name:
            return True
        return context.reliability.chance > 0.8 and cause.delays.is_sharp

    def weight(self, cause: Cause) -> float:
        """How much of a cause's hazard forecasts use. The loose account has the rest."""
        mixture = self.mixture
        return 1 - mixture.weight if mixture and cause.name in mixture.replaces else 1.0

    def unprompted(self, now: float, within: float) -> float:
        """As `Background.expected`, with the loose account mixed in."""
        expected = self.background.expected(now, within)
        if mixture := self.mixture:
            expected += mixture.weight * (mixture.background.expected(now, within) - expected)
        return expected

    def state(self) -> dict[str, Any]:
        return {
            "causes": [cause.state() for cause in self.causes.values()],
            "pending": self.association.state(),
            "background": self.background.state(),
            "loose": self.mixture and self.mixture.state(),
            "changed_at": self.changed_at,
            "reviews": [self.unfitted, self.refit_at, self.refits, self.salient],
            "surge": astuple(self.cusum),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.causes = {cause.name: cause for cause in map(Cause.from_state, state["causes"])}
        self.association.restore(state["pending"], self.causes)
        self.background.restore(state["background"])
        self.changed_at = state.get("changed_at", 0.0)
        if mixture := state.get("loose"):
            self.mixture = Mixture(self._history, self._memory)
            self.mixture.restore(mixture)
        self.unfitted, self.refit_at, self.refits, self.salient = state["reviews"]
        self.cusum = Cusum(*state.get("surge", ()))
