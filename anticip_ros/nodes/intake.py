"""Sheds floods of the events that anyone may send. It knows nothing of ROS."""

import time
from collections import Counter
from collections.abc import Collection

MAX_RATE = 10_000
"""Events in a real second."""
MAX_OPEN_TYPES = 500
"""New names are taken until the model has this many, so that the robot's own still find room."""


class Intake:
    def __init__(self, known: Collection[str], reserved: Collection[str]) -> None:
        """`known` is a live view of the model's event types. `reserved` names always have room."""
        self.shed: Counter[str] = Counter()
        self._known, self._reserved = known, reserved
        self._admitted: set[str] = set()
        self._allowance, self._refilled = float(MAX_RATE), time.monotonic()

    def admits(self, name: str) -> bool:
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._refilled) * MAX_RATE, MAX_RATE)
        self._refilled = now
        if self._allowance < 1:
            self.shed[f"there are over {MAX_RATE} a second"] += 1
            return False
        self._allowance -= 1
        if name in self._known or name in self._admitted or name in self._reserved:
            return True
        if max(len(self._known), len(self._admitted)) >= MAX_OPEN_TYPES:
            self.shed[f"they are new names, and the model has {MAX_OPEN_TYPES} already"] += 1
            return False
        self._admitted.add(name)
        return True
