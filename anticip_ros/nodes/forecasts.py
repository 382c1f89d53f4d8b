"""Publishes what the model expects: as a whole, event by event, and for RViz."""

import math
import time
from collections.abc import Iterable
from typing import Any

from std_msgs.msg import Float32
from visualization_msgs.msg import MarkerArray

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.nodes.base import BaseNode, Outlet
from anticip_ros.nodes.markers import expectation_markers
from anticip_ros.nodes.messages import EXPECTATIONS, expected_topic
from anticip_ros.runtime.reports import Expectations

MAX_EXPECTED_TOPICS = 100
MAX_TOPIC_LENGTH = 200
SHORTEST_INTERVAL = 0.004
"""Real seconds between two messages, however fast events come."""


class Forecasts:
    def __init__(self, node: BaseNode, model: Anticipator, frame: str) -> None:
        self._node, self._model, self._frame = node, model, frame
        self._all = Outlet(node, EXPECTATIONS)
        self._markers = node.create_publisher(MarkerArray, "anticip/markers", 1)
        self._topic_of: dict[str, str] = {}
        self._publishers: dict[str, Any] = {}
        self._outdated = False
        self._free_at = -math.inf

    def offer(self, events: Iterable[str]) -> None:
        """Give each of these events its topic."""
        for event in events:
            if event not in self._topic_of and len(self._topic_of) < MAX_EXPECTED_TOPICS:
                topic = self._topic_of[event] = expected_topic(event)
                fits = len(self._node.get_namespace() + topic) < MAX_TOPIC_LENGTH
                if fits and topic not in self._publishers:
                    self._publishers[topic] = self._node.create_publisher(Float32, topic, 10)

    def update(self, now: float, changed: bool, beat: bool) -> None:
        self._outdated |= changed
        if not (self._outdated or beat):
            return
        if not beat and (wait := self._free_at - time.monotonic()) > 0:
            self._node.process.wake_by(now + wait)
            return
        if self._outdated:
            self._outdated, self._free_at = False, time.monotonic() + SHORTEST_INTERVAL
        wanted = [name for name, each in self._publishers.items() if each.get_subscription_count()]
        drawn = beat and self._markers.get_subscription_count()
        if not (wanted or drawn or self._all.heard_outside):
            return
        expected = self._model.expectations()
        self._all.send(Expectations(now, tuple(expected)))
        self.offer(each.event for each in expected)
        for topic in wanted:
            chances = (
                each.probability for each in expected if self._topic_of.get(each.event) == topic
            )
            chance = 1.0 - math.prod(1 - each for each in chances)
            self._node.publish(self._publishers[topic], Float32(data=chance))
        if drawn:
            self._node.publish(self._markers, expectation_markers(expected, now, self._frame))
