"""Subscribes to a topic so that every one of its publishers matches."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from anticip_ros.nodes.decoding import LAZY_TYPES
from anticip_ros.nodes.interfaces import message_type
from anticip_ros.nodes.messages import PERCEPTION_NODE

DEPTH = 100
BULKY_DEPTH = 5
BULKY_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2")


def subscribers(node: Any, topic: str) -> tuple[list[Any], list[Any]]:
    """The subscriptions of a perception node, which only looks on, and those of all others."""
    names = {PERCEPTION_NODE, *(each.get_name() for each in node.process.nodes)}
    found = node.get_subscriptions_info_by_topic(topic)
    own = [each for each in found if each.node_name in names]
    return own, [each for each in found if each.node_name not in names]


class Tap:
    """Passes each message on, with whether its topic is latched, as a bag does."""

    def __init__(
        self, node: Node, topic: str, type_name: str, receive: Callable[[Any, bool], None]
    ) -> None:
        self.topic, self.type_name = topic, type_name
        self._node, self._receive = node, receive
        self._kind, self._lazy = message_type(type_name), LAZY_TYPES.get(type_name)
        self._subscriptions: list[Any] = []
        self._reliable = self._all_latched = self._any_latched = self._heard = False

    def match(self, publishers: list[Any]) -> None:
        """Ask for the most that all these publishers offer, unless they match already."""
        offers = [each.qos_profile for each in publishers]
        latching = [qos for qos in offers if qos.durability == DurabilityPolicy.TRANSIENT_LOCAL]
        reliable, all_latched = _all_reliable(offers), len(latching) == len(offers)
        if self._subscriptions:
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

    def close(self) -> None:
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _on_latched(self, message: Any) -> None:
        """Beside volatile publishers, this subscription is only there for the starting state."""
        if self._all_latched or not self._heard:
            self._heard = True
            self._receive(self._lazy(message, self._kind) if self._lazy else message, True)

    def _on_volatile(self, message: Any) -> None:
        self._heard = True
        self._receive(self._lazy(message, self._kind) if self._lazy else message, False)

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
