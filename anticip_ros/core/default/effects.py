"""Everything that is kept about one event type as an effect."""

from typing import Any

from anticip_ros.core.default.background import Background
from anticip_ros.core.default.causes import Cause, Context
from anticip_ros.core.default.history import History
from anticip_ros.core.default.pending import Pending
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
        self.news = 0.0
        """Roughly, how many occurrences and misses there have been since the last review."""
        self.review_at = 2.0
        self.reviews = 0
        self.salient = True

    def is_announced_by(self, cause: Cause, context: Context) -> bool:
        """Whether this is founded well enough to be spoken of as an expectation."""
        if not cause.plain.established:
            return False
        if cause.name != self.name:
            return True
        return context.reliability.chance > 0.8 and cause.delays.is_sharp

    def state(self) -> dict[str, Any]:
        return {
            "causes": [cause.state() for cause in self.causes.values()],
            "pending": self.pending.state(),
            "background": self.background.state(),
            "reviews": [self.news, self.review_at, self.reviews, self.salient],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.causes = {cause.name: cause for cause in map(Cause.from_state, state["causes"])}
        self.pending.restore(state["pending"], self.causes)
        self.background.restore(state["background"])
        self.news, self.review_at, self.reviews, self.salient = state["reviews"]
