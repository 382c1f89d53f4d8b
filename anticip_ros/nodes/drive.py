"""The one way to the robot's base. Every velocity is limited, and ends in zeros and silence."""

import math
import threading
import time
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration

from anticip_ros.nodes.base import BaseNode
from anticip_ros.nodes.messages import to_stamp
from anticip_ros.nodes.subscriptions import subscribers
from anticip_ros.storage.acting_config import Base, Limits, Velocity

TYPES = {"Twist": Twist, "TwistStamped": TwistStamped}
REPEAT = 0.05
"""Seconds between the repeats of a command."""
EARLY = 0.01
"""A tick that comes this soon before a repeat sends it, which saves waking up again."""
ZEROS = 3
DELIVERY_TIMEOUT = 1.0


class Drive:
    def __init__(self, node: BaseNode, base: Base, limits: Limits, patience: float) -> None:
        """If `command` is not called for `patience` real seconds, a thread stops the robot."""
        self._node, self._base, self._limits, self._patience = node, base, limits, patience
        self._topic = node.resolve_topic_name(base.topic)
        self._publisher: Any = None
        self._own_subscriptions = 0
        self._missing = ""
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

    def trouble(self) -> str:
        """Why a command would not reach the base, if it would not."""
        if self.stalled:
            return "this process stalled"
        if self._publisher and self._publisher.get_subscription_count() > self._own_subscriptions:
            return self._missing
        return self._missing or f"no subscriber to {self._topic} has connected"

    def connect(self) -> None:
        """Publish the type that the base subscribes to. Until this is called, we are invisible."""
        own, others = subscribers(self._node, self._topic)
        found = sorted({each.topic_type.rpartition("/")[2] for each in others})
        usable = [name for name in found if name in TYPES and self._base.type in ("auto", name)]
        self._own_subscriptions = sum(each.topic_type.rpartition("/")[2] in usable for each in own)
        if not found:
            self._missing = f"nothing subscribes to {self._topic}"
        elif len(usable) != 1:
            kinds = " and ".join(found)
            self._missing = f"the subscribers to {self._topic} want {kinds}. Check base.type"
        else:
            self._missing = ""
            self._publish_as(TYPES[usable[0]])

    def _publish_as(self, kind: Any) -> None:
        if self._publisher is None:
            self._guard.start()
        elif self._publisher.msg_type is kind:
            return
        with self._lock:
            if self._publisher:
                self._node.destroy_publisher(self._publisher)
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
        self._node.publish(self._publisher, message)
