"""How a model's predictions turn out, for whoever judges them.

The learning method says which trials there are, and cancels those whose outcome cannot be seen.
The listener says how long each is to be waited for.
"""

import heapq
import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

from anticip_ros.core.variables import UNKNOWN
from anticip_ros.core.world import World

MOST_OPEN = 100
"""Of one effect, so that a flood of causes costs bounded memory."""
SIMULTANEOUS = 0.005


class Window:
    """In seconds after the cause."""

    earliest: float
    latest: float
    longest: float
    """A cause that has lasted so long cannot be withdrawn any more."""
    missing_at: float
    forgotten_at: float
    """Until then, an effect that was missing may still turn out to be late."""


@dataclass(eq=False, slots=True)
class Prediction:
    trial: object
    """The method's own record of it."""
    cause: str
    effect: str
    before: str
    """The value that the effect's state had, if it has one."""
    time: float
    window: Window
    is_overdue: bool = False
    came_early: float | None = None
    """When the effect came before the window, with nothing else to explain it."""


class Listener(Protocol):
    def window(self, cause: str, effect: str, before: str) -> Window | None:
        """None for a link that is not of interest."""

    def on_arrival(self, answered: list[Prediction], time: float) -> None:
        """One occurrence of an effect has answered these."""

    def on_miss(self, prediction: Prediction, time: float) -> None: ...

    def on_blind(self, cause: str, effect: str, time: float) -> None:
        """The cause has come while the effect's state, which was known before, is not."""


class Outcomes:
    """It does nothing until it has a listener."""

    def __init__(self, world: World) -> None:
        self.listener: Listener | None = None
        self.deadlines: list[tuple[float, int, Prediction]] = []
        self._world = world
        self._open: dict[str, list[Prediction]] = defaultdict(list)
        self._order = itertools.count()

    def open(self, trial: object, cause: str, effect: str, time: float) -> None:
        if not self.listener:
            return
        variable = self._world.meaning(effect).variable
        before = self._world.states.get(variable.name, variable.rest)
        if before == UNKNOWN and variable.name in self._world.last_known:
            self.listener.on_blind(cause, effect, time)
        elif self._world.can_happen(effect) and len(waiting := self._open[effect]) < MOST_OPEN:
            window = self.listener.window(cause, effect, before)
            if window:
                waiting.append(Prediction(trial, cause, effect, before, time, window))
                self._schedule(waiting[-1], window.missing_at)

    def cancel(self, effect: str, trial: object = None, at: float = -math.inf) -> None:
        """Drop the prediction of one trial, or with none given, all those of the effect.

        It stays if its effect should have come by the time `at`.
        """
        if waiting := self._open.get(effect):
            waiting[:] = [
                each
                for each in waiting
                if trial not in (None, each.trial) or at > each.time + each.window.longest
            ]

    def arrive(self, effect: str, time: float) -> None:
        if not (self.listener and (waiting := self._open.get(effect))):
            return
        if self._world.meaning(effect).is_state:
            # A state begins once for all of its causes.
            answered = [each for each in waiting if not each.is_overdue] or waiting[-1:]
            answered = [each for each in answered if time - each.time >= SIMULTANEOUS]
            waiting.clear()
        else:
            answered = _best_fits(waiting, time)
            waiting[:] = (each for each in waiting if each not in answered)
        if answered:
            self.listener.on_arrival(answered, time)
        for each in () if answered else waiting:
            each.came_early = time

    def pass_time(self, now: float) -> None:
        while self.deadlines and self.deadlines[0][0] < now:
            deadline, _, prediction = heapq.heappop(self.deadlines)
            waiting = self._open[prediction.effect]
            if prediction not in waiting:
                continue
            if prediction.is_overdue or prediction.came_early is not None:
                waiting.remove(prediction)
            if not prediction.is_overdue and self.listener:
                prediction.is_overdue = True
                self._schedule(prediction, prediction.window.forgotten_at)
                self.listener.on_miss(prediction, deadline)

    def clear(self) -> None:
        self._open.clear()
        self.deadlines.clear()

    def _schedule(self, prediction: Prediction, delay: float) -> None:
        heapq.heappush(self.deadlines, (prediction.time + delay, next(self._order), prediction))


def _best_fits(waiting: list[Prediction], time: float) -> list[Prediction]:
    """Of each cause's overlapping trials, the oldest that is on time; else one that is late."""
    fits: dict[str, Prediction] = {}
    for each in waiting:
        if each.window.earliest <= time - each.time <= each.window.latest:
            fits.setdefault(each.cause, each)
    late = [each for each in waiting if time - each.time > each.window.latest]
    return list(fits.values()) or late[-1:]
