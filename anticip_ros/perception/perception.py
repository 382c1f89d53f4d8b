"""Messages in, events out, in time order."""

import heapq
import math
from collections import Counter
from fnmatch import fnmatchcase
from typing import Any

from anticip_ros.core.events import MAX_EVENT_TYPES, MAX_NAME_LENGTH, MAX_TIME, Event
from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.automatic import Recipe, recipe_for, silence_rule
from anticip_ros.perception.config import PerceptionConfig, Rule, topic_key
from anticip_ros.perception.detectors.timing import Silence, tolerated_gap
from anticip_ros.perception.signals import SIGNALS
from anticip_ros.perception.topic_monitor import BAD_MESSAGE, TopicMonitor

MAX_NAMES = MAX_EVENT_TYPES // 2
"""Half of what a model holds, which leaves room for actions and injected events."""
START = 1.0
"""A flag or a text that first comes this soon after the start is state, not news."""
FIRST_MESSAGE_WAIT = 5.0
"""How long after the start a steady topic may take to begin."""
SAME_CLOCK = 1.0
"""A header stamp more than this much older than its arrival is taken to be of another clock."""
MESSAGES_TO_BE_STEADY = 30
LONGEST_OUTAGE = 600.0
"""If streaming sensors and all else are silent for longer, it is the recording that stopped."""
LONGEST_QUIET = 30 * 86400.0
"""Any longer gap is a clock being set, as on a computer that boots in 1970."""


