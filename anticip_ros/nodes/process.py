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
from anticip_ros.nodes.sibling import STOP_SIGNALS, Sibling
from anticip_ros.runtime.clocks import Clock, RelayedClock, SimClock, WallClock

if TYPE_CHECKING:
    from anticip_ros.nodes.base import BaseNode

try:
    from rclpy.experimental.events_executor import EventsExecutor as Executor
except ImportError:  # Humble, and Jazzy before its 7.1.5.
    Executor = SingleThreadedExecutor

__all__ = ["BEAT", "Executor", "Process", "steady_clock"]

BEAT = 0.1
"""Real seconds between the ticks that come whatever the robot's clock does."""
EARLY = 0.01
"""A tick that comes this soon before a beat is that beat, which saves waking up again."""
SIM_BEAT = 0.049
SHORTEST_SLEEP = 0.001
REPORT_PERIOD = 1.0
LONGEST_SPIN = 60.0


def steady_clock() -> RosClock:
    """For timers that run whatever /clock does."""
    return RosClock(clock_type=ClockType.STEADY_TIME)


class Process:
    """Nodes tick in the order in which they were added, so data flows through in one tick."""

    def __init__(self, clock: Clock | None = None, sibling: Sibling | None = None) -> None:
        self.clock, self.sibling = clock or WallClock(), sibling
        self.nodes: list[BaseNode] = []
        self.closers: list[Callable[[bool], None]] = []
        """Called at the end, the last first, with false if an exception has brought it about."""
        self.executor = Executor()
        self.stopping = False
        self._finished: Future = Future()
        self.subscribed: set[Topic[Any]] = set()
        self._listeners: defaultdict[Topic[Any], list[Callable[[Any], None]]] = defaultdict(list)
        self._deliveries: deque[tuple[Callable[[Any], None], Any]] = deque()
        self._delivering = self._ticking = False
        self.jumps = 0
        """Those of the clock that the nodes have been told of."""
        self.wake_at = math.inf
        self._next_beat = self._next_report = -math.inf
        self._error: Exception | None = None
        self._alarm: Any = None
        self._alarm_at = self._beat_at = math.inf
        """On the steady clock. Only the process that keeps the time has a beat of its own."""

    def add(self, node: "BaseNode") -> None:
        simulated = node.get_parameter("use_sim_time").value
        # rclpy gives each node its own costly subscription to /clock. One raw one serves all ours.
        for subscription in list(node.subscriptions):
            node.destroy_subscription(subscription)
        if not self.nodes and isinstance(self.clock, WallClock | RelayedClock):
            self._alarm = node.create_timer(BEAT, self._on_alarm, clock=steady_clock())
            if isinstance(self.clock, WallClock):
                self._keep_time(node, simulated)
        elif self.nodes and simulated != self.nodes[0].get_parameter("use_sim_time").value:
            raise InputError("The nodes of one process share a clock. Set use_sim_time for all.")
        self.nodes.append(node)
        self.executor.add_node(node)

    def _keep_time(self, node: "BaseNode", simulated: bool) -> None:
        self._alarm_at = self._beat_at = time.monotonic() + BEAT
        if simulated:
            self.clock = clock = SimClock()
            latest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
            node.create_subscription(
                ClockMessage, "/clock", lambda raw: self._on_clock(clock, raw), latest, raw=True
            )

    def _on_clock(self, clock: SimClock, raw: Any) -> None:
        sec, nanosec = struct.unpack_from("<iI" if raw[1] & 1 else ">iI", raw, 4)  # CDR
        clock.hear(sec + nanosec / 1e9)
        if clock.reading >= self._next_beat or clock.jumps != self.jumps:
            self._next_beat = clock.reading + SIM_BEAT
            self.tick()
        elif clock.reading >= self.wake_at:
            self.tick(beat=False)

    def _on_alarm(self) -> None:
        self.tick(beat=time.monotonic() >= self._beat_at - EARLY)

    def wake_by(self, moment: float) -> None:
        """Tick at this time on the robot's clock, or before. Each tick clears the request."""
        if moment < self.wake_at:
            self.wake_at = moment
            if isinstance(self.clock, WallClock):
                self.wake_within(max(moment - self.clock.now(), SHORTEST_SLEEP))

    def wake_within(self, seconds: float) -> None:
        """Likewise after this much real time, whatever the clock does."""
        if (moment := time.monotonic() + seconds) < self._alarm_at:
            self._alarm_at = moment
            if not self._ticking:
                self._set_alarm()

    def _set_alarm(self) -> None:
        """One timer serves the beat too: the events executor can skip a second one's periods."""
        if self._alarm and self._alarm_at < math.inf:
            seconds = max(self._alarm_at - time.monotonic(), SHORTEST_SLEEP / 10)
            self._alarm.timer_period_ns = round(seconds * 1e9)
            self._alarm.reset()
        elif self._alarm:
            self._alarm.cancel()

    def tick(self, beat: bool = True) -> None:
        """Let time pass in each node. On a beat, they also tell the others that they are alive."""
        if self.stopping:
            self.finish()
            return
        self.clock.check()
        if beat and self._beat_at < math.inf:
            self._beat_at = time.monotonic() + BEAT
        self.wake_at, self._alarm_at, self._ticking = math.inf, self._beat_at, True
        self.notice_jump()
        for node in self.nodes:
            node.tick(self.clock.now(), beat)
        self._ticking = False
        if self.sibling:
            self.sibling.flush(self, beat)
        self._set_alarm()
        if beat and time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + REPORT_PERIOD - BEAT / 2
            self.report()

    def notice_jump(self) -> None:
        if self.clock.jumps != self.jumps:
            self.jumps = self.clock.jumps
            # The last node is the one that moves the robot.
            for node in reversed(self.nodes):
                node.on_jump()

    def report(self) -> None:
        for node in self.nodes:
            node.publish_health()

    def listen(
        self, node: "BaseNode", topic: Topic[Report], callback: Callable[[Report], None]
    ) -> None:
        """Hear a topic: directly from the nodes started with us, and from others over DDS."""

        def receive(message: DiagnosticArray) -> None:
            if self._is_near(message.header.frame_id):
                return
            try:
                report = topic.read(message)
            except (ValueError, LookupError):
                node.unreadable[topic.name] += 1
            else:
                self.deliver(topic, report)

        if topic not in self.subscribed and not self._is_near(topic.source):
            self.subscribed.add(topic)
            node.create_subscription(DiagnosticArray, topic.name, receive, topic.depth)
        self._listeners[topic].append(callback)

    def _is_near(self, name: str) -> bool:
        """Whether that node's reports reach us with no DDS."""
        is_sibling = self.sibling is not None and name in self.sibling.nodes
        return is_sibling or any(name == each.name for each in self.nodes)

    def send(self, topic: Topic[Report], report: Report) -> None:
        if self.sibling:
            self.sibling.share(topic, report)
        self.deliver(topic, report)

    def deliver(self, topic: Topic[Report], report: Report) -> None:
        """Call the listeners, one at a time: what they send in turn waits until they return."""
        self._deliveries.extend((callback, report) for callback in self._listeners[topic])
        if self._delivering:
            return
        self._delivering = True
        try:
            while self._deliveries:
                callback, waiting = self._deliveries.popleft()
                callback(waiting)
        finally:
            self._delivering = False
        if self.sibling and not self._ticking:
            self.sibling.flush(self, beat=None)

    def own_signals(self) -> None:
        """Finish on a signal with the context still open, so that a stop can be sent."""
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(self, "stopping", True))

    def call_soon(self, callback: Callable[[], None]) -> None:
        """From any thread."""

        def guarded() -> None:
            try:
                if not self._finished.done():
                    callback()
            except Exception as error:  # The events executor crashes on a task that raises.
                self._error = error
                self.finish()

        self.executor.create_task(guarded)

    def finish(self) -> None:
        self.stopping = True
        if not self._finished.done():
            self._finished.set_result(None)

    def spin(self) -> None:
        if self.sibling:
            self.sibling.attach(self)
        try:
            while not self._finished.done():
                # With no timeout, some builds of the events executor spin and serve no timer.
                self.executor.spin_until_future_complete(self._finished, LONGEST_SPIN)
        finally:
            if self.sibling:
                self.sibling.detach()
        if self._error:
            raise self._error

    def close(self, cleanly: bool) -> None:
        """Stop the robot first, whatever else fails."""
        if self.closers:
            try:
                self.closers.pop()(cleanly)
            finally:
                self.close(cleanly)
