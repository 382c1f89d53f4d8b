"""Listens on our own command topic, for anyone else who drives the robot."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from anticip_ros.nodes.base import BaseNode
from anticip_ros.runtime.echoes import MOST_IN_FLIGHT, Echoes
from anticip_ros.runtime.inputs import YIELD_FOR
from anticip_ros.runtime.interlock import Fault, Severity, overruled_on

LISTEN_FIRST = 0.5
"""Real seconds for which the publishers that are there already are heard out, before we drive."""


class RivalWatch:
    def __init__(self, node: BaseNode, topic: str, kind: Any, on_rival: Callable[[], None]) -> None:
        """Make it before our own publisher."""
        self._node, self._on_rival = node, on_rival
        self._topic = node.resolve_topic_name(topic)
        self._heard = -math.inf
        has_others = node.count_publishers(self._topic)
        self._listens_until = time.monotonic() + LISTEN_FIRST if has_others else -math.inf
        # Only best effort matches every publisher, and only reliable is sure of a single message.
        self._echoes = {
            policy: Echoes()
            for policy in (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)
        }
        self._subscriptions = [
            node.create_subscription(
                kind,
                topic,
                partial(self._hear, echoes),
                QoSProfile(depth=MOST_IN_FLIGHT // 2, reliability=policy),
            )
            for policy, echoes in self._echoes.items()
        ]

    def expect(self, message: Any) -> None:
        """Call it before each of our own is published."""
        for echoes in self._echoes.values():
            echoes.expect(message)

    def fault(self) -> Fault | None:
        now = time.monotonic()
        if now - self._heard < YIELD_FOR:
            return overruled_on([self._topic])
        if now < self._listens_until:
            return Fault(f"listening for others on {self._topic}", Severity.CONNECTING)
        return None

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _hear(self, echoes: Echoes, message: Any) -> None:
        if not echoes.is_ours(message):
            self._heard = time.monotonic()
            self._on_rival()
