"""What perception asks of a detector."""

import math
import re
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from anticip_ros.errors import InputError

LONGEST_LABEL = 60
FAR = 1e30
"""As good as infinite: some drivers send the largest float for no reading."""


@dataclass
class Detector(ABC):
    """Turns the values of one signal into events.

    A detector is a dataclass whose fields, after `name`, are its keys in the config. It sees only
    known values, in time order, and has no clock of its own.
    """

    name: str

    deadline = math.inf
    """Set it to have `expire` called at that time, unless a value moves it first."""
    shed = 0
    """How many events it has dropped to keep its memory bounded."""
    state = ""
    """Which of its `values` holds, once it can tell."""
    onset = math.inf
    """When a change began that it is not yet sure of. Its event will be dated from then."""
    starts_at_rest: ClassVar[bool] = False
    """If true, even a value that comes as perception starts is news, unless it was latched."""

    @abstractmethod
    def update(self, value: Any, time: float) -> str | None:
        """Take in a value, and name the event that it makes, if any."""

    def start(self, value: Any, time: float) -> None:
        """Take in a value that tells how things already were."""
        self.update(value, time)

    def expire(self, time: float) -> str | None:
        """The deadline has come, and has been cleared."""
        return None

    @property
    def events(self) -> tuple[str, ...]:
        """The names that are known before any value is."""
        return (self.name,)

    @property
    def values(self) -> dict[str, str]:
        """If it follows a state: each value, with the event of a change to it or an empty name."""
        return {}

    @property
    def rest_value(self) -> str:
        """The value that holds when nothing is going on."""
        return "false" if "false" in self.values else ""

    def refuse_negative(self, *keys: str) -> None:
        for key in keys:
            if not getattr(self, key) >= 0:
                raise InputError(f"`{key}` must be 0 or more, not {getattr(self, key)}.")


def label(value: object) -> str:
    """Any value as a short part of an event's name. Long ones end in a checksum.

    >>> label(True), label(3.0), label("Left motor: (hot)"), label("")
    ('true', '3', 'Left_motor_hot', 'empty')
    """
    if isinstance(value, bool):
        return str(value).lower()
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    word = re.sub(r"[^\w.+-]+", "_", text[: LONGEST_LABEL + 1]).strip("_")
    if len(text) > LONGEST_LABEL or (text and not word):
        checksum = zlib.crc32(text.encode(errors="replace"))
        return f"{word[: LONGEST_LABEL - 9]}_{checksum:08x}"
    return word or "empty"
