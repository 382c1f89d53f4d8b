"""The deadlines after which an expected event counts as missed."""

import heapq
from typing import Any

from anticip_ros.core.events import Event, missed


class Omissions:
    def __init__(self) -> None:
        self._queue: list[tuple[float, str]] = []
        self._awaited: dict[str, list[float]] = {}

    def expect(self, event: str, deadline: float) -> None:
        heapq.heappush(self._queue, (deadline, event))
        self._awaited.setdefault(event, []).append(deadline)

    def deadlines(self, event: str) -> list[float]:
        return list(self._awaited.get(event, ()))

    def settle(self, event: str, deadline: float) -> bool:
        """Stop waiting for one occurrence, and say whether it was still awaited."""
        awaited = self._awaited.get(event, [])
        if deadline not in awaited:
            return False
        awaited.remove(deadline)
        return True

    def pop_due(self, time: float) -> Event | None:
        """The earliest omission whose deadline lies before `time`."""
        while self._queue and self._queue[0][0] < time:
            deadline, event = heapq.heappop(self._queue)
            if self.settle(event, deadline):
                return Event(missed(event), deadline)
        return None

    def clear(self) -> None:
        self._queue.clear()
        self._awaited.clear()

    def state(self) -> dict[str, Any]:
        return {event: list(deadlines) for event, deadlines in self._awaited.items()}

    def restore(self, state: dict[str, Any]) -> None:
        for event, deadlines in state.items():
            for deadline in deadlines:
                self.expect(event, deadline)
