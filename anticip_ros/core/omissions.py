"""The deadlines after which an expected event counts as missed."""

import heapq

from anticip_ros.codec import stored
from anticip_ros.core.events import Event, missed


@stored("omissions", "_awaited")
class Omissions:
    def __init__(self) -> None:
        self._queue: list[tuple[float, str]] = []
        self._awaited: dict[str, list[float]] = {}

    def rebuild(self) -> None:
        self._queue = sorted(
            (time, event) for event, times in self._awaited.items() for time in times
        )

    def expect(self, event: str, deadline: float) -> None:
        heapq.heappush(self._queue, (deadline, event))
        self._awaited.setdefault(event, []).append(deadline)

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
