"""Everything that is kept about one event type as an effect."""

from typing import Any

from anticip_ros.core.default.causes import Cause, Context
from anticip_ros.core.default.history import History
from anticip_ros.core.default.pending import Pending

FIRM = 0.5
"""From this chance up, an effect that does not come is an omission."""
STEADY_RHYTHM = 0.4
"""The widest window, as a share of the period, in which an event is expected from itself."""


class Effect:
    def __init__(self, name: str, row: int, history: History) -> None:
        self.name, self.row, self._history = name, row, history
        self.causes: dict[str, Cause] = {}
        self.pending = Pending(history.lattice)
        self.count = 0.0
        self.unexplained = 0.0
        self.counted_since = 0.0
        """The `History.lived` from which `count` and `unexplained` run."""
        self.news = 0.0
        """Roughly, how many occurrences and misses there have been since the last review."""
        self.review_at = 2.0
        self.reviews = 0
        self.salient = True

    def background(self) -> float:
        """Occurrences per second that no cause explains."""
        return (self.unexplained + 0.5) / (self._history.lived - self.counted_since + 1)

    def mean_rate(self) -> float:
        return (self.count + 0.5) / (self._history.lived - self.counted_since + 1)

    def is_announced_by(self, cause: Cause, context: Context) -> bool:
        """Whether this is founded well enough to be spoken of as an expectation."""
        if not cause.plain.established:
            return False
        delays = cause.delays
        return cause.name != self.name or (
            context.reliability.chance > 0.8
            and delays.quantile(0.95) - delays.quantile(0.05) < STEADY_RHYTHM * delays.typical / 2
        )

    def state(self) -> dict[str, Any]:
        return {
            "causes": [cause.state() for cause in self.causes.values()],
            "pending": self.pending.state(),
            "rates": [self.count, self.unexplained, self.counted_since],
            "reviews": [self.news, self.review_at, self.reviews, self.salient],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.causes = {cause.name: cause for cause in map(Cause.from_state, state["causes"])}
        self.pending.restore(state["pending"], self.causes)
        self.count, self.unexplained, self.counted_since = state["rates"]
        self.news, self.review_at, self.reviews, self.salient = state["reviews"]
