"""Everything that is kept about one event type as an effect."""

from anticip_ros.codec import stored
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


@stored("effect", "name row causes association background mixture changed_at new_data refits")
class Effect:
    def __init__(self, name: str, row: int, history: History, memory: ShortTermMemory) -> None:
        self.name, self.row = name, row
        self.causes: dict[str, Cause] = {}
        self.association = Association(history.grid)
        self.background = Background(history, memory)
        self.mixture: Mixture | None = None
        self.changed_at = 0.0
        """The moment in the history from which its causes are fitted."""
        self.unfitted = 0.0
        """Roughly, how many occurrences and misses there have been since the last refit."""
        self.refits = 0
        self.rebuild()

    def rebuild(self) -> None:
        self.is_omission = missed_event(self.name) is not None
        # The rest is the scheduler's.
        self.refit_at, self.salient, self.cusum = 2.0, True, Cusum()
        self.being_fitted = 0.0

    @property
    def new_data(self) -> float:
        """All that no finished refit has seen. A refit that is under way is not saved."""
        return self.unfitted + self.being_fitted

    @new_data.setter
    def new_data(self, amount: float) -> None:
        self.unfitted = amount

    def is_announced_by(self, cause: Cause, context: Context) -> bool:
        """Whether this is founded well enough to be spoken of as an expectation."""
        if not cause.plain.established or cause.is_habit:
            return False
        if not cause.is_rhythm:
            return True
        return context.reliability.chance > 0.8 and cause.delays.is_sharp

    def weight(self, cause: Cause) -> float:
        """How much of a cause's hazard forecasts use. The mixture has the rest."""
        mixture = self.mixture
        return 1 - mixture.weight if mixture and cause.name in mixture.replaces else 1.0

    def unprompted(self, now: float, within: float) -> float:
        """As `Background.expected`, with the mixture's second component."""
        expected = self.background.expected(now, within)
        if mixture := self.mixture:
            expected += mixture.weight * (mixture.background.expected(now, within) - expected)
        return expected
