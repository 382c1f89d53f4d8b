"""The perception node: finds the robot's topics, and turns their messages into observations."""

import math
import time
from dataclasses import replace
from typing import Any

from anticip_ros.core.events import Event
from anticip_ros.core.variables import Declaration, Observation, State
from anticip_ros.errors import InputError
from anticip_ros.nodes.base import BaseNode, Outlet, starting_model
from anticip_ros.nodes.messages import (
    EVENTS,
    INPUTS,
    OBSERVATIONS,
    PERCEPTION_NODE,
    SENSORS,
    STATES,
)
from anticip_ros.nodes.process import Process
from anticip_ros.nodes.subscriptions import Tap
from anticip_ros.perception.config import topic_key
from anticip_ros.perception.detectors.timing import tolerated_gap
from anticip_ros.perception.perception import Perception
from anticip_ros.runtime.clocks import WALL_STALL, WallClock
from anticip_ros.runtime.inputs import SILENT_AFTER, STREAMING_TYPES, Input, InputWatch
from anticip_ros.runtime.reports import Events, Health, Observations, Sensors, States
from anticip_ros.storage.checkpoint import perception_of

DISCOVERY_PERIOD = 0.5
SENSORS_PERIOD = 2.0


class PerceptionNode(BaseNode):
    def __init__(self, process: Process, discover: bool = True) -> None:
        """Without discovery it subscribes to nothing, and perceives what `feed` is given."""
        super().__init__(PERCEPTION_NODE, process)
        config, path = self.read_config(), self.model_path()
        model = starting_model(path, config)
        settings = perception_of(model)
        self._prefix = f"{self.get_namespace().rstrip('/')}/"
        # As in `anticip learn`, a bag is not held to the sensors of other recordings.
        self.perception = Perception(
            settings if discover else replace(settings, steady={}), keep_samples=True
        )
        self._spellings = {self._relative(name): name for name in self.perception.required_topics}
        # A bag has the namespace in its topics, and so has a model that was learned from one.
        spelt_out = any(f"/{name}".startswith(self._prefix) for name in model.counts)
        self._spelling_prefix = self._prefix[1:] if spelt_out else ""
        quiet = map(self._relative, settings.quiet_topics)
        self._inputs = InputWatch(self._spellings if discover else (), quiet, config.acting.safety)
        self._named = {self._resolved(name): name for name in self._inputs.topics}
        self._taps: dict[str, Tap] = {}
        self._unusable: dict[str, str] = {}
        self._starting_state: dict[str, tuple[str, Any]] = {}
        self._discover_at = 0.0 if discover else math.inf
        self._running = self._fed = False
        self._ticked = -math.inf
        self._events, self._reports = Outlet(self, EVENTS), Outlet(self, INPUTS)
        self._sensors, self._sensors_sent = Outlet(self, SENSORS), -math.inf
        self._observations, self._states = Outlet(self, OBSERVATIONS), Outlet(self, STATES)
        self._state_changes = 0
        self._sent_states: dict[str, str] = {}

    def feed(self, topic: str, type_name: str, message: Any, now: float, latched: bool) -> None:
        self._fed = True
        if observations := self.perception.observe(topic, type_name, message, now, latched):
            self._send(observations)
        if self.perception.state_changes != self._state_changes:
            self._send_states(now)
        self.process.wake_by(self.perception.due)

    def flush(self) -> None:
        """No more messages will come."""
        self._send(self.perception.observe_rest())

    def tick(self, now: float, beat: bool) -> None:
        if beat and time.monotonic() >= self._discover_at:
            self._discover()
        if not self.process.clock.started:
            return
        self._ticked = now
        if not self._running:
            self._running = True
            for topic, (type_name, message) in self._starting_state.items():
                self.feed(topic, type_name, message, now, latched=True)
        self._send(self.perception.observe_until(now))
        if beat or self.perception.state_changes != self._state_changes:
            self._send_states(now)
        # With no sensor to wait for, injected events need not wait either.
        settled = max(self.perception.settled, 0.0) if self._fed else now
        self._events.send(Events(self.name, settled), outside=beat)
        samples = self.perception.take_samples() if beat else {}
        self._observations.send(Observations(settled, (), samples), outside=beat)
        self._reports.send(self._inputs.report(now), outside=beat)
        if self._taps and abs(now - self._sensors_sent) >= SENSORS_PERIOD:
            self._send_sensors(now)
            self._recap(settled)
        self.process.wake_by(self.perception.due)

    def on_jump(self) -> None:
        self.perception.reset()
        self._sent_states.clear()
        self._inputs.forget_times()
        self._running = False

    def _send(self, observations: list[Observation]) -> None:
        if not observations:
            return
        settled, events = max(self.perception.settled, observations[-1].time), []
        for each in observations:
            if isinstance(each, State):
                self._sent_states[each.name] = each.value
            elif isinstance(each, Event):
                events.append(each)
                if (meaning := self.perception.world.meaning(each.name)).value:
                    self._sent_states[meaning.variable.name] = meaning.value
        if events:
            self._events.send(Events(self.name, settled, tuple(events)))
        self._observations.send(Observations(settled, tuple(observations)))

    def _send_states(self, now: float) -> None:
        self._state_changes = self.perception.state_changes
        self._states.send(States(now, dict(self.perception.world.states)))

    def _recap(self, settled: float) -> None:
        """For an anticipation node in another process, which may have started after us."""
        if self._observations.heard_outside:
            world = self.perception.world
            variables = (*world.variables.values(), *world.signals.values())
            declarations = (Declaration(each.name, settled, each) for each in variables)
            states = (State(name, settled, value) for name, value in self._sent_states.items())
            self._observations.send(Observations(settled, (*declarations, *states)))

    def _send_sensors(self, now: float) -> None:
        """Nobody vouches for a live run as for a bag, so what follows an outage is left out."""
        self._sensors_sent = now
        streaming = {
            topic_key(self._spelt(name))
            for name, tap in self._taps.items()
            if tap.type_name in STREAMING_TYPES
        }
        steady = {topic: gap for topic, gap in self.perception.steady.items() if topic in streaming}
        if max(steady.values(), default=0.0) <= tolerated_gap(SILENT_AFTER):
            self._sensors.send(Sensors(now, steady, self.perception.resolutions))

    def _resolved(self, name: str) -> str:
        try:
            return str(self.resolve_topic_name(name))
        except RuntimeError:
            raise InputError(f"{name!r} is no ROS topic name. Correct it in the config.") from None

    def _relative(self, name: str) -> str:
        """A config's topic is in our namespace, whether or not it starts with that or a slash."""
        return f"/{name.lstrip('/')}".removeprefix(self._prefix).lstrip("/")

    def _spelt(self, name: str) -> str:
        """A relative name as perception knows it."""
        return self._spellings.get(name, self._spelling_prefix + name)

    def _discover(self) -> None:
        for full_name, types in self.get_topic_names_and_types():
            name = self._named.get(full_name)
            if name is None and full_name.startswith(self._prefix):
                name = full_name[len(self._prefix) :]
                if name in self._named.values():  # It has been remapped.
                    continue
            if name and (
                full_name in self._named or self.perception.wants(self._spelt(name), types[0])
            ):
                self._connect(name, full_name)
        waiting = any(not each.type_name for each in self._inputs.topics.values() if each.required)
        self._discover_at = time.monotonic() + (0.0 if waiting else DISCOVERY_PERIOD)

    def _connect(self, name: str, full_name: str) -> None:
        publishers = self.get_publishers_info_by_topic(full_name)
        types = sorted({each.topic_type for each in publishers})
        if not types:
            return
        tap = self._taps.get(name)
        if tap is None or tap.type_name not in types:
            if tap:
                self._taps.pop(name).close()
            try:
                tap = Tap(self, full_name, types[0], self._receiver(name, types[0]))
            except InputError as error:
                self._unusable[name] = str(error)
                return
            self._taps[name] = tap
            self._inputs.topics[name].type_name = tap.type_name
        self._unusable.pop(name, None)
        if len(types) > 1:
            self._unusable[name] = f"It has publishers of {' and '.join(types)}. Keep one type."
        tap.match([each for each in publishers if each.topic_type == tap.type_name])

    def _receiver(self, name: str, type_name: str) -> Any:
        watched = self._inputs.topics.setdefault(name, Input())
        name = self._spelt(name)
        perceived = self.perception.wants(name, type_name)
        clock, skipped = self.process.clock, self.perception.skipped
        gap = WALL_STALL if isinstance(clock, WallClock) else math.inf  # A reset is about to come.

        def receive(message: Any, latched: bool) -> None:
            if perceived and (latched or name in self._starting_state):
                self._starting_state[name] = type_name, message
            now, bad_before = clock.now(), skipped.get(name)
            if not self._running or now > self._ticked + gap:
                return
            if perceived:
                self.feed(name, type_name, message, now, latched)
            if skipped.get(name) == bad_before:  # Garbage is no sign of life.
                watched.heard = now

        return receive

    def health(self) -> list[Health]:
        lines = [self._inputs.health(self.process.clock.now())]
        lines += [Health(name, "warn", why) for name, why in self._unusable.items()]
        configured = {rule.name for rule in self.perception.config.rules}
        for rule, remedy in self.perception.blind.items():
            if rule in configured:  # An automatic one may well stay blind.
                lines.append(Health(rule, "warn", f"has never had a value. {remedy}"))
        for topic, count in self.perception.skipped.items():
            text = f"skipped bad messages: {self.perception.skip_reasons[topic]}"
            lines.append(Health(f"{topic} messages", "warn", text, (("skipped", count),)))
        for topic, count in self.perception.shed.items():
            text = "dropped events, since its values keep being new"
            lines.append(Health(f"{topic} events", "warn", text, (("dropped", count),)))
        return lines
