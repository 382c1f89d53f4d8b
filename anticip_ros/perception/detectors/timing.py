"""Detectors of when messages come, whatever they hold."""

import math
from dataclasses import dataclass
from typing import Any

from anticip_ros.errors import InputError
from anticip_ros.perception.detectors.base import Detector

STREAM_GAP = 0.25
STREAM_LENGTH = 4
STREAM_BREAK = 0.5
MESSAGES_TO_LEARN_RATE = 6


def tolerated_gap(longest: float) -> float:
    """How long a topic may be silent, given the longest gap that it has had in good health."""
    return 1.5 * longest + 0.4


class Stream:
    """Tells messages that are repeated while something lasts from those sent once."""

    __slots__ = ("_last", "_length")

    def __init__(self) -> None:
        self._last = -math.inf
        self._length = 0

    @property
    def breaks_at(self) -> float:
        return self._last + STREAM_BREAK if self._length >= STREAM_LENGTH else math.inf

    def resumes(self, time: float) -> bool:
        """Note a message. True if it is the first since a stream broke off."""
        if time - self._last < STREAM_GAP:
            self._last = time
            self._length += 1
            return False
        broke = time >= self.breaks_at
        self._last, self._length = time, 1
        return broke


@dataclass
class Silence(Detector):
    """`name` when no value has come for `silent_after` seconds, and `ends` when one does again.

    With no `silent_after`, the limit follows the longest gap so far.
    """

    silent_after: float | None = None
    ends: str = ""

    def __post_init__(self) -> None:
        if self.silent_after is not None and not self.silent_after > 0:
            raise InputError("`silent_after` must be more than 0 seconds.")
        self._limit = self.silent_after or math.inf
        self._silent = False
        self._last = math.inf
        self._longest = 0.0
        self._to_learn = 0 if self.silent_after else MESSAGES_TO_LEARN_RATE

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.name, self.ends)))

    @property
    def values(self) -> dict[str, str]:
        return {"false": self.ends, "true": self.name}

    def update(self, value: Any, time: float) -> str | None:
        if self._to_learn or time - self._last > self._longest:
            self._learn(time - self._last)
        self._last = time
        self.deadline, self.state = time + self._limit, "false"
        if self._silent:
            self._silent = False
            return self.ends or None
        return None

    def expire(self, time: float) -> str | None:
        self._silent, self.state = True, "true"
        return self.name

    def _learn(self, gap: float) -> None:
        # An outage must not become the measure of the next one.
        self._longest = min(gap, 1.5 * self._longest) if self._silent else max(gap, self._longest)
        self._to_learn = max(0, self._to_learn - 1)
        if not self._to_learn:
            self._limit = self.silent_after or tolerated_gap(self._longest)


@dataclass
class Message(Detector):
    """`name` for every value, but at most once in `rest` seconds."""

    rest: float = 0.0

    starts_at_rest = True

    def __post_init__(self) -> None:
        self.refuse_negative("rest")
        self._ready = -math.inf

    def update(self, value: Any, time: float) -> str | None:
        if time < self._ready:
            return None
        self._ready = time + self.rest
        return self.name


@dataclass
class Released(Detector):
    """Another detector, on a topic that is silent when its value is zero."""

    inner: Detector
    release_after: float

    starts_at_rest = True

    def __post_init__(self) -> None:
        self._release_at = math.inf
        self.inner.start(0, -math.inf)
        self.state = self.inner.state

    @property
    def events(self) -> tuple[str, ...]:
        return self.inner.events

    @property
    def values(self) -> dict[str, str]:
        return self.inner.values

    @property
    def rest_value(self) -> str:
        return self.inner.rest_value

    def update(self, value: Any, time: float) -> str | None:
        self._release_at = time + self.release_after
        return self._passed_on(self.inner.update(value, time))

    def expire(self, time: float) -> str | None:
        if self.inner.deadline <= time:
            self.inner.deadline = math.inf
            return self._passed_on(self.inner.expire(time))
        self._release_at = math.inf
        return self._passed_on(self.inner.update(0, time))

    def _passed_on(self, event: str | None) -> str | None:
        self.deadline, self.shed = min(self._release_at, self.inner.deadline), self.inner.shed
        self.state = self.inner.state
        return event
