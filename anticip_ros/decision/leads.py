"""Tries that a reward followed. Any recent event may be why, so each is repeated by itself."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

REPEATS = 3
"""A lead is dropped after about so many in a row have brought nothing."""
CHANCES = 6
"""Or after so many occurrences of its situation, which may come too often to wait out its lag."""
SLACK = 0.5
"""Seconds by which a repeat, and its reward, may be off: the longest between two decisions."""
MOST_HUNTS = 6
"""So many occurrences of a reward give leads. One that comes by chance must not cost for ever."""

Lags = Iterable[tuple[str, float]]
"""The recent events, each with the seconds since it."""


@dataclass
class Lead:
    situation: str
    action: str
    lag: float
    """From the situation to the action."""
    wait: float
    """From the action to the reward."""
    paid_at: int
    """How often the situation had been seen when it last paid."""
    failures: int = 0

    def is_alive(self, seen: int) -> bool:
        return self.failures < REPEATS and seen <= self.paid_at + CHANCES

    def is_due(self, lag: float) -> bool:
        """After a failure it is sooner, since the lucky try may have been only just in time."""
        return 0 <= lag - (self.lag - SLACK * (self.failures % 2)) <= SLACK


class Leads:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        self._leads: dict[tuple[str, str], Lead] = {}
        self._hunts: Counter[str] = Counter()
        self._repeat: tuple[Lead, float] | None = None
        """The latest one, and when its reward should come."""

    def add(self, reward: str, leads: Iterable[Lead]) -> None:
        self._hunts[reward] += 1
        if self._hunts[reward] <= MOST_HUNTS:
            self._leads.update({(lead.situation, lead.action): lead for lead in leads})

    def due(self, lags: Lags, actions: Sequence[str]) -> Lead | None:
        return next((lead for lead, lag in self._live(lags, actions) if lead.is_due(lag)), None)

    def is_under_way(self, lags: Lags, actions: Sequence[str]) -> bool:
        """Whether a repeat, or its reward, is coming up."""
        return any(lag <= lead.lag + lead.wait for lead, lag in self._live(lags, actions))

    def note_action(self, action: str, lags: Lags, time: float) -> None:
        if lead := self.due(lags, [action]):
            lead.failures += 1  # Until its reward comes.
            self._repeat = lead, time + lead.wait

    def confirm(self, time: float) -> bool:
        """Whether a reward at this time is the one that a repeat was waiting for."""
        if self._repeat is None or abs(time - self._repeat[1]) > SLACK:
            return False
        lead, self._repeat = self._repeat[0], None
        lead.failures = (lead.failures - 1) % 2  # It keeps the timing that paid.
        lead.paid_at = self._counts[lead.situation]
        return True

    def new_episode(self) -> None:
        self._repeat = None

    def _live(self, lags: Lags, actions: Sequence[str]) -> Iterator[tuple[Lead, float]]:
        for situation, lag in lags if self._leads else ():
            for action in actions:
                lead = self._leads.get((situation, action))
                if lead and lead.is_alive(self._counts[situation]):
                    yield lead, lag
