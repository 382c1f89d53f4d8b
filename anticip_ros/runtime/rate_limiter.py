"""Sheds floods of the events that anyone may send. It knows nothing of ROS."""

from collections import Counter
from collections.abc import Collection, Sized

MAX_BACKLOG = 10_000
MAX_OPEN_TYPES = 500
"""New names are taken until the model has this many, so that the robot's own still find room."""


class RateLimiter:
    def __init__(self, backlog: Sized, known: Collection[str], reserved: Collection[str]) -> None:
        """`known` is a live view of the model's event types. `reserved` names always have room."""
        self.shed: Counter[str] = Counter()
        self._backlog, self._known, self._reserved = backlog, known, reserved
        self._admitted: set[str] = set()

    def admits(self, name: str) -> bool:
        if name in self._reserved and len(self._backlog) < 2 * MAX_BACKLOG:
            return True
        if len(self._backlog) >= MAX_BACKLOG:
            self.shed["they come faster than they can be learned"] += 1
            return False
        if name in self._known or name in self._admitted:
            return True
        if max(len(self._known), len(self._admitted)) >= MAX_OPEN_TYPES:
            self.shed[f"they are new names, and the model has {MAX_OPEN_TYPES} already"] += 1
            return False
        self._admitted.add(name)
        return True
