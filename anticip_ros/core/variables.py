"""What a robot shows: events that happen, states that hold, and signals that have a value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from anticip_ros.checks import checked_number
from anticip_ros.codec import stored
from anticip_ros.core.events import MAX_TIME, Event, check_name
from anticip_ros.errors import InputError, not_found

UNKNOWN = "unknown"
"""The value of a state whose sensor is blind or silent. Taking it on is no event."""

MOTIONS = ("speed", "turn", "joint")
"""The quantities that say how the robot itself moves."""

Kind = Literal["event", "state", "signal"]
Role = Literal["measurement", "command", "liveness"]


@stored("variable")
@dataclass(frozen=True, slots=True)
class Variable:
    """All that anything after perception knows about a name."""

    name: str
    kind: Kind
    topic: str = ""
    role: Role = "measurement"
    """A `liveness` state says whether its topic is publishing."""
    quantity: str = ""
    """One of `MOTIONS`, "distance", or empty for anything else."""
    values: tuple[str, ...] = ()
    """Of a state. Those of a quantity are in rising order."""
    events: tuple[str, ...] = ()
    """For each value, the event of a change to it, or an empty name if there is none."""
    rest: str = ""
    """The value that a state has when nothing is going on."""
    unit: str = ""
    period: float = 0.0
    """The seconds between two samples, or 0 if it is not sampled steadily."""

    def check(self) -> None:
        for name in (self.name, *self.values, *filter(None, self.events)):
            check_name(name)
        for field, choices in (("kind", get_args(Kind)), ("role", get_args(Role))):
            if getattr(self, field) not in choices:
                raise not_found(field, getattr(self, field), choices, where=self.name)
        if len(self.values) != len(self.events) or (self.values and self.kind != "state"):
            raise InputError(f"{self.name}: only a state has values, and one event for each.")
        if self.kind != "signal" and self.quantity in MOTIONS and self.rest not in self.values:
            raise InputError(f"{self.name}: a motion is a state, and `rest` one of its values.")
        checked_number(f"The period of {self.name}", self.period, 0, MAX_TIME)


class Meaning(NamedTuple):
    """What an event says: the variable that it belongs to, and the value that a state takes."""

    variable: Variable
    value: str = ""

    @property
    def is_state(self) -> bool:
        return self.variable.kind == "state"

    @property
    def is_motion(self) -> bool:
        return self.variable.quantity in MOTIONS

    @property
    def is_command(self) -> bool:
        return self.variable.role == "command"

    @property
    def is_rest(self) -> bool:
        return self.is_state and self.value == self.variable.rest

    @property
    def direction(self) -> int:
        """Of a motion: -1, 0 at rest, or 1."""
        place, rest = map(self.variable.values.index, (self.value, self.variable.rest))
        return (place > rest) - (place < rest)

    @property
    def tie_break(self) -> str:
        """Orders states that change together, by neither their order nor their topics' names."""
        return self.value and f"{self.value} {self.variable.name.removeprefix(self.variable.topic)}"

    def is_like(self, other: "Meaning") -> bool:
        """Whether both name the same motion, as a command to turn left and a gyro's left do."""
        same_quantity = self.is_motion and self.variable.quantity == other.variable.quantity
        return same_quantity and self.direction == other.direction


UNDECLARED = Meaning(Variable("", "event"))


class State(NamedTuple):
    """A value that a state takes with no event: its first, `UNKNOWN`, or one that has no name."""

    name: str
    time: float
    value: str


class Declaration(NamedTuple):
    """A new variable, or more about one. It comes before the observations that need it."""

    name: str
    time: float
    variable: Variable


Observation = Event | State | Declaration
"""What perception passes on, in time order."""

Samples = Mapping[str, tuple[Sequence[float], Sequence[float]]]
"""For each signal, its times and its values. They are many, so they travel in blocks."""
