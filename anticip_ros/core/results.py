"""What a model answers with. Times and delays are in seconds."""

from dataclasses import dataclass
from typing import NamedTuple

from anticip_ros.core.sequences import Sequence


@dataclass(frozen=True, slots=True)
class Relation:
    """The paper's two confidences for a pair of events."""

    tau: float
    """How much the cause sharpens the time of the effect (equation 5)."""
    kappa: float
    """How much the two belong together, whatever the delay (equation 9)."""


@dataclass(frozen=True, slots=True)
class Link:
    """`cause` brings `effect`. A cause that prevents `b` has the effect `missed(b)`."""

    cause: str
    effect: str
    delay: float
    """The typical delay."""
    probability: float
    """How often the cause brings the effect."""
    earliest: float
    """The shortest delay to expect."""
    latest: float
    """The longest delay to expect."""
    tau: float
    kappa: float
    evidence: float
    """In bits."""
    trials: int
    """How many occurrences of the cause the figures rest on."""


class Rule(NamedTuple):
    """What a planner needs of a link, or of a candidate that forecasts already include."""

    cause: str
    effect: str
    chance: float
    """Of the effect, once the cause has happened."""
    otherwise: float
    """Of the same effect, had the cause's sequence been left unfinished."""
    anchor: str
    """The event of the cause from which `delay` and `latest` are counted."""
    delay: float
    latest: float
    trials: int
    sequence: Sequence | None
    """If the cause is a sequence, the window in which it has this effect."""


class TrackRecord(NamedTuple):
    """The finished trials of a link that began while its effect's state had one value."""

    cause: str
    effect: str
    before: str
    """That value. Empty if the effect is no state."""
    delays: tuple[float, ...]
    """Of those that brought the effect."""
    misses: int
    is_whole: bool
    """False if there were earlier trials, which are no longer kept."""

    @property
    def trials(self) -> int:
        return len(self.delays) + self.misses


@dataclass(frozen=True, slots=True)
class DelayDistribution:
    """When a link's effect comes, given that it does: `masses[i]` lies between two `edges`."""

    edges: tuple[float, ...]
    masses: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class CalibrationBin:
    """Of `count` causes that were given about the `predicted` chance, the share that worked."""

    predicted: float
    observed: float
    count: int


@dataclass(frozen=True, slots=True)
class Expectation:
    """`event` is still to come, with this probability, between `earliest` and `latest`."""

    event: str
    cause: str
    probability: float
    earliest: float
    due: float
    latest: float
    cause_time: float

    @property
    def reason(self) -> str:
        return (
            f"{self.event} expected {self.due - self.cause_time:.3g} s after {self.cause}"
            f" ({self.probability:.2f})"
        )
