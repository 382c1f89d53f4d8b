"""Everything that is watched on one topic."""

import math
from collections.abc import Callable, Hashable
from typing import Any

from anticip_ros.errors import InputError
from anticip_ros.perception.automatic import Recipe
from anticip_ros.perception.config import Rule
from anticip_ros.perception.detectors.timing import Silence

MAX_RULES = 256
"""For each topic: a message may name joints and statuses without end."""
LATCHED_BURST = 0.05
"""Latched messages that come this soon after the first are history as well."""
BAD_MESSAGE = (ValueError, TypeError, AttributeError, LookupError, ArithmeticError)


class Watch:
    """A rule at work."""

    __slots__ = ("detector", "due", "every", "has_value", "last", "per_second", "read", "rule")

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.read = rule.new_reader()
        self.detector = rule.new_detector()
        self.every, self.per_second = rule.every, rule.per_second
        self.due = -math.inf
        self.has_value = False
        self.last = (math.nan, math.inf)

    def value(self, message: Any, time: float) -> Any:
        value = self.read(message)
        if not self.per_second or value is None:
            return value
        before, then = self.last
        if time == then:
            return None
        self.last = (value, time)
        rate = (value - before) / (time - then)
        return rate if rate == rate else None


class TopicMonitor:
    """Runs a topic's messages through its watches, and hands their events to `emit`."""

    def __init__(
        self, topic: str, starts_until: float, emit: Callable[["TopicMonitor", str, float], None]
    ) -> None:
        self.topic = topic
        self.recipe: Recipe | None = None
        self.watches: list[Watch] = []
        self.deadline = math.inf
        """No detector's deadline is earlier."""
        self.starts_until = starts_until
        """Until then, a first value tells how things already were."""
        self.message: Any = None
        self.count = self.events = self.shed_rules = 0
        self.first_time = self.last_time = math.inf
        self.last_event_time = -math.inf
        self.longest_gap = 0.0
        self._emit = emit
        self._layout: Callable[[Any], Hashable] | None = None
        self._layouts: set[Hashable] = set()
        self._is_planned = True
        self._eager: list[Watch] = []
        self._sample_at = -math.inf

    def use(self, recipe: Recipe | None) -> None:
        self.recipe, self._is_planned = recipe, recipe is None
        self._layout = recipe.layout if recipe else None

    def await_first_message(self, by: float) -> None:
        for watch in self.watches:
            if isinstance(watch.detector, Silence) and watch.detector.silent_after:
                watch.detector.deadline = by + watch.detector.silent_after
                self.deadline = min(self.deadline, watch.detector.deadline)

    def add(self, rule: Rule) -> None:
        self.watches.append(Watch(rule))
        self._eager = [each for each in self.watches if not each.every]
        self._sample_at = -math.inf

    def take(self, message: Any, time: float, latched: bool) -> None:
        if time - self.last_time > self.longest_gap:
            self.longest_gap = time - self.last_time
        elif not self.count:
            self.first_time = time
        self.count += 1
        self.message, self.last_time = message, time
        if not self._is_planned:
            self._plan(message)
        latched = latched and time <= self.first_time + LATCHED_BURST
        sampling = time >= self._sample_at
        for watch in self.watches if sampling else self._eager:
            if time < watch.due:
                continue
            try:
                value = watch.value(message, time) if watch.per_second else watch.read(message)
                if value is None:
                    # A joint that this message lacks may be in the very next one.
                    watch.due = time if self._layout else time + watch.every
                    continue
                watch.due = time + watch.every
                detector = watch.detector
                if watch.has_value and not latched:
                    event = detector.update(value, time)
                else:
                    event = self._first_value(watch, value, time, latched)
            except InputError as error:
                raise InputError(f"Event {watch.rule.name!r} on {self.topic}: {error}") from None
            if event:
                self._emit(self, event, time)
            if detector.deadline < self.deadline:
                self.deadline = detector.deadline
        if sampling:
            soonest = math.inf
            for watch in self.watches:
                if watch.every and watch.due < soonest:
                    soonest = watch.due
            self._sample_at = soonest

    def expire(self) -> None:
        """Serve the deadlines at `self.deadline`."""
        time = self.deadline
        for watch in self.watches:
            if watch.detector.deadline <= time:
                watch.detector.deadline = math.inf
                if event := watch.detector.expire(time):
                    self._emit(self, event, time)
        self.deadline = min(watch.detector.deadline for watch in self.watches)

    def _first_value(self, watch: Watch, value: Any, time: float, latched: bool) -> str | None:
        detector = watch.detector
        try:
            if latched or (time <= self.starts_until and not detector.starts_at_rest):
                detector.start(value, time)
                event = None
            else:
                event = detector.update(value, time)
        except TypeError:
            raise InputError(f"its detector cannot take {value!r:.40}. Try `change`.") from None
        watch.has_value = True
        return event

    def _plan(self, message: Any) -> None:
        """Add the automatic rules that this message calls for."""
        if self._layout:
            layout = self._layout(message)
            if layout in self._layouts:
                return
            if len(self._layouts) >= MAX_RULES:
                self._layouts.clear()
            self._layouts.add(layout)
        known = {watch.rule.name for watch in self.watches}
        for rule in self.recipe.rules(self.topic, message) if self.recipe else ():
            if rule.name not in known:
                known.add(rule.name)
                if len(self.watches) < MAX_RULES:
                    self.add(rule)
                else:
                    self.shed_rules += 1
        self._is_planned = not self._layout
