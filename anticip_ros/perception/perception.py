"""Messages in; events, states and signals out."""

import math
from array import array
from collections import Counter
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from anticip_ros.core.events import MAX_EVENT_TYPES, MAX_NAME_LENGTH, MAX_TIME, Event
from anticip_ros.core.variables import Declaration, Observation, Samples, State
from anticip_ros.core.world import World
from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.automatic import NOT_THE_WORLD, Recipe, recipe_for, silence_rule
from anticip_ros.perception.config import PerceptionConfig, Rule, topic_key
from anticip_ros.perception.detectors.timing import Silence, tolerated_gap
from anticip_ros.perception.outbox import Outbox
from anticip_ros.perception.signals import SIGNALS
from anticip_ros.perception.topic_monitor import BAD_MESSAGE, TopicMonitor

MAX_NAMES = MAX_EVENT_TYPES // 2
"""Half of what a model holds, which leaves room for actions and injected events."""
START = 1.0
"""A flag or a text that first comes this soon after the start is state, not news."""
FIRST_MESSAGE_WAIT = 5.0
"""How long after the start a steady topic may take to begin."""
MESSAGES_TO_BE_STEADY = 30
LONGEST_OUTAGE = 600.0
"""If streaming sensors and all else are silent for longer, it is the recording that stopped."""
LONGEST_QUIET = 30 * 86400.0
"""Any longer gap is a clock being set, as on a computer that boots in 1970."""


