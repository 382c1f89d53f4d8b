"""Events, the names of derived ones, and the limits on both."""

from typing import NamedTuple

MAX_EVENT_TYPES = 2000
MAX_NAME_LENGTH = 200
MAX_TIME = 1e10
"""Seconds either side of zero: the year 2286. Milliseconds since 1970 lie beyond it."""


class Event(NamedTuple):
    name: str
    time: float


def missed(name: str) -> str:
    """The name of the event that says that an expected `name` did not come."""
    return f"missed({name})"


def sequence(first: str, second: str) -> str:
    return f"seq({first},{second})"


def missed_event(name: str) -> str | None:
    """The event whose omission `name` reports, if it reports one."""
    return name[len("missed(") : -1] if name.startswith("missed(") and name[-1] == ")" else None


def is_derived(name: str) -> bool:
    return name.startswith(("missed(", "seq(")) and name[-1] == ")"
