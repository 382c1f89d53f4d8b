"""The one way to the robot's base. Every velocity is limited, and ends in zeros and silence."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration

from anticip_ros.nodes.base import BaseNode
from anticip_ros.nodes.messages import to_stamp
from anticip_ros.nodes.rivals import RivalWatch
from anticip_ros.nodes.subscriptions import subscribers
from anticip_ros.runtime.interlock import Fault, Severity
from anticip_ros.storage.acting_config import Base, Limits, Velocity

TYPES = {"Twist": Twist, "TwistStamped": TwistStamped}
REPEAT = 0.05
"""Seconds between the repeats of a command."""
EARLY = 0.01
"""A tick that comes this soon before a repeat sends it, which saves waking up again."""
ZEROS = 3
DELIVERY_TIMEOUT = 1.0


class Drive:
    def __init__(
        self,
        node: BaseNode,
        base: Base,
        limits: Limits,
        patience: float,
        on_rival: Callable[[], None],
    ) -> None:
        """If `command` is not called for `patience` real seconds, a thread stops the robot."""
        self._node, self._base, self._limits, self._patience = node, base, limits, patience
        self._topic = node.resolve_topic_name(base.topic)
        self._publisher: Any = None
        self._on_rival = on_rival
        self._rivals: RivalWatch | None = None
        self._matched = 0
        """How many subscriptions our publisher had when we last looked at whose they are."""
        self._bases: set[bytes] = set()
        """The ids of the base's, once they have matched."""
        self._missing: Fault | None = None
        self._lock = threading.Lock()
        self._velocity: Velocity | None = None
        self._zeros_left = 0
        self._commanded = time.monotonic()
        self.repeat_at = math.inf
        self.stalled = False
        """The thread has stopped the robot. Commanding None clears it."""
        self._closed = threading.Event()
        self._guard = threading.Thread(target=self._stop_if_stalled, daemon=True)

    @property
    def moving(self) -> bool:
        return self._velocity is not None

    def faults(self) -> list[Fault]:
        """Why a command would not reach the base, or not alone."""
        if self._missing or self._publisher.get_subscription_count() != self._matched:
            self.connect()
        faults = [self._missing, self._rivals.fault() if self._rivals else None]
        if self.stalled:
            faults.append(Fault("this process stalled"))
        return [each for each in faults if each]

    def connect(self) -> None:
        """Publish the type that the base subscribes to. Until this is called, we are invisible."""
        matched = self._publisher.get_subscription_count() if self._publisher else 0
        onlookers, others = subscribers(self._node, self._topic)
        found = sorted({each.topic_type.rpartition("/")[2] for each in others})
        usable = [name for name in found if name in TYPES and self._base.type in ("auto", name)]
        self._matched, self._missing = matched, None
        if not found:
            self._missing = Fault(f"no base subscribes to {self._topic}", Severity.STARTING)
        elif len(usable) != 1:
            kinds = " and ".join(found)
            self._missing = Fault(f"the subscribers to {self._topic} want {kinds}. Check base.type")
        elif self._publisher is None or self._publisher.msg_type is not TYPES[usable[0]]:
            self._publish_as(TYPES[usable[0]])
            self.connect()
        elif not self._is_matched(matched, onlookers, others):
            text = f"no subscriber to {self._topic} has connected"
            self._missing = Fault(text, Severity.CONNECTING)

    def _is_matched(self, matched: int, onlookers: list[Any], others: list[Any]) -> bool:
        """Once the base has matched, an onlooker that is still connecting casts no doubt on it."""
        kind = self._publisher.msg_type.__name__
        bases = {bytes(each.endpoint_gid) for each in others}
        if matched > sum(each.topic_type.endswith(f"/{kind}") for each in onlookers):
            self._bases = bases
        return not bases.isdisjoint(self._bases)

    def _publish_as(self, kind: Any) -> None:
        with self._lock:
            if self._rivals:
                self._node.destroy_publisher(self._publisher)
                self._rivals.close()
            else:
                self._guard.start()
            self._bases = set()
            self._rivals = RivalWatch(self._node, self._base.topic, kind, self._on_rival)
            self._publisher = self._node.create_publisher(kind, self._base.topic, 10)

    def command(self, velocity: Velocity | None, now: float) -> None:
        """Call it at every tick. None means stop, and then leave the base to others."""
        with self._lock:
            self._commanded = time.monotonic()
            if velocity is None:
                self.stalled = False
                self._stop(now)
            elif not self.stalled and (velocity != self._velocity or now >= self.repeat_at - EARLY):
                self._send(self._limits.applied_to(velocity))
                self._velocity, self._zeros_left, self.repeat_at = velocity, ZEROS, now + REPEAT

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            if self._zeros_left:
                self._stop_at_once()
                self._publisher.wait_for_all_acked(Duration(seconds=DELIVERY_TIMEOUT))

    def _stop(self, now: float) -> None:
        self._velocity = None
        if self._zeros_left:
            self._zeros_left -= 1
            self._send(Velocity())
        self.repeat_at = now + REPEAT if self._zeros_left else math.inf

    def _stop_at_once(self) -> None:
        while self._zeros_left:
            self._stop(0.0)
            time.sleep(0.01)  # A best-effort base may lose a burst whole.

    def _stop_if_stalled(self) -> None:
        while not self._closed.wait(REPEAT):
            with self._lock:
                if self.moving and time.monotonic() - self._commanded > self._patience:
                    self.stalled = True
                    self._stop_at_once()

    def _send(self, velocity: Velocity) -> None:
        message = twist = Twist()
        twist.linear.x, twist.linear.y = velocity.linear, velocity.lateral
        twist.angular.z = velocity.angular
        if self._publisher.msg_type is TwistStamped:
            message = TwistStamped(twist=twist)
            message.header.stamp = to_stamp(self._node.process.clock.stamp())
            message.header.frame_id = self._base.frame
        if self._rivals:
            self._rivals.expect(message)
        self._node.publish(self._publisher, message)
