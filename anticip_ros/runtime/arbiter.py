"""Chooses what the robot does: nothing, a reflex, an action or its cruise, in that order."""

import math
from collections.abc import Iterable

from anticip_ros.runtime.action_executor import ROUNDING, ActionExecutor
from anticip_ros.runtime.clocks import Clock
from anticip_ros.runtime.interlock import Fault, Interlock
from anticip_ros.runtime.reports import Inputs
from anticip_ros.storage.acting_config import ActingConfig, Action, Call, Publish, Velocity

REFLEX_TRIES = 3
"""The robot is stuck once reflexes have run for as long as this many whole ones.

Each second of freedom pays one back. So a robot that bounces about in a nook is stuck as well, if
reflexes take most of its time.
"""
REFLEX_LIFE = 5.0
"""Seconds after which an event is too old to set a reflex off."""


class Arbiter:
    """Call `update` at every tick and after all news, and send the base its `velocity`."""

    def __init__(self, config: ActingConfig, clock: Clock) -> None:
        self.interlock = Interlock(config.safety, clock)
        self.executor = ActionExecutor(config.cruise)
        self.reason = "disarmed"
        """Why the robot is held still, if it is."""
        self.velocity: Velocity | None = None
        """None leaves the base to others."""
        self.interruptions = 0
        """How often a movement has been cut short."""
        self._reflexes, self._clock = config.reflexes, clock
        self._has_base = bool(config.velocities)
        self._fired: dict[str, float] = {}
        """The events whose reflex is still to start, with their times."""
        self._reflex_start: int | None = None
        """Which of the executor's starts was the latest reflex."""
        self._updated = -math.inf
        self._reflex_seconds = self._longest_reflex = 0.0

    @property
    def ready(self) -> bool:
        """Whether an action may start."""
        return not self.reason and not self.executor.doing

    def hear_perception(self, inputs: Inputs) -> None:
        before = self.interlock.inputs.hazards
        self.interlock.hear_perception(inputs)
        # A state can also begin with no event: as its first value, or after being unknown.
        begun = (event for event in self._hazards if event not in before)
        for event in (*inputs.fired, *begun):
            self.fire(event, inputs.time)

    def fire(self, event: str, time: float) -> None:
        if event in self._reflexes and self.interlock.armed:
            self._fired[event] = time

    def update(self, faults: Iterable[Fault] = ()) -> list[Publish | Call]:
        """`faults` are those that only the node can see. Returns what is to be sent now."""
        now = self._clock.now()
        self._count_reflex_time(now)
        self.reason = self.interlock.check(faults)
        commands = [] if self.reason else self._perform(now)
        if self.reason:
            self._halt()
        else:
            self.velocity = self.executor.velocity
        return commands

    def _perform(self, now: float) -> list[Publish | Call]:
        fired = [event for event, time in self._fired.items() if abs(now - time) <= REFLEX_LIFE]
        self._fired.clear()
        if not fired:
            commands = self.executor.advance(now)
            if self._in_reflex or not self._hazards:
                return commands
        events = fired or self._hazards
        event = next(each for each in self._reflexes if each in events)
        if trouble := self._why_stuck(event, {*fired, *self._hazards}):
            self.interlock.disarm(f"stuck: {trouble}")
            self.reason = self.interlock.check()
            return []
        self._longest_reflex = max(self._longest_reflex, self._reflexes[event].duration)
        self.executor.start(f"reflex({event})", self._reflexes[event], now)
        self._reflex_start = self.executor.starts
        return self.executor.advance(now)

    def _why_stuck(self, event: str, present: set[str]) -> str:
        reflex = self._reflexes[event]
        for other in sorted(present):
            if _are_opposed(reflex, self._reflexes[other]):
                return f"the reflexes for {event} and {other} lead opposite ways"
        allowed = REFLEX_TRIES * max(self._longest_reflex, reflex.duration)
        if self._has_base and self._reflex_seconds >= allowed - ROUNDING:
            return f"{REFLEX_TRIES} tries of its reflex have not got it clear of {event}"
        return ""

    def _count_reflex_time(self, now: float) -> None:
        """By time and not by starts, since a bouncing switch starts one reflex many times."""
        elapsed, self._updated = max(now - self._updated, 0.0), now
        if self._in_reflex:
            self._reflex_seconds += elapsed
        elif not self.reason:
            self._reflex_seconds -= elapsed
            if self._reflex_seconds <= 0:
                self._reflex_seconds = self._longest_reflex = 0.0

    def _halt(self) -> None:
        self.interruptions += bool(self.velocity or self.executor.doing)
        self.velocity = None
        self.executor.cancel()
        if not self.interlock.armed:
            self._fired.clear()
            self._reflex_seconds = self._longest_reflex = 0.0

    @property
    def _in_reflex(self) -> bool:
        return bool(self.executor.doing) and self.executor.starts == self._reflex_start

    @property
    def _hazards(self) -> list[str]:
        """A robot with no base has nothing to get away from: its reflexes answer events alone."""
        holding = self.interlock.inputs.hazards if self._has_base else ()
        return [event for event in holding if event in self._reflexes]


def _are_opposed(first: Action, second: Action) -> bool:
    """Whether one sets off towards what the other backs away from."""
    a, b = _heading(first), _heading(second)
    return a.linear * b.linear + a.lateral * b.lateral < 0


def _heading(action: Action) -> Velocity:
    velocities = (step.command for step in action.steps if isinstance(step.command, Velocity))
    return next((each for each in velocities if each.linear or each.lateral), Velocity())
