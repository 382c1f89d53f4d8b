"""What reflexes and rewards depend on, and which hazards hold now. It knows nothing of ROS."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from anticip_ros.core.variables import UNKNOWN
from anticip_ros.perception.config import Rule
from anticip_ros.perception.perception import Perception
from anticip_ros.perception.sources import can_give, observed_parts
from anticip_ros.perception.watch import Watch
from anticip_ros.runtime.inputs import SENSOR_TIMEOUT, Input, InputWatch
from anticip_ros.runtime.reports import Inputs
from anticip_ros.runtime.signs_of_life import BAD, BLANK
from anticip_ros.storage.acting_config import ActingConfig


@dataclass
class Source:
    """Where the event of a reflex or a punishment comes from."""

    topic: str
    state: str
    """The state that the event is a change of, if any."""
    known_at: float = -math.inf
    """When that last had a value."""


class HazardWatch:
    def __init__(self, config: ActingConfig, perception: Perception, inputs: InputWatch) -> None:
        self._config, self._perception, self._inputs = config, perception, inputs
        self._for_reflexes = _parts(config.reflexes)
        self._vital = self._for_reflexes | _parts(k for k, v in config.rewards.items() if v < 0)
        wanted = self._for_reflexes | _parts(config.rewards)
        self.sought = set(filter(config.is_perceived, wanted))
        """The events whose source has not been found."""
        self._wanted = frozenset(self.sought)
        self._needs_sender = not self._for_reflexes.isdisjoint(config.injected)
        self._has_sender = self._had_sender = False
        self.fired: list[str] = []
        self._sources: dict[str, Source] = {}
        perception.on_event = self._on_event

    @property
    def asks_for_senders(self) -> bool:
        return self._needs_sender or bool(self.sought and not self._had_sender)

    def note_senders(self, are_there: bool) -> None:
        """Whether any other program is there that may send events."""
        self._has_sender = are_there
        self._had_sender |= are_there

    def mentions(self, topic: str) -> bool:
        """Whether a reflex or a reward has the name of an automatic event of this topic."""
        return any(event.startswith(f"{topic}/") for event in self._wanted)

    def find_sources(self, topic: str, rules: Iterable[Rule]) -> None:
        for rule in rules:
            for event in [each for each in self.sought if can_give(rule, each)]:
                self.sought.remove(event)
                if event in self._vital:
                    self._inputs.topics.setdefault(topic, Input()).vital = True
                    watch = Watch(rule)
                    is_moment = event in watch.detector.events and not watch.detector.values
                    self._sources[event] = Source(topic, "" if is_moment else watch.state_name)

    def is_calm(self, topic: str) -> bool:
        """Whether nothing holds that this topic warns of."""
        events = (event for event, source in self._sources.items() if source.topic == topic)
        return not any(map(self._is_hazard, events))

    def note_message(self, topic: str, now: float) -> None:
        """Only messages that come while all is calm show that a topic is steady."""
        cadence = self._inputs.topics[topic].cadence
        cadence.hear(now) if self.is_calm(topic) else cadence.interrupt()

    def report(self, now: float) -> Inputs:
        inputs = self._inputs.report(now)
        lost, awaited, unknown = [inputs.lost], [inputs.awaited], []
        for event, source in self._sources.items():
            if event not in self._config.reflexes:
                continue
            if self._is_known(source):
                source.known_at = now
            elif source.topic not in inputs.stale:
                unknown.append(event)
                timeout = self._inputs.timeout(source.topic)
                if abs(now - source.known_at) > (timeout if timeout < math.inf else SENSOR_TIMEOUT):
                    text = f"{source.topic} does not tell whether {event} holds"
                    (lost if source.known_at > -math.inf else awaited).append(text)
        # A reward may well come from whoever sends events. A reflex has to be sure of its source.
        if sourceless := self.sought & self._for_reflexes if self._had_sender else self.sought:
            awaited.append(
                f"no topic gives {', '.join(sorted(sourceless))}."
                " Correct the name, or list it under `injected`"
            )
        if self._needs_sender and not self._has_sender:
            awaited.append("no publisher on anticip/inject or anticip/events, which a reflex needs")
        fired, self.fired = tuple(self.fired), []
        return replace(
            inputs,
            lost="; ".join(filter(None, lost)),
            awaited="; ".join(filter(None, awaited)),
            hazards=tuple(filter(self._is_hazard, self._config.reflexes)),
            unknown=tuple(unknown),
            fired=fired,
        )

    def _on_event(self, event: str) -> None:
        if event in self._config.reflexes:
            self.fired.append(event)
        if source := self._sources.get(event):
            self._inputs.topics[source.topic].cadence.interrupt()

    def _is_hazard(self, event: str) -> bool:
        """A state of rest, such as "clear", is nothing to get away from."""
        world = self._perception.world
        return bool(world.holds(event)) and not world.meaning(event).is_rest

    def _is_known(self, source: Source) -> bool:
        if self._inputs.topics[source.topic].flaw in (BAD, BLANK):
            return False
        if not source.state:
            return True
        if value := self._perception.world.states.get(source.state):
            return value != UNKNOWN
        # A topic that only speaks of changes has had none to tell.
        return self._inputs.topics[source.topic].heard == -math.inf


def _parts(events: Iterable[str]) -> set[str]:
    return {part for event in events for part in observed_parts(event)}
