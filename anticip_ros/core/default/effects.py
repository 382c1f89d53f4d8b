"""Everything that is kept about one event type as an effect."""

from dataclasses import astuple
from typing import Any

from anticip_ros.core.default.background import Background
from anticip_ros.core.default.causes import Cause, Context
from anticip_ros.core.default.history import History
from anticip_ros.core.default.loose import LooseAccount
from anticip_ros.core.default.pending import Pending
from anticip_ros.core.default.surge import Surge
from anticip_ros.core.events import missed_event
from anticip_ros.core.memory import ShortTermMemory

FIRM = 0.5
"""From this chance up, an effect that does not come is an omission."""


class Effect:
    def __init__(self, name: str, row: int, history: History, memory: ShortTermMemory) -> None:
        self.name, self.row = name, row
        self.is_omission = missed_event(name) is not None
        self.causes: dict[str, Cause] = {}
        self.pending = Pending(history.lattice)
        self.background = Background(history, memory)
        self.loose: LooseAccount | None = None
        self._history, self._memory = history, memory
        self.changed_at = 0.0
        """The moment in the history from which its causes are fitted."""
        self.news = 0.0
        """Roughly, how many occurrences and misses there have been since the last review."""
        self.review_at = 2.0
        self.reviews = 0
        self.salient = True
        self.surge = Surge()

    def is_announced_by(self, cause: Cause, context: Context) -> bool:
        """Whether this is founded well enough to be spoken of as an expectation."""
        if not cause.plain.established:
            return False
        if cause.name != self.name:
            return True
        return context.reliability.chance > 0.8 and cause.delays.is_sharp

    def weight(self, cause: Cause) -> float:
        """How much of a cause's hazard forecasts use. The loose account has the rest."""
        loose = self.loose
        return 1 - loose.weight if loose and cause.name in loose.replaces else 1.0

    def unprompted(self, now: float, within: float) -> float:
        """As `Background.expected`, with the loose account mixed in."""
        expected = self.background.expected(now, within)
        if loose := self.loose:
            expected += loose.weight * (loose.background.expected(now, within) - expected)
        return expected

    def state(self) -> dict[str, Any]:
        return {
            "causes": [cause.state() for cause in self.causes.values()],
            "pending": self.pending.state(),
            "background": self.background.state(),
            "loose": self.loose and self.loose.state(),
            "changed_at": self.changed_at,
            "reviews": [self.news, self.review_at, self.reviews, self.salient],
            "surge": astuple(self.surge),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.causes = {cause.name: cause for cause in map(Cause.from_state, state["causes"])}
        self.pending.restore(state["pending"], self.causes)
        self.background.restore(state["background"])
        self.changed_at = state.get("changed_at", 0.0)
        if loose := state.get("loose"):
            self.loose = LooseAccount(self._history, self._memory)
            self.loose.restore(loose)
        self.news, self.review_at, self.reviews, self.salient = state["reviews"]
        self.surge = Surge(*state.get("surge", ()))
