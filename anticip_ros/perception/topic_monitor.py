"""Everything that is watched on one topic."""

import math
from array import array
from collections.abc import Callable, Hashable
from itertools import pairwise
from statistics import median
from typing import Any

from anticip_ros.core.events import Event
from anticip_ros.core.variables import UNKNOWN, Declaration, Observation, State
from anticip_ros.errors import InputError
from anticip_ros.perception.automatic import Recipe
from anticip_ros.perception.config import Rule
from anticip_ros.perception.detectors.timing import Message, Silence
from anticip_ros.perception.outbox import Date, Outbox
from anticip_ros.perception.watch import Watch

MAX_RULES = 256
"""For each topic: a message may name joints and statuses without end."""
LATCHED_BURST = 0.05
"""Latched messages that come this soon after the first are history as well."""
SAME_CLOCK = 1.0
"""A header stamp more than this much older than its arrival is taken to be of another clock."""
MESSAGES_FOR_PERIOD = 20
LONGEST_STEADY_GAP = 5.0
BAD_MESSAGE = (ValueError, TypeError, AttributeError, LookupError, ArithmeticError)

Emit = Callable[[str, Observation, int], None]
"""Takes a topic, an observation, and the number of its message."""


class TopicMonitor:
    """Runs a topic's messages through its watches, and hands what they find to `emit`."""

    def __init__(
        self, topic: str, starts_until: float, outbox: Outbox, emit: Emit, keep_samples: bool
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
        self.longest_gap = 0.0
        self._outbox, self._emit, self._keep_samples = outbox, emit, keep_samples
        self._layout: Callable[[Any], Hashable] | None = None
        self._layouts: set[Hashable] = set()
        self._is_planned = True
        self._eager: list[Watch] = []
        self._sample_at = -math.inf
        self._first_times: list[float] = []
        self._period = 0.0

    def use(self, recipe: Recipe | None) -> None:
        self.recipe, self._is_planned = recipe, recipe is None
        self._layout = recipe.layout if recipe else None

    def await_first_message(self, by: float) -> None:
        for watch in self.watches:
            if isinstance(watch.detector, Silence) and watch.detector.silent_after:
                watch.detector.deadline = by + watch.detector.silent_after
                self.deadline = min(self.deadline, watch.detector.deadline)

    def add(self, rule: Rule, time: float) -> None:
        self.watches.append(watch := Watch(rule))
        self._eager = [each for each in self.watches if not each.every]
        self._sample_at = -math.inf
        if watch.detector.state:  # A command or a contact is at rest before its first message.
            self._report(watch, None, time)

    def is_sensor(self, now: float) -> bool:
        """Whether it is sampled at a rate, and not sent when something changes."""
        if self.recipe and self.recipe.is_sensor:
            return True
        sends_changes = self.count < 5 * self.events
        if sends_changes or any(watch.detector.starts_at_rest for watch in self.watches):
            return False
        mean_gap = (self.last_time - self.first_time) / self.count
        longest = max(self.longest_gap, now - self.last_time)
        return longest < min(3 * mean_gap + 0.5, LONGEST_STEADY_GAP)

    def take(self, message: Any, time: float, latched: bool) -> None:
        if time - self.last_time > self.longest_gap:
            self.longest_gap = time - self.last_time
        elif not self.count:
            self.first_time = time
        self.count += 1
        self.message, self.last_time = message, time
        if self.count <= MESSAGES_FOR_PERIOD:
            self._measure_period(time)
        if not self._is_planned:
            self._plan(message, time)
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
                    if not watch.is_unknown and watch.has_lost_track(time):
                        self._lose_track(watch, time)
                    continue
                watch.due = time + watch.every
                watch.known_before, watch.known_at = watch.known_at, time
                detector = watch.detector
                if watch.has_value and not latched:
                    event = detector.update(value, time)
                else:
                    event = self._first_value(watch, value, time, latched)
            except InputError as error:
                raise InputError(f"Event {watch.rule.name!r} on {self.topic}: {error}") from None
            if watch.samples is not None:
                watch.samples.append(time)
                watch.samples.append(value)
            if (
                event
                or detector.state != watch.state
                or detector.onset != watch.onset
                or watch.is_unknown
            ):
                self._report(watch, event, time)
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
                self._report(watch, watch.detector.expire(time), time)
                if isinstance(watch.detector, Silence):
                    self._fall_silent(time)
        self.deadline = min(watch.detector.deadline for watch in self.watches)

    def _fall_silent(self, time: float) -> None:
        for watch in self.watches:
            # A command or a contact says by its silence how things are.
            is_measured = not (isinstance(watch.detector, Silence) or watch.detector.starts_at_rest)
            if is_measured and not watch.is_unknown:
                self._lose_track(watch, time)

    def _lose_track(self, watch: Watch, time: float) -> None:
        watch.is_unknown, watch.known_at = True, math.inf
        self._outbox.onsets.pop(watch, None)
        if watch.state:
            self._send(watch, self._date(time), State(watch.state_name, time, UNKNOWN))

    def _report(self, watch: Watch, event: str | None, time: float) -> None:
        """Pass on what has changed in a watch's detector."""
        detector, onsets, date = watch.detector, self._outbox.onsets, self._date(time)
        if detector.onset != watch.onset:
            watch.onset, onsets[watch] = detector.onset, date
        has_changed = detector.state != watch.state
        if watch.onset == math.inf:
            onsets.pop(watch, None)
        elif has_changed:
            date = onsets.get(watch, date)
            detector.onset = watch.onset = math.inf
        if watch.declared_values is None or (
            has_changed and detector.state not in (UNKNOWN, *watch.declared_values)
        ):
            self._declare(watch, date)
        if event:
            self.events += 1
            self._send(watch, date, Event(event, time))
        elif detector.state and (has_changed or watch.is_unknown):
            self._send(watch, date, State(watch.state_name, time, detector.state))
        if has_changed:  # Only now, or what has waited for this onset could come out before it.
            onsets.pop(watch, None)
        watch.state, watch.is_unknown = detector.state, False

    def _send(self, watch: Watch, date: Date, observation: Observation) -> None:
        watch.reported_at = max(date[0], self._outbox.settled, watch.reported_at)
        self._emit(self.topic, observation._replace(time=watch.reported_at), date[1])

    def _declare(self, watch: Watch, date: Date) -> None:
        watch.declared_values = tuple(watch.detector.values)
        time = max(date[0], self._outbox.settled)
        for variable in watch.variables(self._period):
            self._emit(self.topic, Declaration(variable.name, time, variable), date[1])

    def _date(self, time: float) -> Date:
        """Earlier by as long as the last message was on its way, if its stamp is of our clock."""
        try:
            stamp = self.message.header.stamp
            sent: float = stamp.sec + stamp.nanosec * 1e-9
        except AttributeError:
            return self._outbox.date(time)
        age = self.last_time - sent
        # Under a microsecond, it is the rounding of a time since 1970.
        return self._outbox.date(time - age if sent and 1e-6 < age < SAME_CLOCK else time)

    def _measure_period(self, time: float) -> None:
        self._first_times.append(time)
        if self.count == MESSAGES_FOR_PERIOD and self.is_sensor(time):
            self._period = max(median(b - a for a, b in pairwise(self._first_times)), 1e-4)
            for watch in self.watches:
                self._declare(watch, self._date(time))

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
        if not watch.has_value and type(value) in (int, float):
            self._add_signal(watch, time)
        if not (watch.has_value or detector.state) and detector.values:
            # The denoiser takes some samples to tell, and meanwhile nobody may assume rest.
            self._declare(watch, self._date(time))
            self._send(watch, self._date(time), State(watch.state_name, time, UNKNOWN))
        watch.has_value = True
        return event

    def _add_signal(self, watch: Watch, time: float) -> None:
        name = watch.name_signal(self.message)
        is_new = all(each.signal_name != name for each in self.watches)
        if is_new and not isinstance(watch.detector, Silence | Message):
            watch.signal_name, watch.samples = name, array("d") if self._keep_samples else None
            self._declare(watch, self._date(time))

    def _plan(self, message: Any, time: float) -> None:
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
                    self.add(rule, time)
                else:
                    self.shed_rules += 1
        self._is_planned = not self._layout
