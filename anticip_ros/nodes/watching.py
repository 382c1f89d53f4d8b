"""Listens to a running robot's nodes, for `anticip watch`. It sends them nothing."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor

from anticip_ros.core.events import Event
from anticip_ros.errors import InputError
from anticip_ros.nodes import messages
from anticip_ros.nodes.isolation import see_all_topics
from anticip_ros.runtime.reports import Acting, Decided, Expectations, Health

HISTORY = 8
FORGET_AFTER = 3.0
"""Real seconds after which what a node last said is no longer shown."""


class Watcher:
    def __init__(self, context: Context, namespace: str) -> None:
        self._node = rclpy.create_node(
            f"_anticip_watch_{os.getpid()}", context=context, namespace=namespace
        )
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self._node)
        self.namespace = self._node.get_namespace()
        self.events: deque[Event] = deque(maxlen=HISTORY)
        self.decisions: deque[Decided] = deque(maxlen=HISTORY)
        self._latest: dict[str, tuple[float, Any]] = {}
        self._health: dict[str, tuple[float, list[Health]]] = {}
        self._follow(messages.EVENTS, lambda batch: self.events.extend(batch.events))
        self._follow(
            messages.DECISIONS, lambda each: self.decisions.extend([each] if each.action else [])
        )
        self._follow(messages.EXPECTATIONS)
        self._follow(messages.ACTING)
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_health, 50)

    def listen(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)

    @property
    def expectations(self) -> Expectations | None:
        return self._recent(messages.EXPECTATIONS)

    @property
    def acting(self) -> Acting | None:
        return self._recent(messages.ACTING)

    @property
    def troubles(self) -> list[Health]:
        recent = (lines for heard, lines in self._health.values() if _is_recent(heard))
        return [line for lines in recent for line in lines if line.level != "ok"]

    def other_namespaces(self) -> list[str]:
        """Where our nodes do run."""
        nodes = self._node.get_node_names_and_namespaces()
        return sorted({space for name, space in nodes if name == messages.ANTICIPATION_NODE})

    def _follow(self, topic: messages.Topic[Any], keep: Any = None) -> None:
        def receive(message: DiagnosticArray) -> None:
            try:
                report = topic.read(message)
            except (ValueError, LookupError):
                return  # The nodes report these.
            self._latest[topic.name] = time.monotonic(), report
            if keep:
                keep(report)

        self._node.create_subscription(DiagnosticArray, topic.name, receive, 100)

    def _recent(self, topic: messages.Topic[messages.Report]) -> messages.Report | None:
        heard, report = self._latest.get(topic.name, (0.0, None))
        return report if _is_recent(heard) else None

    def _on_health(self, message: DiagnosticArray) -> None:
        if lines := messages.read_health(message):
            node = lines[0].name.partition(": ")[0]
            if (node.rpartition("/")[0] or "/") == self.namespace:
                self._health[node] = time.monotonic(), lines


def _is_recent(heard: float) -> bool:
    return time.monotonic() - heard < FORGET_AFTER


@contextmanager
def watching(namespace: str) -> Iterator[Watcher]:
    see_all_topics()
    context = Context()
    context.init(args=[])
    try:
        try:
            watcher = Watcher(context, namespace)
        except InvalidNamespaceException:
            raise InputError(f"{namespace!r} is no ROS namespace. Try /robot1.") from None
        yield watcher
    finally:
        context.shutdown()
