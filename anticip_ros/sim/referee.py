"""What every referee does: it watches the true pose, and divides a run into judged trials."""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

from anticip_ros.sim.arena import Arena, Point, Pose


@dataclass(frozen=True)
class Trial:
    success: bool
    outcome: str
    start: float
    end: float
    path: tuple[Point, ...]


@dataclass(frozen=True)
class Reaction:
    """What the surroundings do in one tick."""

    orders: tuple[str, ...] = ()
    """For the world, whose template names them."""
    signals: tuple[str, ...] = ()
    """Topics to pulse, which the robot may perceive."""


class Referee(ABC):
    signals: tuple[str, ...] = ()
    """The topics that its reactions can pulse."""

    def __init__(self, arena: Arena, seed: int) -> None:
        self.arena = arena
        self.trials: list[Trial] = []
        self._random = random.Random(seed)
        self._path: list[Point] = []

    @abstractmethod
    def starting_pose(self) -> Pose: ...

    @abstractmethod
    def watch(self, time: float, pose: Pose, touched: Collection[str]) -> Reaction:
        """Called on every tick, with the switches that spoke during it."""

    def _judge(self, success: bool, outcome: str, start: float, end: float) -> None:
        self.trials.append(Trial(success, outcome, start, end, tuple(self._path)))
        self._path = self._path[-1:]
