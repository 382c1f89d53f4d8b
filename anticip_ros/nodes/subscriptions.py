"""Subscribes to a topic so that every one of its publishers matches."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from anticip_ros.nodes.decoding import LAZY_TYPES, LazyMessage
from anticip_ros.nodes.interfaces import message_type
from anticip_ros.nodes.messages import OWN_NODES
from anticip_ros.runtime.bandwidth import Meter
from anticip_ros.runtime.inputs import BULKY_TYPES

DEPTH = 100
BULKY_DEPTH = 5
ONLOOKERS = ("_ros2cli", "rosbag2_recorder", "rviz", "rqt_", "foxglove_bridge", "plotjuggler")
"""How the node names of the usual tools begin."""
MUX_TYPES = {"geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped", "std_msgs/msg/Bool"}


def subscribers(node: Any, topic: str) -> tuple[list[Any], list[Any]]:
    """The subscriptions that only look on, ours among them, and those that may act on it."""
    found = node.get_subscriptions_info_by_topic(topic)
    looks_on = [each.node_name.startswith((*OWN_NODES, *ONLOOKERS)) for each in found]
    onlookers = [each for each, flag in zip(found, looks_on, strict=True) if flag]
    return onlookers, [each for each, flag in zip(found, looks_on, strict=True) if not flag]


def mux_inputs(node: Any, topic: str) -> Iterator[str]:
    """The other inputs and the locks of a mux that subscribes to this topic."""
    for name, namespace in node.get_node_names_and_namespaces():
        if "mux" in name:
            with suppress(RuntimeError):  # It has just gone.
                inputs = dict(node.get_subscriber_names_and_types_by_node(name, namespace))
                if inputs.pop(topic, None):
                    yield from (each for each, types in inputs.items() if types[0] in MUX_TYPES)


class Tap:
    """Passes each message to `receive`, with whether its topic is latched, as a bag does."""

    receive: Callable[[Any, bool], None]

    def __init__(
        self, node: Node, topic: str, type_name: str, best_effort: bool, meter: Meter | None
    ) -> None:
        self.topic, self.type_name = topic, type_name
        self._node, self._best_effort, self._meter = node, best_effort, meter
        self._kind = message_type(type_name)
        # A meter needs the bytes, and what it turns away is never decoded.
        self._lazy = LAZY_TYPES.get(type_name, LazyMessage if meter else None)
        self._subscriptions: list[Any] = []
        self._reliable = self._all_latched = self._any_latched = self._heard = False
        self._heard_lately = False

    def match(self, publishers: list[Any]) -> None:
        """Ask for the most that all these publishers offer, unless they match already."""
        offers = [each.qos_profile for each in publishers]
        latching = [qos for qos in offers if qos.durability == DurabilityPolicy.TRANSIENT_LOCAL]
        reliable = _all_reliable(offers) and not self._best_effort
        all_latched = len(latching) == len(offers) > 0
        if self._subscriptions:
            if not offers:
                return
            if self._reliable and not reliable:
                policy = "reliability is best effort"
            elif self._all_latched and not all_latched:
                policy = "durability is volatile"
            elif latching and not self._any_latched:
                policy = "durability is transient local"
            else:
                return
            warning = f"{self.topic} has a new publisher whose {policy}. Subscribing again."
            self._node.get_logger().warning(warning)
        self.close()
        self._reliable, self._all_latched, self._any_latched = reliable, all_latched, bool(latching)
        if latching:
            self._subscribe(
                self._on_latched, _all_reliable(latching), DurabilityPolicy.TRANSIENT_LOCAL
            )
        if not all_latched:
            self._subscribe(self._on_volatile, reliable, DurabilityPolicy.VOLATILE)

    def take_heard(self) -> bool:
        """Whether a message has come since the last call."""
        heard, self._heard_lately = self._heard_lately, False
        return heard

    def close(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _on_latched(self, message: Any) -> None:
        """Beside volatile publishers, this subscription is only there for the starting state."""
        if self._all_latched or not self._heard:
            self._heard = True
            self._pass_on(message, latched=True)

    def _on_volatile(self, message: Any) -> None:
        self._heard = True
        self._pass_on(message, latched=False)

    def _pass_on(self, message: Any, latched: bool) -> None:
        self._heard_lately = True
        if not self._meter or self._meter.admits(len(message), time.monotonic()):
            self.receive(self._lazy(message, self._kind) if self._lazy else message, latched)

    def _subscribe(self, callback: Any, reliable: bool, durability: DurabilityPolicy) -> None:
        qos = QoSProfile(
            depth=BULKY_DEPTH if self.type_name in BULKY_TYPES else DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=durability,
        )
        made = self._node.create_subscription(
            self._kind, self.topic, callback, qos, raw=bool(self._lazy)
        )
        self._subscriptions.append(made)


def _all_reliable(offers: list[QoSProfile]) -> bool:
    return all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
