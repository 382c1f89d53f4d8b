"""Events, the names of derived ones, and the limits on both."""

from numbers import Real
from typing import NamedTuple

from anticip_ros.errors import InputError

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


def check_name(event: str) -> None:
    """Refuse what cannot be the name of an observed event."""
    if not isinstance(event, str) or not 0 < len(event) <= MAX_NAME_LENGTH:
        raise InputError(
            f"An event's name is text of 1 to {MAX_NAME_LENGTH} characters, not {event!r:.60}."
        )
    if is_derived(event):
        raise InputError(f"{event!r} is a name that the model derives itself. Rename it.")


def checked_time(time: float, now: float) -> float:
    if not isinstance(time, (float, Real)) or isinstance(time, bool):
        raise InputError(f"A time is a number of seconds, not {time!r:.60}.")
    if not -MAX_TIME <= time <= MAX_TIME:
        raise InputError(f"Time {time!r:.60} is not within {MAX_TIME:g} s of zero. Give seconds.")
    if time < now:
        raise InputError(
            f"Time {time!r} is before {now!r}, which has passed."
            " Give events in order, or call new_episode() when the clock starts again."
        )
    return float(time)
