"""What the nodes of one process share: an executor, a clock, a tick, and each other's reports."""

import math
import signal
import struct
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType  # type: ignore[attr-defined]
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from rosgraph_msgs.msg import Clock as ClockMessage

from anticip_ros.errors import InputError
from anticip_ros.nodes.messages import Report, Topic
from anticip_ros.runtime.clocks import Clock, SimClock, WallClock

if TYPE_CHECKING:
    from anticip_ros.nodes.base import BaseNode

try:
    from rclpy.experimental.events_executor import EventsExecutor as Executor
except ImportError:  # Humble, and Jazzy before its 7.1.5.
    Executor = SingleThreadedExecutor

__all__ = ["BEAT", "Executor", "Process", "steady_clock"]

BEAT = 0.1
"""Real seconds between the ticks that come whatever the robot's clock does."""
SIM_BEAT = 0.049
SHORTEST_SLEEP = 0.001
REPORT_PERIOD = 1.0
LONGEST_SPIN = 60.0


def steady_clock() -> RosClock:
    """For timers that run whatever /clock does."""
    return RosClock(clock_type=ClockType.STEADY_TIME)


class Process:
    """Nodes tick in the order in which they were added, so data flows through in one tick."""

    def __init__(self, clock: Clock | None = None) -> None:
        self.clock = clock or WallClock()
        self.nodes: list[BaseNode] = []
        self.closers: list[Callable[[bool], None]] = []
        """Called at the end, the last first, with false if an exception has brought it about."""
        self.executor = Executor()
        self.stopping = False
        self._finished: Future = Future()
        self.listeners: defaultdict[Topic[Any], list[Callable[[Any], None]]] = defaultdict(list)
        self._deliveries: deque[tuple[Callable[[Any], None], Any]] = deque()
        self._delivering = False
        self._jumps = 0
        self.wake_at = math.inf
        self._next_beat = self._next_report = -math.inf
        self._alarm: Any = None

    def add(self, node: "BaseNode") -> None:
        simulated = node.get_parameter("use_sim_time").value
        # rclpy gives each node its own costly subscription to /clock. One raw one serves all ours.
        for subscription in list(node.subscriptions):
            node.destroy_subscription(subscription)
        if not self.nodes and isinstance(self.clock, WallClock):
            self._keep_time(node, simulated)
        elif self.nodes and simulated != self.nodes[0].get_parameter("use_sim_time").value:
            raise InputError("The nodes of one process share a clock. Set use_sim_time for all.")
        self.nodes.append(node)
        self.executor.add_node(node)

    def _keep_time(self, node: "BaseNode", simulated: bool) -> None:
        steady = steady_clock()
        node.create_timer(BEAT, self.tick, clock=steady)
        self._alarm = node.create_timer(BEAT, self._on_alarm, clock=steady)
        if simulated:
            self.clock = clock = SimClock()
            latest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
            node.create_subscription(
                ClockMessage, "/clock", lambda raw: self._on_clock(clock, raw), latest, raw=True
            )

    def _on_clock(self, clock: SimClock, raw: Any) -> None:
        sec, nanosec = struct.unpack_from("<iI" if raw[1] & 1 else ">iI", raw, 4)  # CDR
        clock.hear(sec + nanosec / 1e9)
        if clock.reading >= self._next_beat or clock.jumps != self._jumps:
            self._next_beat = clock.reading + SIM_BEAT
            self.tick()
        elif clock.reading >= self.wake_at:
            self.tick(beat=False)

    def _on_alarm(self) -> None:
        self._alarm.cancel()
        self.tick(beat=False)

    def wake_by(self, moment: float) -> None:
        """Tick at this time on the robot's clock, or before. Each tick clears the request."""
        if moment < self.wake_at:
            self.wake_at = moment
            if isinstance(self.clock, WallClock) and moment < self._next_beat:
                self._set_alarm(max(moment - self.clock.now(), SHORTEST_SLEEP))

    def wake_within(self, seconds: float) -> None:
        """Tick after this much real time, whatever the clock does, unless that is asked already."""
        if self.wake_at > -math.inf:
            self.wake_at = -math.inf
            self._set_alarm(seconds)

    def _set_alarm(self, seconds: float) -> None:
        self._alarm.timer_period_ns = round(seconds * 1e9)
        self._alarm.reset()

    def tick(self, beat: bool = True) -> None:
        """Let time pass in each node. On a beat, they also tell the others that they are alive."""
        if self.stopping:
            self._finished.set_result(None)
            return
        self.clock.check()
        self.wake_at = math.inf
        if beat and isinstance(self.clock, WallClock):
            self._next_beat = self.clock.now() + BEAT
        if self.clock.jumps != self._jumps:
            self._jumps = self.clock.jumps
            # The last node is the one that moves the robot.
            for node in reversed(self.nodes):
                node.on_jump()
        for node in self.nodes:
            node.tick(self.clock.now(), beat)
        if beat and time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + REPORT_PERIOD - BEAT / 2
            self.report()

    def report(self) -> None:
        for node in self.nodes:
            node.publish_health()

    def listen(
        self, node: "BaseNode", topic: Topic[Report], callback: Callable[[Report], None]
    ) -> None:
        """Hear a topic, from this process at once and from others over DDS."""

        def receive(message: DiagnosticArray) -> None:
            if any(message.header.frame_id == each.name for each in self.nodes):
                return
            try:
                report = topic.read(message)
            except (ValueError, LookupError):
                node.unreadable[topic.name] += 1
            else:
                self.deliver(topic, report)

        if not self.listeners[topic]:
            node.create_subscription(DiagnosticArray, topic.name, receive, topic.depth)
        self.listeners[topic].append(callback)

    def deliver(self, topic: Topic[Report], report: Report) -> None:
        """Call the listeners, one at a time: what they send in turn waits until they return."""
        self._deliveries.extend((callback, report) for callback in self.listeners[topic])
        if self._delivering:
            return
        self._delivering = True
        try:
            while self._deliveries:
                callback, waiting = self._deliveries.popleft()
                callback(waiting)
        finally:
            self._delivering = False

    def own_signals(self) -> None:
        """Finish on a signal with the context still open, so that a stop can be sent."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "stopping", True))

    def spin(self) -> None:
        while not self._finished.done():
            # With no timeout, some builds of the events executor spin and serve no timer.
            self.executor.spin_until_future_complete(self._finished, LONGEST_SPIN)

    def close(self, cleanly: bool) -> None:
        """Stop the robot first, whatever else fails."""
        if self.closers:
            try:
                self.closers.pop()(cleanly)
            finally:
                self.close(cleanly)
