"""The perception node: finds the robot's topics, and turns their messages into observations."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from anticip_ros.core.events import Event
from anticip_ros.core.variables import Declaration, Observation, State
from anticip_ros.nodes.base import BaseNode, Outlet, starting_model
from anticip_ros.nodes.decoding import stamp_of
from anticip_ros.nodes.discovery import Discovery
from anticip_ros.nodes.interfaces import message_type
from anticip_ros.nodes.messages import (
    ACTING,
    EVENTS,
    INJECT,
    INPUTS,
    OBSERVATIONS,
    OWN_NODES,
    PERCEPTION_NODE,
    SENSORS,
    STATES,
)
from anticip_ros.nodes.process import Process
from anticip_ros.perception.automatic import recipe_for
from anticip_ros.perception.config import topic_key
from anticip_ros.perception.detectors.timing import tolerated_gap
from anticip_ros.perception.perception import Perception
from anticip_ros.runtime.clocks import WALL_STALL, WallClock
from anticip_ros.runtime.hazards import HazardWatch
from anticip_ros.runtime.inputs import BULKY_TYPES, SILENT_AFTER, STREAMING_TYPES, InputWatch
from anticip_ros.runtime.reports import (
    Acting,
    Events,
    Health,
    Inputs,
    Observations,
    Sensors,
    States,
)
from anticip_ros.runtime.signs_of_life import BAD, Screen
from anticip_ros.storage.checkpoint import perception_of

SENSORS_PERIOD = 2.0
LOCK_TYPE = "std_msgs/msg/Bool"


class PerceptionNode(BaseNode):
    def __init__(self, process: Process, discover: bool = True) -> None:
        """Without discovery it subscribes to nothing, and perceives what `feed` is given."""
        super().__init__(PERCEPTION_NODE, process)
        config, path = self.read_config(), self.model_path()
        model, acting = starting_model(path, config), config.acting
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
        self._steady = {self._relative(name): gap for name, gap in settings.steady.items()}
        named = self._spellings if discover else ()
        self._inputs = InputWatch(named, quiet, self._steady, acting.safety)
        self._hazards = HazardWatch(acting, self.perception, self._inputs)
        for rule in settings.rules if discover else ():
            self._hazards.find_sources(self._relative(rule.topic), [rule])
        base = acting.base.topic if acting.velocities else ""
        self._discovery, self._discovers = Discovery(self, self, self._inputs, base), discover
        self._latest: dict[str, tuple[str, Any]] = {}
        """The last message of each topic that may not send another."""
        self._latched: set[str] = set()
        self._starting: set[str] = set()
        """The other topics whose last message must be perceived when time next starts."""
        self._running = self._fed = False
        self._ticked = -math.inf
        self._events, self._reports = Outlet(self, EVENTS), Outlet(self, INPUTS)
        self._sensors, self._sensors_sent = Outlet(self, SENSORS), -math.inf
        self._observations, self._states = Outlet(self, OBSERVATIONS), Outlet(self, STATES)
        self._state_changes = 0
        self._sent_states: dict[str, str] = {}
        self._reported = Inputs(0.0)
        if discover and acting.commands:
            process.listen(self, ACTING, self._on_acting)

    def feed(self, topic: str, type_name: str, message: Any, now: float, latched: bool) -> None:
        self._fed = True
        observations = self.perception.observe(topic, type_name, message, now, latched)
        if self.perception.state_changes != self._state_changes or self._hazards.fired:
            self._report(now)
        if observations:
            self._send(observations)
        self.process.wake_by(self.perception.due)

    def flush(self) -> None:
        """No more messages will come."""
        self._send(self.perception.observe_rest())

    def tick(self, now: float, beat: bool) -> None:
        if self._discovers:
            self._discover(beat)
        if not self.process.clock.started:
            return
        self._ticked = now
        if not self._running:
            self._running = True
            for name in sorted(self._latched | self._starting):
                self.feed(self._spelt(name), *self._latest[name], now, latched=True)
            self._starting.clear()
        observations = self.perception.observe_until(now)
        self._report(now, beat)
        self._send(observations)
        # With no sensor to wait for, injected events need not wait either.
        settled = max(self.perception.settled, 0.0) if self._fed else now
        if beat:
            self._events.publish(Events(self.name, settled))
        samples = self.perception.take_samples() if beat else {}
        self._observations.send(Observations(settled, (), samples), outside=beat)
        if self._discovery.taps and abs(now - self._sensors_sent) >= SENSORS_PERIOD:
            self._send_sensors(now)
            self._recap(settled)
        self.process.wake_by(min(self.perception.due, self._inputs.due))

    def on_jump(self) -> None:
        # A cliff that was reported once is still there.
        self._starting.update(name for name in self._latest if not self._hazards.is_calm(name))
        self.perception.reset()
        self._sent_states.clear()
        self._inputs.forget_times()
        self._running = False

    def _on_acting(self, acting: Acting) -> None:
        self._inputs.note_acting(acting.armed and not acting.reason, self.process.clock.now())

    def _report(self, now: float, beat: bool = False) -> None:
        """The action node hears of any change at once, and before anything else is sent."""
        before, self._reported = self._reported, self._hazards.report(now)
        self._reports.send(self._reported, outside=beat or self._reported.differs_from(before))
        if beat or self.perception.state_changes != self._state_changes:
            self._state_changes = self.perception.state_changes
            self._states.publish(States(now, self.perception.world.states))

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
            self._events.publish(Events(self.name, settled, tuple(events)))
        self._observations.send(Observations(settled, tuple(observations)))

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
            for name, tap in self._discovery.taps.items()
            if tap.type_name in STREAMING_TYPES
        }
        steady = {topic: gap for topic, gap in self.perception.steady.items() if topic in streaming}
        if max(steady.values(), default=0.0) <= tolerated_gap(SILENT_AFTER):
            self._sensors.send(Sensors(now, steady, self.perception.resolutions))

    def _relative(self, name: str) -> str:
        """A config's topic is in our namespace, whether or not it starts with that or a slash."""
        return f"/{name.lstrip('/')}".removeprefix(self._prefix).lstrip("/")

    def _spelt(self, name: str) -> str:
        """A relative name as perception knows it."""
        return self._spellings.get(name, self._spelling_prefix + name)

    def _discover(self, beat: bool) -> None:
        hazards = self._hazards
        if beat and self._discovery.look() and hazards.sought:
            for name in self._discovery.taps:
                hazards.find_sources(name, self.perception.rules_of(self._spelt(name)))
        self._discovery.check_publishers()
        if hazards.asks_for_senders:
            topics = map(self.resolve_topic_name, (INJECT, EVENTS.name))
            senders = (
                each for topic in topics for each in self.get_publishers_info_by_topic(topic)
            )
            # Ours may be seen before their names are.
            unnamed = (*OWN_NODES, "_NODE_NAME_UNKNOWN_")
            hazards.note_senders(any(each.node_name not in unnamed for each in senders))

    def wants(self, name: str, type_name: str) -> bool:
        return self.perception.wants(self._spelt(name), type_name)

    def asks_for(self, name: str, type_name: str) -> bool:
        is_named = name in self._inputs.topics and self._inputs.topics[name].named
        # A model that was learned with a camera would miss it.
        is_learned = type_name in BULKY_TYPES and name in self._steady
        return is_named or is_learned or self._hazards.mentions(self._spelt(name))

    def receiver(self, name: str, type_name: str) -> Callable[[Any, bool], None]:
        inputs, topic = self._inputs, self._spelt(name)
        watched, perceived = inputs.connect(name, type_name), self.wants(name, type_name)
        recipe = recipe_for(topic, type_name) if perceived and name not in self._spellings else None
        if recipe and not recipe.is_sensor:  # It may be silent until the very thing that we fear.
            self._hazards.find_sources(name, recipe.rules(topic, message_type(type_name)()))
        is_screened = type_name not in BULKY_TYPES or self.asks_for(name, type_name)
        screen = Screen(type_name) if is_screened else None
        streams = type_name in STREAMING_TYPES
        clock, skipped = self.process.clock, self.perception.skipped
        gap = WALL_STALL if isinstance(clock, WallClock) else math.inf  # A reset is about to come.

        def receive(message: Any, latched: bool) -> None:
            now, bad_before = clock.now(), skipped.get(topic)
            is_lost = not self._running or now > self._ticked + gap
            if perceived and (latched or name in self._latched or (watched.vital and not streams)):
                self._latest[name] = type_name, message
                if latched:
                    self._latched.add(name)
                elif is_lost:
                    self._starting.add(name)
            if name in inputs.yields:
                inputs.overrule(name, now, message.data if type_name == LOCK_TYPE else None)
            if is_lost:
                return
            if name in inputs.yields:
                self._report(now)
            if perceived:
                self.feed(topic, type_name, message, now, latched)
            flaw = screen.flaw(message, stamp_of(message)) if screen else ""
            watched.hear(now, flaw if skipped.get(topic) == bad_before else BAD)
            if watched.vital and watched.flaw:
                self._report(now)
            elif watched.vital and not streams:
                self._hazards.note_message(name, now)

        return receive

    def health(self) -> list[Health]:
        lines = [self._inputs.health(self.process.clock.now())]
        lines += [Health(name, "warn", why) for name, why in self._discovery.unusable.items()]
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
