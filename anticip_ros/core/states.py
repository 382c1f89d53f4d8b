"""Events that begin a state, which lasts until a rival event ends it.

With no config, such an event is named `<source>/<state>`. Perception makes these names, and the
watchdog reads them: an effect that already holds cannot come again, so it is not missing.
"""

import math
import re
from collections.abc import Collection, Iterable

DRIVE = ("backward", "stop", "forward")
STEER = ("right", "straight", "left")
MOTIONS = DRIVE + STEER
AXIS = ("negative", "centre", "positive")
DISTANCE = ("clear", "near")
HEALTH = ("ok", "warn", "error", "stale")

RIVALS = (
    *((middle, low, high) for low, middle, high in (DRIVE, STEER, AXIS)),
    HEALTH,
    ("false", "true"),
    DISTANCE,
    ("level", "tilted"),
    ("still", "moving"),
    ("charged", "low"),
    ("not_charging", "charging"),
    ("released", "pressed"),
)
"""The state of rest comes first."""

SILENT = "silent"
COMMAND_TOPIC = re.compile(r"cmd|command|teleop|joy|key|nav_vel|input|setpoint|reference|smooth")


def source_of(name: str) -> str:
    return name.rpartition("/")[0]


def state_of(name: str) -> str:
    return name.rpartition("/")[2] if "/" in name else ""


def is_motion(name: str) -> bool:
    return state_of(name) in MOTIONS


def is_command(name: str) -> bool:
    return is_motion(name) and COMMAND_TOPIC.search(name) is not None


def is_echo(command: str, motion: str) -> bool:
    """Whether `motion` is the measured one that `command` asks for."""
    return is_command(command) and not is_command(motion) and state_of(command) == state_of(motion)


class States:
    """Which state of each group holds. Until an event says otherwise, it is the one of rest."""

    def __init__(self) -> None:
        self.groups: dict[str, tuple[str, ...]] = {}
        self._current: dict[str, tuple[str, float]] = {}

    def define(self, names: Collection[str], declared: Iterable[Iterable[str]] = ()) -> None:
        """A name is a state if a config says so, or if one of its rivals is among `names` too."""
        groups = [tuple(group) for group in declared]
        for source in {source_of(name) for name in names} - {""}:
            for rivals in RIVALS:
                group = tuple(f"{source}/{state}" for state in rivals)
                if sum(name in names for name in group) > 1:
                    groups.append(group)
        self.groups = {name: group for group in groups for name in group}

    def holding(self, name: str) -> tuple[str, float]:
        """The state that holds in the group of `name`, and since when. Empty if it has none."""
        rest = self.groups.get(name, ("",))[0]
        return self._current.get(rest, (rest, -math.inf))

    def enter(self, name: str, time: float) -> None:
        if group := self.groups.get(name):
            self._current[group[0]] = (name, time)

    def is_combined(self, motion: str, since: float) -> bool:
        """Whether the source of a drive has also steered since then, or the other way round."""
        other = f"{source_of(motion)}/{(STEER if state_of(motion) in DRIVE else DRIVE)[1]}"
        state, began = self.holding(other)
        return state not in ("", other) or began > since

    def is_joint(self, name: str) -> bool:
        """A motion of one wheel or joint, which drive and steering both have a part in."""
        return state_of(name) in DRIVE and f"{source_of(name)}/{STEER[1]}" not in self.groups

    def clear(self) -> None:
        self._current.clear()
