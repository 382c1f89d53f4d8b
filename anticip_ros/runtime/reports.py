"""What the nodes tell each other. Times are in seconds on the robot's clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from anticip_ros.core.events import Event
from anticip_ros.core.results import Expectation
from anticip_ros.core.variables import Observation, Samples


@dataclass(frozen=True, slots=True)
class Events:
    """Events from one source. An empty batch promises that no more will come before `time`."""

    source: str
    time: float
    events: tuple[Event, ...] = ()


@dataclass(frozen=True, slots=True)
class Observations:
    """All that perception passes on, in one order. None will come that is earlier than `time`."""

    time: float
    observations: tuple[Observation, ...] = ()
    samples: Samples = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class States:
    """The value of each state as of the latest message, with no wait for reordering."""

    time: float
    values: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Expectations:
    time: float
    expectations: tuple[Expectation, ...] = ()


@dataclass(frozen=True, slots=True)
class Decided:
    """A choice of action. With no action, it only says that the anticipation node is alive."""

    time: float
    action: str = ""
    value: float = 0.0
    reason: str = ""
    advice: bool = False
    """True for what a disarmed robot would have done. It is never carried out."""


@dataclass(frozen=True, slots=True)
class Inputs:
    """What the perception node knows that should keep the robot still."""

    time: float
    stale: tuple[str, ...] = ()
    """The required sensors that tell nothing new."""
    overriding: tuple[str, ...] = ()
    """The topics on which someone else is driving."""
    lost: str = ""
    """In words, what the robot depends on and can no longer sense."""
    awaited: str = ""
    """Likewise, what it has not sensed yet."""
    hazards: tuple[str, ...] = ()
    """The events with a reflex whose state holds now."""
    unknown: tuple[str, ...] = ()
    """Those whose state cannot be told now."""
    fired: tuple[str, ...] = ()
    """The events with a reflex that have happened since the last report."""

    def differs_from(self, earlier: "Inputs") -> bool:
        return bool(self.fired) or self != replace(earlier, time=self.time)


@dataclass(frozen=True, slots=True)
class Sensors:
    """How the sensors have published so far."""

    time: float
    steady: Mapping[str, float]
    """The topics that have never paused, and the silence to allow each."""
    resolutions: Mapping[str, float]
    """How finely each of their events is timed."""


@dataclass(frozen=True, slots=True)
class Acting:
    """The state of the action node."""

    time: float
    armed: bool = False
    ready: bool = False
    """Whether it would carry out a decision now."""
    doing: str = ""
    """The action or reflex that is running."""
    reason: str = ""
    """Why it keeps the robot still, if it does."""
    answered: float = 0.0
    """The time of the latest decision that it has started or turned down."""
    interruptions: int = 0
    """How often it has cut a movement short."""
    unavailable: tuple[str, ...] = ()
    """The actions that nobody would receive."""


@dataclass(frozen=True, slots=True)
class Health:
    """One line on /diagnostics."""

    name: str
    level: str
    """One of ok, warn and error."""
    text: str
    values: tuple[tuple[str, object], ...] = ()
