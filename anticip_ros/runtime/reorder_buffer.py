"""Merges the observations of several sources into one order."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator

from anticip_ros.core.events import MAX_NAME_LENGTH, Event, is_derived
from anticip_ros.core.variables import Observation
from anticip_ros.runtime.reports import Events
from anticip_ros.storage.config import MAX_REORDER

MAX_WAITING = 30_000
MAX_SOURCES = 100
MAX_EARLY = 2.0
MAX_LATE = MAX_REORDER + 2.0
"""An event that is late by less counts as having happened at the earliest time still open."""
SOURCE_TIMEOUT = 2.0

BREAK = ""
"""The name of the event that stands for the start of a new episode."""


def _anything(name: str) -> bool:
    return True


class ReorderBuffer:
    """A source that sends empty batches sets the pace: nothing is released that it could precede.

    >>> buffer = ReorderBuffer()
    >>> buffer.keep_pace("perception", 9.9, now=10.0)
    >>> buffer.add(Event("injected", 10.0), now=10.0)
    True
    >>> list(buffer.release(10.0))
    []
    >>> buffer.take(Events("perception", 10.1, (Event("seen", 9.95),)), now=10.2)
    >>> [event.name for event in buffer.release(10.2)]
    ['seen', 'injected']
    """

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        """How many events were refused, by the reason."""
        self._order = itertools.count()
        self.clear()

    def __len__(self) -> int:
        return len(self._waiting)

    def clear(self) -> None:
        self.settled = -math.inf
        """Every event before this time has been released."""
        self._waiting: list[tuple[float, int, Observation]] = []
        self._pace: dict[str, tuple[float, float]] = {}

    def take(self, batch: Events, now: float, admits: Callable[[str], bool] = _anything) -> None:
        """Add those of a batch's events that are wanted. One with no time happens now."""
        for name, time in batch.events:
            self.add(Event(name, time or now), now, admits)
        if batch.source in self._pace or (not batch.events and len(self._pace) < MAX_SOURCES):
            self.keep_pace(batch.source, batch.time, now)

    def keep_pace(self, source: str, settled: float, now: float) -> None:
        """This source will send nothing earlier than `settled`, and is waited for."""
        if now - MAX_LATE <= settled <= now + MAX_EARLY:
            self._pace[source] = (settled, now)

    def add(
        self, event: Observation, now: float, admits: Callable[[str], bool] = _anything
    ) -> bool:
        """`admits` is asked last, so that it keeps no room for a name that is refused."""
        if not 0 < len(event.name) <= MAX_NAME_LENGTH or is_derived(event.name):
            self.dropped["their names are empty, too long or the model's own"] += 1
        elif now == -math.inf or not now - MAX_LATE <= event.time <= now + MAX_EARLY:
            self.dropped["their times are not on this node's clock"] += 1
        elif len(self._waiting) >= MAX_WAITING:
            self.dropped["too many are waiting"] += 1
        elif admits(event.name):
            self.put(event)
            return True
        return False

    def put(self, event: Observation) -> None:
        """Add an event that needs no check."""
        heapq.heappush(self._waiting, (event.time, next(self._order), event))

    def release(self, now: float, hold: float = math.inf) -> Iterator[Observation]:
        """The events that nothing can precede any more, and none later than `hold`."""
        limit = min(now, hold)
        for source, (promised, heard) in list(self._pace.items()):
            if now - heard > SOURCE_TIMEOUT:
                # Nobody knows what the source missed, so nothing may count as omitted.
                del self._pace[source]
                self.put(Event(BREAK, promised))
            else:
                limit = min(limit, promised)
        while self._waiting and self._waiting[0][0] <= max(limit, self.settled):
            time, _, event = heapq.heappop(self._waiting)
            self.settled = max(self.settled, time)
            yield event if time == self.settled else event._replace(time=self.settled)
        self.settled = max(self.settled, limit)

    def release_all(self) -> list[Observation]:
        """Everything that waits, after which time may start anywhere."""
        self._pace.clear()
        events = list(self.release(math.inf))
        self.clear()
        return events

    @property
    def next_release(self) -> float:
        """When the first waiting event should come out, if the sources keep their pace."""
        if not self._waiting:
            return math.inf
        lag = max((heard - promised for promised, heard in self._pace.values()), default=0.0)
        return self._waiting[0][0] + lag
