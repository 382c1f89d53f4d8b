"""Detectors of a signal that becomes something else: a new value, or a jump."""

import math
from dataclasses import dataclass
from typing import Any

from anticip_ros.core.variables import UNKNOWN
from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.detectors.base import FAR, Detector, label

WARM_UP = 20
MEMORY = 50
"""Samples that the level and the noise of a jump are averaged over."""
SIGMA_PER_DEVIATION = math.sqrt(math.pi / 2)
MOST_CHURN = 0.2
SPARSE_GAP = 1.5
"""A whole number that is sent less often than this is taken as a setting, not a measurement."""


@dataclass
class Change(Detector):
    """`name/<value>` when the value changes, or just `name` with `change: any`.

    Values beyond the first `most` different ones are shed.
    """

    change: str = "value"
    most: int = 32

    def __post_init__(self) -> None:
        self.refuse_negative("most")
        if self.change not in ("value", "any"):
            raise not_found("kind of change", self.change, ("value", "any"))
        self._value: Any = None
        self._seen: dict[str, str] = {}

    @property
    def events(self) -> tuple[str, ...]:
        return (self.name,) if self.change == "any" else ()

    @property
    def values(self) -> dict[str, str]:
        return dict(self._seen)

    def start(self, value: Any, time: float) -> None:
        self._value = value
        if self.change == "value":
            text = label(value)
            if len(self._seen) < self.most:
                self._seen[text] = f"{self.name}/{text}"
            self.state = text if text in self._seen else UNKNOWN

    def update(self, value: Any, time: float) -> str | None:
        if value == self._value:
            return None
        self.start(value, time)
        if self.change == "any":
            return self.name
        event = self._seen.get(label(value))
        self.shed += event is None
        return event

    def forget(self, value: Any) -> None:
        """Take a value that is too fleeting to be a state."""
        self._value, self.state = value, self.state and UNKNOWN


@dataclass
class Jump(Detector):
    """`name` when the value leaves its recent level by `jump` times its noise, and by `at_least`.

    A jump downwards is named `down`, if that is given. After a jump it rests for `rest` seconds.
    """

    jump: float = 8.0
    at_least: float = 0.0
    down: str = ""
    only_up: bool = False
    rest: float = 0.3

    def __post_init__(self) -> None:
        self.refuse_negative("at_least", "rest")
        if not self.jump > 0:
            raise InputError("`jump` is a number of standard deviations above 0, such as 8.")
        self._factor = self.jump * SIGMA_PER_DEVIATION
        self._level = self._deviation = 0.0
        self._count = 0
        self._ready = -math.inf

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.name, self.down)))

    def update(self, value: Any, time: float) -> str | None:
        offset = value - self._level
        size = abs(offset)
        if size <= self.at_least and self._count >= MEMORY:
            self._level += offset / MEMORY
            self._deviation += (size - self._deviation) / MEMORY
            return None
        if size >= FAR:
            return None
        flawless = self._count >= 2 and not self._deviation
        limit = self._factor * self._deviation if self._count >= WARM_UP or flawless else math.inf
        if size > limit and size > self.at_least:
            self._level = value
            if time < self._ready:  # It is still on the move, which is no jump but its way.
                self._deviation += size / MEMORY
                self._ready = time + self.rest
                return None
            if offset < 0 and self.only_up:
                return None
            self._ready = time + self.rest
            return self.down if offset < 0 and self.down else self.name
        self._count = min(self._count + 1, MEMORY)
        self._level += offset / self._count
        if self._count > 1:
            self._deviation += (size - self._deviation) / (self._count - 1)
        return None


@dataclass
class Number(Detector):
    """For a number of unknown meaning: a mode gives `name/<value>`, a measurement gives jumps.

    A mode is a small whole number that mostly stays as it is.
    """

    def __post_init__(self) -> None:
        self._mode = Change(self.name)
        self._jump = Jump(f"{self.name}/up", down=f"{self.name}/down")
        self._value: Any = None
        self._last_time = math.inf
        self._is_whole = True
        self._churn, self._count = 0.0, 0

    @property
    def events(self) -> tuple[str, ...]:
        return self._jump.events

    @property
    def values(self) -> dict[str, str]:
        return self._mode.values

    def update(self, value: Any, time: float) -> str | None:
        if abs(value) >= FAR:
            return None
        previous, self._value = self._value, value
        gap, self._last_time = time - self._last_time, time
        self._is_whole = self._is_whole and value == int(value)
        # The last digit of a reading may flicker after a long time of standing still.
        self._jump.at_least = max(1.5 * self._is_whole, 0.02 * abs(value))
        jumped = self._jump.update(value, time)
        is_mode = self._is_whole and abs(value) < 100
        if previous is None:
            self._mode.start(value, time) if is_mode else self._mode.forget(value)
            self.state = self._mode.state
            return None
        if is_mode and gap > SPARSE_GAP:
            return self.expire(time)
        churn, self._count = self._churn, min(self._count + 1, MEMORY)
        self._churn += ((value != previous) - churn) / self._count
        if value == previous:
            return None
        self.deadline = math.inf
        if not is_mode or churn > MOST_CHURN:
            self._mode.forget(value)
            self.state = self._mode.state
            return jumped if self._count >= WARM_UP or not self._is_whole else None
        if {value, previous} == {0, 1}:  # A flag, whose shortest pulse counts.
            return self.expire(time)
        self.deadline = time + 2.5 * gap  # A flicker does not last three messages.
        return None

    def expire(self, time: float) -> str | None:
        event = self._mode.update(self._value, time)
        self.shed, self.state = self._mode.shed, self._mode.state
        return event
