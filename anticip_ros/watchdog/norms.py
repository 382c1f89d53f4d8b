"""What is normal for a link, and so how much it takes to raise an alarm."""

import math
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import median, pstdev

import numpy as np

from anticip_ros.core.events import is_derived
from anticip_ros.core.results import DelayDistribution, Link
from anticip_ros.core.states import (
    DISTANCE,
    DRIVE,
    STEER,
    is_command,
    is_echo,
    is_motion,
    source_of,
    state_of,
)

MOST_DELAYS = 200
FALSE_ALARM_ODDS = 1e-5
"""A run of misses is a fault once it is this unlikely in good health."""
JITTER = 0.03
"""Seconds by which any recording may differ from another."""
SHIFT = 1.3
"""A delay is suspect only if it is off by this factor."""


@dataclass
class Record:
    """How a link fared, while its effect's group was in one state."""

    trials: int = 0
    misses: int = 0
    delays: list[float] = field(default_factory=list)
    resolution: float = 0.0
    """The sampling periods of cause and effect together."""

    def add(self, delay: float | None) -> None:
        self.trials += 1
        if delay is None:
            self.misses += 1
            return
        self.delays.append(round(delay, 6))
        if len(self.delays) > MOST_DELAYS:  # Thin them evenly, and keep both extremes.
            self.delays.sort()
            self.delays[:-1] = self.delays[:-1:2]


@dataclass(frozen=True)
class Promise:
    """A pair to watch, with what is known of it before any record."""

    cause: str
    effect: str
    delays: tuple[float, float, float] = (0.0, 0.3, 1.5)
    """The shortest, the usual and the longest."""
    trials: int = 0
    misses: int = 0

    @classmethod
    def of(cls, link: Link, distribution: DelayDistribution) -> "Promise":
        # An estimate stays below 1 by about one miss, even if there never was one.
        misses = max(0, math.ceil(link.trials * (1 - link.probability) - 1.25))
        # The far tails of a young link are its prior, and say nothing of the robot.
        tail = min(0.1, max(0.005, 2 / max(link.trials, 1)))
        shares = [0.0, *accumulate(distribution.masses)]
        low, high = np.interp([tail, 1 - tail], shares, distribution.edges).tolist()
        shortest = max(link.earliest, low - abs(link.delay - low))
        longest = min(link.latest, high + abs(high - link.delay))
        return cls(link.cause, link.effect, (shortest, link.delay, longest), link.trials, misses)


class Norm:
    """The delays to tolerate, and the misses to put up with."""

    def __init__(
        self, promise: Promise, record: Record | None, kin: Record | None, effect_is_state: bool
    ) -> None:
        """`kin` sums the records of how the effect's source obeys commands."""
        self.cause, self.effect = promise.cause, promise.effect
        self.trials, misses = (record or promise).trials, (record or promise).misses
        self.confidence = (self.trials - misses + 1) / (self.trials + 2)
        self.run = source_of(self.effect) if kin else (self.cause, self.effect)
        """What misses in a row are counted by."""
        self._is_mechanism = _is_mechanism(self.cause, self.effect, effect_is_state)
        self._comes_to_rest = state_of(self.effect) in (DRIVE[1], STEER[1])
        self._set_windows(promise, record)
        is_clean = not misses and not (kin and kin.misses > 1)
        self.is_strict = is_clean and self.trials >= self._trials_to_trust(effect_is_state)
        # Where speeds vary, a command too small to be an event may keep the robot from stopping.
        may_creep = self._comes_to_rest and is_command(self.cause) and not self._is_clockwork
        evidence = kin or record or promise
        self.misses_to_alarm = (
            1 + may_creep if self.is_strict else _unlikely_run(evidence.trials, evidence.misses)
        )

    def _set_windows(self, promise: Promise, record: Record | None) -> None:
        self.shortest, self.delay, self.longest = promise.delays
        deviation, resolution, unseen = (self.longest - self.shortest) / 5, 0.0, 0.3
        if record and len(record.delays) > 1:
            self.shortest, self.longest = min(record.delays), max(record.delays)
            self.delay, deviation = median(record.delays), pstdev(record.delays)
            # Few trials leave much of the range unseen, and more of it in a tail.
            resolution, unseen = record.resolution, 0.4 + 6 / len(record.delays)
        width = self.longest - self.shortest
        self.is_sharp = deviation <= max(0.15, 0.1 * self.delay)
        self._is_clockwork = width <= resolution + JITTER and self.trials >= 10
        # Two timers that kept in step may be a sample apart in another run.
        phase = max(0.0, resolution - width)
        self._lost_sample = self.longest + phase + resolution + JITTER / 2
        self._suspect = (
            min(self.shortest - phase - JITTER / 2, self.delay / SHIFT),
            max(self.longest + phase + JITTER / 2, self.delay * SHIFT),
        )
        # In noise, it takes an uneven while to be sure that something has stopped.
        unseen *= 3 if self._comes_to_rest else 1 if self.is_sharp else 2
        slack = max(width * unseen, JITTER + min(0.1 * self.delay, 0.5))
        self.earliest, self.latest = self.shortest - phase - slack, self.longest + phase + slack

    def suspicion(self, delay: float) -> float:
        """Positive if late and negative if early. Delays in a row that add up to 1 are a fault."""
        if not self.is_sharp or self.confidence < 0.8 or not self._is_mechanism:
            return 0.0
        side = 1.0 if delay > self.delay else -1.0
        is_outside = self.is_strict and not self.earliest <= delay <= self.latest
        if is_outside and not is_motion(self.effect):
            return side
        if self._suspect[0] <= delay <= self._suspect[1]:
            return 0.0
        # A body takes longer at a speed that it has not shown yet, and that is no fault.
        if is_outside and delay > SHIFT**2 * self.delay:
            is_plain = self._is_clockwork and not self._comes_to_rest and delay > self._lost_sample
            return 1.0 if is_plain else 0.5
        return 0.34 if side > 0 else -0.25

    def clears(self, delay: float) -> bool:
        """Whether a delay shows that all is well, where a slower or faster robot would differ."""
        return self.is_sharp and self.delay / SHIFT <= delay <= self.delay * 1.1 + JITTER

    def _trials_to_trust(self, effect_is_state: bool) -> float:
        if not self._is_mechanism:
            return math.inf
        if is_echo(self.cause, self.effect):
            return 5 if self.is_sharp else 15
        if is_motion(self.cause) and is_motion(self.effect):
            return math.inf  # Two sensors of one motion disagree whenever it is slight.
        return 8 if self.is_sharp else math.inf if effect_is_state else 20


def _unlikely_run(trials: int, misses: int) -> float:
    """How many misses in a row good health would hardly ever give."""
    chance = (misses + 2 + 2 * math.sqrt(misses)) / (trials + 2)  # At the very most.
    return math.log(FALSE_ALARM_ODDS) / math.log(chance) if chance < 0.5 else math.inf


def _is_mechanism(cause: str, effect: str, effect_is_state: bool) -> bool:
    """Whether a link can be the work of the machine, rather than of its route or its driver.

    A clean record proves little, since a link that fails once in 50 often has one of 30. So any
    other link is judged only by a long run of misses.
    """
    if is_command(effect) or (effect_is_state and is_derived(cause)):
        return False
    if is_command(cause):
        is_switch = effect_is_state and not is_motion(effect) and state_of(effect) not in DISTANCE
        return is_switch or is_echo(cause, effect)
    if is_motion(cause):
        return is_motion(effect)
    return not (state_of(cause) in DISTANCE and state_of(effect) in DISTANCE)
