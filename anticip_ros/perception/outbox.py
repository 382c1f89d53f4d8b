"""Holds observations back until none can come before them."""

import heapq
import itertools
import math

from anticip_ros.core.events import Event
from anticip_ros.core.variables import Declaration, Observation, State

LONGEST_DOUBT = 1.0
"""The most seconds, beyond `reorder`, for which all wait on a change that is not yet certain."""
RANKS = {Declaration: 0, State: 1, Event: 2}

Date = tuple[float, int]
"""A time, and the number of the message that it came from."""


class Outbox:
    def __init__(self, reorder: float) -> None:
        self.now = -math.inf
        self.message_number = 0
        self.waiting: list[tuple[float, int, int, int, Observation]] = []
        self.onsets: dict[object, Date] = {}
        """Of the changes that are not yet certain, by whoever is judging each."""
        self._reorder = reorder
        # Whoever turns reordering off wants no event to wait at all.
        self._patience = reorder and reorder + LONGEST_DOUBT
        self._flushed = -math.inf
        self._order = itertools.count()

    @property
    def settled(self) -> float:
        """No observation earlier than this will come."""
        doubted = max(self._first_onset, self.now - self._patience)
        return max(min(self.now - self._reorder, doubted), self._flushed)

    @property
    def due(self) -> float:
        """When the first observation that is waiting can come out."""
        if not self.waiting:
            return math.inf
        time = self.waiting[0][0]
        return time + (self._reorder if time < self._first_onset else self._patience)

    def date(self, time: float) -> Date:
        """Of something that the present message says happened at this time."""
        return max(time, self.now - self._reorder), self.message_number

    def put(self, observation: Observation, message_number: int) -> None:
        rank = RANKS[type(observation)]
        entry = observation.time, message_number, rank, next(self._order), observation
        heapq.heappush(self.waiting, entry)

    def release(self) -> list[Observation]:
        released = []
        while self.waiting and (self.waiting[0][0] <= self._flushed or self.due <= self.now):
            released.append(heapq.heappop(self.waiting)[-1])
            self._flushed = max(self._flushed, released[-1].time)
        return released

    def flush(self) -> list[Observation]:
        self._flushed = self.now
        return self.release()

    @property
    def _first_onset(self) -> float:
        return min(self.onsets.values())[0] if self.onsets else math.inf
