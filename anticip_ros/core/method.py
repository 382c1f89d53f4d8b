"""What the pipeline asks of a learning method, and what it lends to it."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from anticip_ros.core.events import MAX_EVENT_TYPES, missed_event
from anticip_ros.core.memory import ShortTermMemory
from anticip_ros.core.omissions import Omissions
from anticip_ros.core.results import (
    CalibrationBin,
    DelayDistribution,
    Expectation,
    Link,
    Relation,
    Rule,
)
from anticip_ros.core.sequences import Sequences
from anticip_ros.core.variables import Variable
from anticip_ros.core.world import World


class Method(ABC):
    """The internal model of the paper's figure 3.

    A method reads `memory`, adds and removes `sequences`, and sets and settles the deadlines in
    `omissions`. The pipeline fills the memory, derives the events, and saves all three.
    """

    settings_type: ClassVar[type[Any]]
    """A frozen dataclass that raises `InputError` for a bad value."""

    max_event_types: ClassVar[int] = MAX_EVENT_TYPES

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self.world = World()
        self.memory = ShortTermMemory()
        self.sequences = Sequences(self.memory)
        self.omissions = Omissions()
        self.learning = True
        """While false, what is pending is still followed, and nothing is learned."""
        self.actions: set[str] = set()
        self.rewarded: set[str] = set()

    @abstractmethod
    def is_salient(self, event: str) -> bool:
        """Whether an observed event goes on to memory and learning. Derived ones always do."""

    @abstractmethod
    def learn(self, event: str, time: float) -> None:
        """Take in an event. Short-term memory still holds its previous occurrence."""

    def change_state(  # noqa: B027
        self, variable: Variable, before: str, time: float, is_event: bool
    ) -> None:
        """A state in `world` has a new value. If that is an event, `learn` is called next."""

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

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """A snapshot, in JSON values and numpy arrays, that later learning leaves alone."""

    @abstractmethod
    def restore(self, state: dict[str, Any]) -> None: ...
