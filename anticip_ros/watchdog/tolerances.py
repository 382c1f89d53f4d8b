"""What is normal for a link, and so how much it takes to raise an alarm."""

import math
from statistics import median, pstdev

from anticip_ros.core.events import is_derived
from anticip_ros.core.outcomes import Window
from anticip_ros.core.results import TrackRecord
from anticip_ros.watchdog.watched_links import PATIENCE, WatchedLink

FALSE_ALARM_ODDS = 1e-5
"""A run of misses is a fault once it is this unlikely in good health."""
JITTER = 0.03
"""Seconds by which any recording may differ from another."""
SHIFT = 1.3
"""A delay is suspect only if it is off by this factor."""


class Tolerance(Window):
    """The delays and the misses to put up with, while the effect's state has one value."""

    def __init__(self, link: WatchedLink, before: str, siblings: list[TrackRecord]) -> None:
        """`siblings` tell how the same part has obeyed all its commands."""
        self.link, record = link, link.records.get(before)
        # What has never been tried from this state has no clean record.
        untried = 0 if link.records else link.trials
        self._trials, misses = (record.trials, record.misses) if record else (untried, link.misses)
        self.confidence = (max(self._trials - misses, 0) + 1) / (self._trials + 2)
        self.run = link.part if siblings else (link.cause, link.effect)
        """What misses in a row are counted by."""
        self._is_mechanism = _is_mechanism(link)
        self._comes_to_rest = link.target.is_motion and link.target.is_rest
        self._set_windows(record)
        pooled = sum(each.trials for each in siblings), sum(each.misses for each in siblings)
        self.is_strict = not misses and pooled[1] <= 1 and self._trials >= self._trials_to_trust()
        # Where speeds vary, a command too small to be an event may keep the robot from stopping.
        may_creep = self._comes_to_rest and link.source.is_command and not self._is_clockwork
        evidence = pooled if siblings else (self._trials, misses)
        self.misses_to_alarm = 1 + may_creep if self.is_strict else _unlikely_run(*evidence)

    def _set_windows(self, record: TrackRecord | None) -> None:
        shortest, self.delay, longest = self.link.delays
        resolution = self.link.source.variable.period + self.link.target.variable.period
        deviation, unseen = (longest - shortest) / 5, 0.3
        if record and len(record.delays) > 1:
            shortest, longest = min(record.delays), max(record.delays)
            self.delay, deviation = median(record.delays), pstdev(record.delays)
            # Few trials leave much of the range unseen, and more of it in a tail.
            unseen = 0.4 + 6 / len(record.delays)
        width = longest - shortest
        self.is_sharp = deviation <= max(0.15, 0.1 * self.delay)
        self._is_clockwork = width <= resolution + JITTER and self._trials >= 10
        if self.link.target.variable.quantity and not self.link.target.is_command:
            shortest -= self.link.dating_error
        if self.link.source.variable.quantity and not self.link.source.is_command:
            longest += self.link.dating_error
        # Two timers that kept in step may be a sample apart in another run.
        phase = max(0.0, resolution - width)
        self._lost_sample = longest + phase + resolution + JITTER / 2
        self._suspect = (
            min(shortest - phase - JITTER / 2, self.delay / SHIFT),
            max(longest + phase + JITTER / 2, self.delay * SHIFT),
        )
        # In noise, it takes an uneven while to be sure that something has stopped.
        unseen *= 3 if self._comes_to_rest else 1 if self.is_sharp else 2
        slack = max(width * unseen, JITTER + min(0.1 * self.delay, 0.5))
        self.earliest, self.latest = shortest - phase - slack, longest + phase + slack
        self.longest = longest + phase
        self.missing_at = max(self.latest, self.delay + PATIENCE)
        self.forgotten_at = max(2 * self.latest, self.missing_at + PATIENCE)

    def suspicion(self, delay: float) -> float:
        """Positive if late and negative if early. Delays in a row that add up to 1 are a fault."""
        if not self.is_sharp or self.confidence < 0.8 or not self._is_mechanism:
            return 0.0
        side = 1.0 if delay > self.delay else -1.0
        is_outside = self.is_strict and not self.earliest <= delay <= self.latest
        if is_outside and not self.link.target.is_motion:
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

    def _trials_to_trust(self) -> float:
        link = self.link
        if not self._is_mechanism:
            return math.inf
        if link.source.is_command and link.target.is_motion:
            return 5 if self.is_sharp else 15
        if link.source.is_motion and link.target.is_motion:
            return math.inf  # Two sensors of one motion disagree whenever it is slight.
        return 8 if self.is_sharp else math.inf if link.target.is_state else 20


def _unlikely_run(trials: int, misses: int) -> float:
    """How many misses in a row good health would hardly ever give."""
    chance = (misses + 2 + 2 * math.sqrt(misses)) / (trials + 2)  # At the very most.
    return math.log(FALSE_ALARM_ODDS) / math.log(chance) if chance < 0.5 else math.inf


def _is_mechanism(link: WatchedLink) -> bool:
    """Whether a link can be the work of the machine, rather than of its route or its driver.

    A clean record proves little, since a link that fails once in 50 often has one of 30. So any
    other link is judged only by a long run of misses.
    """
    source, target = link.source, link.target
    is_distance = target.variable.quantity == "distance"
    if target.is_command:  # A relay or a mux passes it on. Any other is someone's choice.
        return source.is_command and source.is_like(target)
    if target.is_state and is_derived(link.cause):
        return False
    if source.is_command and source.is_motion:
        if link.is_wheel:  # It may pass through rest on its way.
            return source.is_rest == target.is_rest and not link.is_secondary
        return link.is_echo or (target.is_state and not target.is_motion and not is_distance)
    if source.is_motion:
        return target.is_motion
    return not (is_distance and source.variable.quantity == "distance")
