"""Detectors of a value that becomes true or false."""

import math
from dataclasses import dataclass
from typing import Any

from anticip_ros.errors import not_found
from anticip_ros.perception.detectors.base import Detector
from anticip_ros.perception.detectors.timing import Stream


@dataclass
class Edge(Detector):
    """`name` when the value becomes true (not zero, not empty), and `ends` when it is false again.

    `edge: falling` swaps the two, and `edge: both` gives `name` each time.
    """

    edge: str = "rising"
    ends: str = ""
    dwell: float = 0.0

    def __post_init__(self) -> None:
        self.refuse_negative("dwell")
        names = {
            "rising": (self.ends, self.name),
            "falling": (self.name, self.ends),
            "both": (self.name, self.name),
        }
        if self.edge not in names:
            raise not_found("edge", self.edge, names)
        self._names = names[self.edge]
        self._state = False

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, self._names)))

    @property
    def values(self) -> dict[str, str]:
        if self.edge == "both":
            return {}
        # "True" is always the state that the entry is named after.
        return {"false": self.ends, "true": self.name}

    def start(self, value: Any, time: float) -> None:
        self._set(bool(value))

    def update(self, value: Any, time: float) -> str | None:
        if not self.state:
            self._set(self._state)
        if bool(value) == self._state:
            self.deadline = math.inf
        elif not self.dwell:
            return self.expire(time)
        elif self.deadline == math.inf:
            self.deadline = time + self.dwell
        return None

    def expire(self, time: float) -> str | None:
        self._set(not self._state)
        return self._names[self._state] or None

    def _set(self, state: bool) -> None:
        self._state = state
        if self.edge != "both":
            self.state = "true" if state == (self.edge == "rising") else "false"


@dataclass
class Flag(Edge):
    """An edge of a topic that may be a contact: if it only ever streams true, silence is false."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._stream: Stream | None = Stream()

    def update(self, value: Any, time: float) -> str | None:
        event = super().update(value, time)
        if not value:
            self._stream = None
        elif self._stream and self._state:
            self._stream.resumes(time)
            self.deadline = self._stream.breaks_at
        return event
