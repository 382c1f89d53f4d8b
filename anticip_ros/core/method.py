"""What the pipeline asks of a learning method, and what it lends to it."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from anticip_ros.core.events import MAX_EVENT_TYPES, missed_event
from anticip_ros.core.memory import ShortTermMemory
from anticip_ros.core.omissions import Omissions
from anticip_ros.core.outcomes import Outcomes, Prediction
from anticip_ros.core.results import (
    CalibrationBin,
    DelayDistribution,
    Expectation,
    Link,
    Relation,
    Rule,
    TrackRecord,
)
from anticip_ros.core.sequences import Sequences
from anticip_ros.core.variables import Variable
from anticip_ros.core.world import World

SHARED = "settings world memory sequences omissions learning actions rewarded"
"""The attributes of `Method` that a model file holds."""


class Method(ABC):
    """The internal model of the paper's figure 3.

    A method reads `world` and `memory`, adds and removes `sequences`, sets and settles the
    deadlines in `omissions`, and opens its trials in `outcomes`. The `Anticipator` fills the first
    two, and derives events from the next two.
    """

    settings_type: ClassVar[type[Any]]
    """A frozen dataclass that raises `InputError` for a bad value."""

    max_event_types: ClassVar[int] = MAX_EVENT_TYPES

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self.world = World()
        self.outcomes = Outcomes(self.world)
        self.memory = ShortTermMemory()
        self.sequences = Sequences(self.memory)
        self.omissions = Omissions()
        self.learning = True
        """While false, what is pending is still followed, and nothing is learned."""
        self.actions: set[str] = set()
        self.rewarded: set[str] = set()

    def rebuild(self) -> None:
        self.outcomes = Outcomes(self.world)
        self.restart_work()

    @abstractmethod
    def is_salient(self, event: str) -> bool:
        """Whether an observed event goes on to memory and learning. Derived ones always do."""

    @abstractmethod
    def learn(self, event: str, time: float) -> None:
        """Take in an event. Short-term memory still holds its previous occurrence."""

    def change_state(  # noqa: B027
        self, variable: Variable, before: str, time: float
    ) -> None:
        """A state in `world` has a new value. If that is an event, `learn` is called next."""

    def end_instant(self) -> None:  # noqa: B027
        """Time moves on, so every state that changed together with the last one has done so."""

    def reflect(self) -> None:  # noqa: B027
        """Called once an observed event and all that it derives are in memory."""

    def rules(self) -> list[Rule]:
        """The links, read as changes of chance. One that brings `missed(x)` averts `x`."""
        rules = []
        for link in self.links():
            averted = missed_event(link.effect)
            rules.append(
                Rule(
                    link.cause,
                    averted or link.effect,
                    chance=0.0 if averted else link.probability,
                    otherwise=link.probability if averted else 0.0,
                    anchor=link.cause,
                    delay=link.delay,
                    latest=link.latest,
                    trials=link.trials,
                    sequence=self.sequences.get(link.cause),
                )
            )
        return rules

    def track_records(self, patience: float, most_trials: int | None) -> list[TrackRecord]:
        """An effect that is up to `patience` seconds late counts as having come."""
        return []

    def withhold(self, prediction: Prediction) -> None:  # noqa: B027
        """This trial went wrong through a fault, and is not to be learned from."""

    def forget_trials(self, effect: str) -> None:  # noqa: B027
        """The effect now comes otherwise, so what it did before no longer counts."""

    def set_pooling(self, is_pooling: bool) -> None:  # noqa: B027
        """While it is on, all that comes is of one world, and is kept to be fitted together."""

    def fit_pooled(self) -> None:  # noqa: B027
        """Called after the last of the pooled episodes has ended."""

    def restart_work(self) -> None:  # noqa: B027
        """Plan any deferred work afresh, from nothing but what a model file holds."""

    def calibration(self) -> list[CalibrationBin]:
        return []

    @abstractmethod
    def pass_time(self, now: float) -> None:
        """Called before the events of each `observe`, `advance` and omission."""

    @abstractmethod
    def anchor(self, began: float, ended: float) -> float:
        """The time at which a sequence is remembered."""

    @abstractmethod
    def new_episode(self) -> None: ...

    @abstractmethod
    def probability(self, event: str, now: float, within: float) -> float: ...

    @abstractmethod
    def surprise(self, event: str, time: float) -> float:
        """The bits that `event` would carry if it were the next event, at `time`."""

    @abstractmethod
    def expectations(self, now: float) -> list[Expectation]: ...

    @abstractmethod
    def links(self) -> list[Link]: ...

    @abstractmethod
    def relation(self, cause: str, effect: str) -> Relation: ...

    @abstractmethod
    def delay_distribution(self, cause: str, effect: str) -> DelayDistribution | None: ...