class Perception:
    """Turns messages into events, live or from a bag, on the clock by which they are received.

    >>> from types import SimpleNamespace as Bool
    >>> perception = Perception(PerceptionConfig())
    >>> for time, value in enumerate([False, False, True]):
    ...     _ = perception.feed("/door_open", "std_msgs/msg/Bool", Bool(data=value), float(time))
    >>> perception.flush()
    [Event(name='door_open/true', time=2.0)]
    """

    def __init__(self, config: PerceptionConfig | None = None) -> None:
        self.config = config or PerceptionConfig()
        self.skipped: Counter[str] = Counter()
        """How many bad messages each topic has sent."""
        self.skip_reasons: dict[str, str] = {}
        """What was wrong with the last of them."""
        self._rules: dict[str, list[Rule]] = {}
        for rule in self.config.rules:
            self._rules.setdefault(topic_key(rule.topic), []).append(rule)
        self._names: set[str] = set()
        self._shed: Counter[str] = Counter()
        self._channels: dict[str, TopicMonitor] = {}
        self.reset()

    def reset(self) -> None:
        """Forget every state and whatever is waiting. Time may start anywhere again."""
        self._shed = self.shed
        self._channels = {}
        self._routes: dict[str, TopicMonitor | None] = {}
        self._waiting: list[tuple[float, int, str]] = []
        self._emitted = 0
        self._start = self._now = self._flushed = self._deadline = -math.inf

    def wants(self, topic: str, type_name: str) -> bool:
        """Whether a topic is of any use. Raises `InputError` if a rule cannot read its type."""
        kind = type_name.rpartition("/")[2]
        for rule in self._rules.get(topic_key(topic), ()):
            if rule.signal_type and kind not in rule.signal_type.types:
                fitting = (name for name, signal in SIGNALS.items() if kind in signal.types)
                where = f"Event {rule.name!r}: use `field` on {topic}, or a signal of {type_name}"
                raise not_found("signal", rule.signal, fitting, where)
        return topic_key(topic) in self._rules or self._recipe(topic, type_name) is not None

    def feed(
        self, topic: str, type_name: str, message: Any, time: float, latched: bool = False
    ) -> list[Event]:
        """Take in a message received at `time`. Returns the events that are now in their order.

        A bad message is counted in `skipped`. Only a rule that does not fit the very first
        message of its topic raises `InputError`, since then the config is at fault.
        """
        if not -MAX_TIME < time < MAX_TIME:
            self._skip(topic, f"it was received at {time}")
            return []
        if time >= self._deadline:
            self._expire(time)
        if time > self._now:
            self._now = time
        channel = self._routes.get(topic) or self._route(topic, type_name)
        if channel:
            try:
                channel.take(message, time, latched)
            except BAD_MESSAGE as error:
                if isinstance(error, InputError) and channel.count == 1 and not channel.recipe:
                    raise
                self._skip(topic, str(error))
            if channel.deadline < self._deadline:
                self._deadline = channel.deadline
        return self._release() if self._waiting else []

    def advance(self, time: float) -> list[Event]:
        """Let time pass: dwell times end, topics fall silent, and waiting events come out."""
        if self._now < time < MAX_TIME:
            if time >= self._deadline:
                self._expire(time)
            self._now = time
        return self._release()

    def flush(self) -> list[Event]:
        """The events that are still waiting, at the end of a recording."""
        self._flushed = self._now
        return self._release()

    def is_break(self, gap: float) -> bool:
        """Whether `gap` seconds with no message, from now on, end a recording's episode.

        Where a model has said which sensors are steady, their silence is a fault to report.
        """
        if gap <= LONGEST_OUTAGE or self.config.steady:
            return gap > LONGEST_QUIET
        return gap > LONGEST_OUTAGE + min([LONGEST_QUIET, *self.steady.values()])

    @property
    def settled(self) -> float:
        """No event earlier than this will come."""
        return max(self._now - self.config.reorder, self._flushed)

    @property
    def due(self) -> float:
        """The earliest time at which `advance` may have an event to give."""
        first = self._waiting[0][0] + self.config.reorder if self._waiting else math.inf
        return min(first, self._deadline)

    @property
    def required_topics(self) -> tuple[str, ...]:
        return tuple(rules[0].topic for rules in self._rules.values())

    @property
    def shed(self) -> Counter[str]:
        """How many events each topic has lost because it keeps coming up with new names."""
        counts = self._shed.copy()
        for topic, channel in self._channels.items():
            counts[topic] += channel.shed_rules + sum(w.detector.shed for w in channel.watches)
        return +counts

    @property
    def blind(self) -> dict[str, str]:
        """The rules that have had messages but never a value, each with a remedy."""
        remedies = {}
        for topic, channel in self._channels.items():
            for rule in (w.rule for w in channel.watches if channel.count and not w.has_value):
                remedies[rule.name] = f"Check its keys against what {topic} sends."
                if joint := rule.options.get("joint"):
                    names = getattr(channel.message, "name", ())
                    if joint not in names:
                        remedies[rule.name] = str(not_found("joint", joint, names, where=topic))
        return remedies

    @property
    def steady(self) -> dict[str, float]:
        """The sensors that have published from the start until now, and the silence to allow."""
        limits = {}
        for topic, channel in self._channels.items():
            if channel.count < MESSAGES_TO_BE_STEADY or not self._is_sensor(channel):
                continue
            longest = max(channel.longest_gap, self._now - channel.last_time)
            if channel.first_time - self._start < FIRST_MESSAGE_WAIT / 2 + channel.longest_gap:
                limits[topic] = round(tolerated_gap(longest), 3)
        return limits

    @property
    def resolutions(self) -> dict[str, float]:
        """For each event of a sensor, the time between two looks at its signal."""
        found = {}
        for channel in self._channels.values():
            if channel.count > 1 and self._is_sensor(channel):
                period = (channel.last_time - channel.first_time) / (channel.count - 1)
                for watch in channel.watches if period else ():
                    looks = period * max(1, math.ceil(watch.every / period))
                    found.update(dict.fromkeys(watch.detector.events, round(looks, 4)))
        return found

    def rules_of(self, topic: str) -> list[Rule]:
        """The rules at work on a topic, the automatic ones included."""
        channel = self._channels.get(topic_key(topic))
        return [watch.rule for watch in channel.watches] if channel else []

    def _recipe(self, topic: str, type_name: str) -> Recipe | None:
        key = topic_key(topic)
        ignored = any(fnmatchcase(key, topic_key(pattern)) for pattern in self.config.ignore)
        if ignored or key in self._rules or not self.config.automatic:
            return None
        return recipe_for(topic, type_name)

    def _is_sensor(self, channel: TopicMonitor) -> bool:
        if channel.recipe and channel.recipe.is_sensor:
            return True
        sends_changes = channel.count < 5 * channel.events
        if sends_changes or any(watch.detector.starts_at_rest for watch in channel.watches):
            return False
        mean_gap = (channel.last_time - channel.first_time) / channel.count
        longest = max(channel.longest_gap, self._now - channel.last_time)
        return longest < min(3 * mean_gap + 0.5, FIRST_MESSAGE_WAIT)

    def _route(self, topic: str, type_name: str) -> TopicMonitor | None:
        if not self.wants(topic, type_name):
            return None
        key = topic_key(topic)
        channel = self._routes[topic] = self._channel(key)
        if not channel.count:
            channel.use(self._recipe(topic, type_name))
            if channel.recipe and channel.recipe.is_sensor and key not in self.config.steady:
                channel.add(silence_rule(key, None))
        return channel

    def _channel(self, key: str) -> TopicMonitor:
        if key not in self._channels:
            channel = self._channels[key] = TopicMonitor(key, self._start + START, self._emit)
            for rule in self._rules.get(key, ()):
                channel.add(rule)
        return self._channels[key]

    def _begin(self, time: float) -> None:
        """Start waiting for the topics that should be there, since one may be dead already."""
        self._start = time
        for key, limit in self.config.steady.items():
            if not any(rule.detector_type is Silence for rule in self._rules.get(key, ())):
                self._channel(key).add(silence_rule(key, limit))
        for key in (*self.config.steady, *self._rules):
            self._channel(key).await_first_message(time + FIRST_MESSAGE_WAIT)

    def _expire(self, time: float) -> None:
        if self._start == -math.inf:
            self._begin(time)
        while True:
            channel = min(self._channels.values(), key=lambda each: each.deadline, default=None)
            self._deadline = channel.deadline if channel else math.inf
            if channel is None or self._deadline > time:
                return
            self._now = max(self._now, self._deadline)
            channel.expire()

    def _emit(self, channel: TopicMonitor, name: str, time: float) -> None:
        if name not in self._names:
            if len(self._names) >= MAX_NAMES or len(name) > MAX_NAME_LENGTH:
                self._shed[channel.topic] += 1
                return
            self._names.add(name)
        time = max(time - _age(channel), self.settled, channel.last_event_time)
        channel.last_event_time = time
        channel.events += 1
        self._emitted += 1
        heapq.heappush(self._waiting, (time, self._emitted, name))

    def _release(self) -> list[Event]:
        events, waiting = [], self._waiting
        # The sum is the one in `due`, so that rounding never keeps an event back then.
        while waiting and (
            waiting[0][0] <= self._flushed or waiting[0][0] + self.config.reorder <= self._now
        ):
            time, _, name = heapq.heappop(waiting)
            self._flushed = max(self._flushed, time)
            events.append(Event(name, time))
        return events

    def _skip(self, topic: str, reason: str) -> None:
        self.skipped[topic] += 1
        self.skip_reasons[topic] = reason


def _age(channel: TopicMonitor) -> float:
    """How long the topic's last message was on its way, if its stamp is of our clock."""
    try:
        stamp = channel.message.header.stamp
        sent: float = stamp.sec + stamp.nanosec * 1e-9
    except AttributeError:
        return 0.0
    age = channel.last_time - sent
    # Under a microsecond, it is the rounding of a time since 1970.
    return age if sent and 1e-6 < age < SAME_CLOCK else 0.0
