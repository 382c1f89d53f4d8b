"""The latest events that a model has learned from, to hold against the links that it has now."""

from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

MOST_ENTRIES = 20_000
"""The oldest quarter goes when there are so many."""
BREAK = ""
"""The entry between two episodes, or in the place of events that were not learned from."""


class Journal:
    def __init__(self) -> None:
        self._numbers = {BREAK: 0}
        self._events, self._times = array("H"), array("d")
        self._dropped = 0

    @property
    def end(self) -> int:
        """The place that the next entry will have. Places are never used twice."""
        return self._dropped + len(self._events)

    def add(self, event: str, time: float) -> None:
        if len(self._events) == MOST_ENTRIES:
            del self._events[: MOST_ENTRIES // 4], self._times[: MOST_ENTRIES // 4]
            self._dropped += MOST_ENTRIES // 4
        self._events.append(self._numbers.setdefault(event, len(self._numbers)))
        self._times.append(time)

    def break_off(self) -> None:
        if self._events and self._events[-1] != self._numbers[BREAK]:
            self.add(BREAK, 0.0)

    def entries(self) -> Iterator[tuple[int, str, float]]:
        """The place, event and time of each entry that there is now, the oldest first."""
        events = map(list(self._numbers).__getitem__, self._events[:])
        return zip(range(self._dropped, self.end), events, self._times[:], strict=True)

    def state(self) -> dict[str, Any]:
        return {
            "names": list(self._numbers),
            "events": np.array(self._events),
            "times": np.array(self._times),
            "dropped": self._dropped,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._numbers = {name: number for number, name in enumerate(state["names"])}
        self._events = array("H", state["events"].tolist())
        self._times = array("d", state["times"].tolist())
        self._dropped = state["dropped"]
