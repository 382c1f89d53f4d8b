"""The variables behind bare event names, as an event log has them.

Automatic perception names an event `<source>/<value>`. Two values of one source, such as
`odom/forward` and `odom/stop`, show that they are a state's.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from operator import attrgetter

from anticip_ros.core.events import Event
from anticip_ros.core.variables import UNKNOWN, Role, Variable
from anticip_ros.core.world import World
from anticip_ros.perception.automatic import AXIS, COMMAND_TOPIC, DRIVE, HEALTH, SILENT, STEER

SETTLING = 1.0
"""A command this soon after a log's start may have been carried out before it."""
FLAGS = (
    ("false", "true"),
    ("clear", "near"),
    ("level", "tilted"),
    ("still", "moving"),
    ("charged", "low"),
    ("not_charging", "charging"),
    ("released", "pressed"),
    ("back", SILENT),
)
"""The endings of the events for false and for true."""


def conventional_variables(names: Collection[str]) -> Iterator[Variable]:
    """The states that automatic perception would have declared for these events."""
    endings: dict[str, set[str]] = {}
    for name in names:
        source, _, ending = name.rpartition("/")
        endings.setdefault(source, set()).add(ending)
    endings.pop("", None)
    for source, seen in endings.items():
        yield from _flags(source, seen)
        yield from _bands(source, seen)


def starting_values(world: World, events: Sequence[Event]) -> dict[str, str]:
    """How the states were before a log's first event: at rest, unless the log says otherwise."""
    firsts = {each.variable.name: each for each in (world.meaning(x.name) for x in events[::-1])}
    # What first comes to rest was in the middle of something.
    values = {
        name: UNKNOWN if first.is_rest else first.variable.rest
        for name, first in firsts.items()
        if first.is_state and first.variable.rest
    }
    opening = takewhile(lambda each: each.time < events[0].time + SETTLING, events)
    for command in filter(attrgetter("is_command"), (world.meaning(name) for name, _ in opening)):
        for motion in filter(command.is_like, world.meanings.values()):
            if not motion.is_command and firsts.get(motion.variable.name) != motion:
                values[motion.variable.name] = motion.value
    return values


def _flags(source: str, seen: set[str]) -> Iterator[Variable]:
    for false, true in FLAGS:
        if {false, true} <= seen or true == SILENT in seen:
            yield Variable(
                f"{source}/{true}".removesuffix("/true"),
                "state",
                source,
                role="liveness" if true == SILENT else "measurement",
                quantity="distance" if true == "near" else "",
                values=("false", "true"),
                events=(f"{source}/{false}", f"{source}/{true}"),
                rest="false",
            )


def _bands(source: str, seen: set[str]) -> Iterator[Variable]:
    role: Role = "command" if COMMAND_TOPIC.search(source) else "measurement"
    # A joint's events have its topic before its name, and a joint does not steer.
    is_joint = "joint" in source.rpartition("/")[0] and not seen.intersection(STEER)
    for values, rest, name, quantity in (
        (DRIVE, DRIVE[1], *((source, "joint") if is_joint else (f"{source}/speed", "speed"))),
        (STEER, STEER[1], f"{source}/turn", "turn"),
        (AXIS, AXIS[1], source, ""),
        (HEALTH, HEALTH[0], source, ""),
    ):
        if len(seen.intersection(values)) > 1:
            events = tuple(f"{source}/{value}" for value in values)
            own_role = role if quantity else "measurement"
            yield Variable(name, "state", source, own_role, quantity, values, events, rest)