class Perception:
    """Turns messages into observations, live or from a bag, on the clock of their arrival.

    `feed`, `advance` and `flush` give the events alone. `observe`, `observe_until` and
    `observe_rest` are the same calls, and give the states and the declarations too.

    >>> from types import SimpleNamespace as Bool
    >>> perception = Perception(PerceptionConfig())
    >>> for time, value in enumerate([False, False, True]):
    ...     _ = perception.feed("/door_open", "std_msgs/msg/Bool", Bool(data=value), float(time))
    >>> perception.flush()
    [Event(name='door_open/true', time=2.0)]
    """

    def __init__(self, config: PerceptionConfig | None = None, keep_samples: bool = False) -> None:
        """With `keep_samples`, the signals' samples pile up until `take_samples` is called."""
        self._keep_samples = keep_samples
        self.state_changes = 0
        """Counts the changes to the states in `world`."""
        self.on_event: Callable[[str], None] = lambda _: None
        """Called with each event's name as it is found, with no wait for reordering."""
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
        self._monitors: dict[str, TopicMonitor] = {}
        self.reset()

    def reset(self) -> None:
        """Forget every state and whatever is waiting. Time may start anywhere again."""
        self._shed = self.shed
        self._monitors = {}
        self._routes: dict[str, TopicMonitor | None] = {}
        self._outbox = Outbox(self.config.reorder)
        self.world = World()
        """What holds as of the latest message, with no wait for reordering."""
        self._start = self._deadline = -math.inf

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
        return _events(self.observe(topic, type_name, message, time, latched))

    def advance(self, time: float) -> list[Event]:
        return _events(self.observe_until(time))

    def flush(self) -> list[Event]:
        return _events(self.observe_rest())

    def observe(
        self, topic: str, type_name: str, message: Any, time: float, latched: bool = False
    ) -> list[Observation]:
        """Take in a message received at `time`. Returns what is now in its order.

        A bad message is counted in `skipped`. Only a rule that does not fit the very first
        message of its topic raises `InputError`, since then the config is at fault.
        """
        if not -MAX_TIME < time < MAX_TIME:
            self._skip(topic, f"it was received at {time}")
            return []
        if time >= self._deadline:
            self._expire(time)
        outbox = self._outbox
        outbox.message_number += 1
        if time > outbox.now:
            outbox.now = time
        monitor = self._routes.get(topic) or self._route(topic, type_name)
        if monitor:
            try:
                monitor.take(message, time, latched)
            except BAD_MESSAGE as error:
                if isinstance(error, InputError) and monitor.count == 1 and not monitor.recipe:
                    raise
                self._skip(topic, str(error))
            if monitor.deadline < self._deadline:
                self._deadline = monitor.deadline
        return outbox.release() if outbox.waiting else []

    def observe_until(self, time: float) -> list[Observation]:
        """Let time pass: dwell times end, topics fall silent, and what has waited comes out."""
        if self._outbox.now < time < MAX_TIME:
            if time >= self._deadline:
                self._expire(time)
            self._outbox.now = time
        return self._outbox.release()

    def observe_rest(self) -> list[Observation]:
        """What is still waiting, at the end of a recording."""
        return self._outbox.flush()

    def take_samples(self) -> Samples:
        """Those since the last call."""
        taken = {}
        for watch in (watch for each in self._monitors.values() for watch in each.watches):
            if watch.samples:
                taken[watch.signal_name] = watch.samples[::2], watch.samples[1::2]
                watch.samples = array("d")
        return taken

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
        return self._outbox.settled

    @property
    def due(self) -> float:
        """The earliest time at which `advance` may have an event to give."""
        return min(self._outbox.due, self._deadline)

    @property
    def required_topics(self) -> tuple[str, ...]:
        return tuple(rules[0].topic for rules in self._rules.values())

    @property
    def heard(self) -> set[str]:
        return {topic for topic, monitor in self._monitors.items() if monitor.count}

    @property
    def shed(self) -> Counter[str]:
        """How many events each topic has lost because it keeps coming up with new names."""
        counts = self._shed.copy()
        for topic, monitor in self._monitors.items():
            counts[topic] += monitor.shed_rules + sum(w.detector.shed for w in monitor.watches)
        return +counts

    @property
    def blind(self) -> dict[str, str]:
        """The rules that have had messages but never a value, each with a remedy."""
        remedies = {}
        for topic, monitor in self._monitors.items():
            for rule in (w.rule for w in monitor.watches if monitor.count and not w.has_value):
                remedies[rule.name] = f"Check its keys against what {topic} sends."
                if joint := rule.options.get("joint"):
                    names = getattr(monitor.message, "name", ())
                    if joint not in names:
                        remedies[rule.name] = str(not_found("joint", joint, names, where=topic))
        return remedies

    @property
    def steady(self) -> dict[str, float]:
        """The sensors that have published from the start until now, and the silence to allow."""
        limits = {}
        for topic, monitor in self._monitors.items():
            if monitor.count < MESSAGES_TO_BE_STEADY or not monitor.is_sensor(self._outbox.now):
                continue
            longest = max(monitor.longest_gap, self._outbox.now - monitor.last_time)
            if monitor.first_time - self._start < FIRST_MESSAGE_WAIT / 2 + monitor.longest_gap:
                limits[topic] = round(tolerated_gap(longest), 3)
        return limits

    @property
    def resolutions(self) -> dict[str, float]:
        """For each event of a sensor, the time between two looks at its signal."""
        meanings = self.world.meanings.items()
        return {event: each.variable.period for event, each in meanings if each.variable.period}

    def rules_of(self, topic: str) -> list[Rule]:
        """The rules at work on a topic, the automatic ones included."""
        monitor = self._monitors.get(topic_key(topic))
        return [watch.rule for watch in monitor.watches] if monitor else []

    def reason_to_ignore(self, topic: str, type_name: str) -> str:
        """Empty for a topic that is wanted."""
        key = topic_key(topic)
        if key in self._rules:
            return ""
        if not self.config.automatic:
            return "as no entry of the config names it"
        if any(fnmatchcase(key, topic_key(pattern)) for pattern in self.config.ignore):
            return "as the config says"
        if NOT_THE_WORLD.fullmatch(key):
            return "as ROS's own bookkeeping"
        return "" if recipe_for(topic, type_name) else "as its type needs an entry in a config"

    def _recipe(self, topic: str, type_name: str) -> Recipe | None:
        if topic_key(topic) in self._rules or self.reason_to_ignore(topic, type_name):
            return None
        return recipe_for(topic, type_name)

    def _route(self, topic: str, type_name: str) -> TopicMonitor | None:
        if not self.wants(topic, type_name):
            return None
        key = topic_key(topic)
        monitor = self._routes[topic] = self._monitor(key)
        if not monitor.count:
            monitor.use(self._recipe(topic, type_name))
            if monitor.recipe and monitor.recipe.is_sensor and key not in self.config.steady:
                monitor.add(silence_rule(key, None), self._outbox.now)
        return monitor

    def _monitor(self, key: str) -> TopicMonitor:
        if key not in self._monitors:
            monitor = self._monitors[key] = TopicMonitor(
                key, self._start + START, self._outbox, self._emit, self._keep_samples
            )
            for rule in self._rules.get(key, ()):
                monitor.add(rule, self._start)
        return self._monitors[key]

    def _begin(self, time: float) -> None:
        """Start waiting for the topics that should be there, since one may be dead already."""
        self._start = time
        for key, limit in self.config.steady.items():
            if not any(rule.detector_type is Silence for rule in self._rules.get(key, ())):
                self._monitor(key).add(silence_rule(key, limit), time)
        for key in (*self.config.steady, *self._rules):
            self._monitor(key).await_first_message(time + FIRST_MESSAGE_WAIT)

    def _expire(self, time: float) -> None:
        if self._start == -math.inf:
            self._begin(time)
        while True:
            monitor = min(self._monitors.values(), key=lambda each: each.deadline, default=None)
            self._deadline = monitor.deadline if monitor else math.inf
            if monitor is None or self._deadline > time:
                return
            self._outbox.now = max(self._outbox.now, self._deadline)
            self._outbox.message_number += 1
            monitor.expire()

    def _emit(self, topic: str, observation: Observation, message_number: int) -> None:
        name = observation.name
        if isinstance(observation, Declaration):
            variable = observation.variable
            names = (name, *variable.events) if variable.kind == "state" else (name,)
            is_full = len(self._names) >= MAX_NAMES and name not in self.world.variables
            if is_full or max(map(len, names)) > MAX_NAME_LENGTH:
                return
            self.world.declare(variable)
        elif isinstance(observation, State):
            if name not in self.world.variables:
                return
            self.world.set(name, observation.value)
            self.state_changes += 1
        else:
            variable, value = self.world.meaning(name)
            if name not in self._names:
                if len(self._names) >= MAX_NAMES or len(name) > MAX_NAME_LENGTH:
                    self._shed[topic] += 1
                    if value:
                        self._emit(
                            topic, State(variable.name, observation.time, value), message_number
                        )
                    return
                self._names.add(name)
            if value:
                self.world.set(variable.name, value)
                self.state_changes += 1
            self.on_event(name)
        self._outbox.put(observation, message_number)

    def _skip(self, topic: str, reason: str) -> None:
        self.skipped[topic] += 1
        self.skip_reasons[topic] = reason


def _events(observations: list[Observation]) -> list[Event]:
    return [each for each in observations if isinstance(each, Event)]
