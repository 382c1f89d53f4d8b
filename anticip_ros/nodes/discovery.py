"""Finds the topics that the perception node wants, and keeps a subscription to each."""

import math
import time
from collections.abc import Callable
from typing import Any, Protocol

from anticip_ros.errors import InputError
from anticip_ros.nodes.base import BaseNode
from anticip_ros.nodes.subscriptions import Tap, mux_inputs
from anticip_ros.runtime.bandwidth import Meter
from anticip_ros.runtime.inputs import BULKY_TYPES, STREAMING_TYPES, InputWatch

DISCOVERY_PERIOD = 0.5
EAGER_FOR = 3.0
"""Real seconds after the start in which it looks at every beat."""
LEFT_OUT = "left out, as a heavy stream that nothing asks for. To use it, name it under `events`"


class Listener(Protocol):
    """Topics go by their names within the namespace."""

    def wants(self, name: str, type_name: str) -> bool: ...

    def asks_for(self, name: str, type_name: str) -> bool:
        """Whether the config or the model calls for it, and it was not merely found."""

    def receiver(self, name: str, type_name: str) -> Callable[[Any, bool], None]: ...


class Discovery:
    def __init__(self, node: BaseNode, listener: Listener, inputs: InputWatch, base: str) -> None:
        """`base` is the topic of our commands, or empty if there are none."""
        self.taps: dict[str, Tap] = {}
        self.unusable: dict[str, str] = {}
        """Why a topic is not, or not wholly, listened to."""
        self._node, self._listener, self._inputs = node, listener, inputs
        self._prefix = f"{node.get_namespace().rstrip('/')}/"
        self._named = {self._resolved(name): name for name in (*inputs.topics, *inputs.yields)}
        self._base = base and self._resolved(base)
        if self._named.get(self._base) in inputs.yields:
            raise InputError(f"safety.yield_to leads to our own output, {self._base}. Remove it.")
        self._meters: dict[str, Meter] = {}
        self._due, self._eager_until = 0.0, time.monotonic() + EAGER_FOR

    def look(self) -> bool:
        """Look for new topics, if it is time. Returns whether it was."""
        if time.monotonic() < self._due:
            return False
        topics = dict(self._node.get_topic_names_and_types())
        if self._base in topics:
            for full_name in mux_inputs(self._node, self._base):
                name = self._named.setdefault(full_name, full_name.removeprefix(self._prefix))
                self._inputs.yields.setdefault(name, -math.inf)
        for full_name, types in topics.items():
            name = self._name_of(full_name)
            if name and (full_name in self._named or self._listener.wants(name, types[0])):
                self._connect(name, full_name, types)
        waiting = time.monotonic() < self._eager_until or any(
            each.named and not each.type_name for each in self._inputs.topics.values()
        )
        self._due = time.monotonic() + (0.0 if waiting else DISCOVERY_PERIOD)
        return True

    def check_publishers(self) -> None:
        """Call it at each tick, so that a vital topic's loss and a heavy stream are soon seen."""
        for name, tap in list(self.taps.items()):
            if (watched := self._inputs.topics[name]).vital:
                watched.has_publisher = bool(self._node.count_publishers(tap.topic))
            if (meter := self._meters.get(name)) and not meter.is_wanted(time.monotonic()):
                self.taps.pop(name).close()
                del self._inputs.topics[name]
                if meter.is_heavy:
                    self.unusable[name] = LEFT_OUT
                else:
                    self.unusable[name] = "no whole message has come, so it is only tried at times"

    def _resolved(self, name: str) -> str:
        try:
            return str(self._node.resolve_topic_name(name))
        except RuntimeError:
            raise InputError(f"{name!r} is no ROS topic name. Correct it in the config.") from None

    def _name_of(self, full_name: str) -> str:
        if full_name in self._named or not full_name.startswith(self._prefix):
            return self._named.get(full_name, "")
        name = full_name[len(self._prefix) :]
        return "" if name in self._named.values() else name  # If it is, it has been remapped.

    def _connect(self, name: str, full_name: str, known_types: list[str]) -> None:
        tap = self.taps.get(name)
        if tap and tap.take_heard() and self._node.count_publishers(full_name) == 1:
            self.unusable.pop(name, None)
            return  # Its only publisher is heard, and asking for its QoS is slow.
        publishers = self._node.get_publishers_info_by_topic(full_name)
        types = sorted({each.topic_type for each in publishers})
        if not types and name in self._inputs.yields:
            types = known_types[:1]  # A teleop's very first message counts.
        meter = self._meters.get(name)
        if not types and meter and not meter.is_heavy:
            self.unusable.pop(name, None)
        if not types or (meter and not meter.is_wanted(time.monotonic())):
            return
        if tap is None or tap.type_name not in types:
            if tap:
                self.taps.pop(name).close()
            try:
                tap = self.taps[name] = self._tap(name, full_name, types[0])
            except InputError as error:
                self.unusable[name] = str(error)
                return
        self.unusable.pop(name, None)
        if len(types) > 1:
            self.unusable[name] = f"It has publishers of {' and '.join(types)}. Keep one type."
        tap.match([each for each in publishers if each.topic_type == tap.type_name])

    def _tap(self, name: str, full_name: str, type_name: str) -> Tap:
        is_asked = self._listener.asks_for(name, type_name)
        meter = None
        if type_name in BULKY_TYPES and not is_asked:
            meter = self._meters.setdefault(name, Meter(time.monotonic()))
        # A reliable reader can hold its publisher up, and a stream soon makes up for a loss.
        best_effort = type_name in STREAMING_TYPES and not is_asked
        tap = Tap(self._node, full_name, type_name, best_effort, meter)
        tap.receive = self._listener.receiver(name, type_name)
        return tap
