"""Moves Gazebo and the ROS clock on together, one tick at a time, through bridged topics alone."""

import math
import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty, String

from anticip_ros.nodes.interfaces import message_type
from anticip_ros.nodes.messages import from_stamp, to_stamp
from anticip_ros.nodes.process import Executor
from anticip_ros.sim.arena import Pose
from anticip_ros.sim.processes import is_exiting
from anticip_ros.sim.topics import bridged_types
from anticip_ros.sim.world import STEPS_PER_TICK, World

QUEUE = 100
WARM_UP = 2.0
"""Simulated seconds."""
# Real seconds.
PATIENCE = 120.0
FIRST_REMINDER = 0.25
COAXING_PAUSE = 0.1
LONGEST_WAIT = 0.1
"""Python handles no signal while an executor waits."""


class Lockstep:
    """Simulated time passes only in `tick`, so a slow machine only takes longer."""

    def __init__(self, node: Node, world: World) -> None:
        self.node = node
        self.pose = Pose(0.0, 0.0, 0.0)
        """Where the robot truly is."""
        self._ticks, self._rate = 0, world.ticks_per_second
        self._sensors = world.sensors
        self._stamps: dict[str, float] = {}
        self._pose_stamp, self._pose_heard = 0.0, math.inf
        self._executor = Executor()
        self._executor.add_node(node)
        self._clock = node.create_publisher(Clock, "/clock", QUEUE)
        self._steps = node.create_publisher(Empty, "/referee/step", QUEUE)
        self._orders = node.create_publisher(String, "/referee/order", QUEUE)
        node.create_subscription(Odometry, "/referee/pose", self._on_pose, QUEUE)
        for name, type_name in bridged_types(world.sensors).items():
            on_message = partial(self._on_sensor, name)
            node.create_subscription(message_type(type_name), name, on_message, QUEUE)

    @property
    def now(self) -> float:
        return self._ticks / self._rate

    def start(self) -> None:
        """Lets Gazebo run until its sensors are in their stride, and pauses it.

        They come up long after the physics, and Gazebo deadlocks if it is stepped while they do.
        """
        self.wait_for("Gazebo's sensors", lambda: len(self._stamps) == len(self._sensors))
        steady = max(self._stamps.values()) + WARM_UP
        self.wait_for("Gazebo's sensors", lambda: min(self._stamps.values()) >= steady)
        for _ in range(2):  # The second frees the first, as in `tick`.
            self._step()
        self.wait_for("Gazebo", self._is_paused, self._step)
        self._ticks = round(self._pose_stamp * self._rate)

    def tick(self) -> None:
        """Steps first and tells the time after, so that commands fall between two steps."""
        self._ticks += 1
        if not self._has_stepped():
            for _ in range(STEPS_PER_TICK):
                self._step()
        # Gazebo's TriggeredPublisher can hold a service call back until the next message. The
        # reminder that frees it leaves us one step ahead, which prevents the next hold-up.
        self.wait_for("Gazebo", self._has_stepped, self._step)
        self.wait_for("Gazebo's sensors", self._has_sensed)
        self.publish_clock()

    def publish_clock(self) -> None:
        self._clock.publish(Clock(clock=to_stamp(self.now)))

    def order(self, name: str) -> None:
        """Has the world do one of the things that its template names."""
        for _ in range(2):  # The second frees the first, as in `tick`, and does no harm.
            self._orders.publish(String(data=name))

    def coax(self, whom: str, is_done: Callable[[], bool], nudge: Callable[[], None]) -> None:
        """Nudges at a steady pace, since what is sent before a connection stands is lost."""
        deadline = time.monotonic() + PATIENCE
        while not self._spin(is_done, COAXING_PAUSE):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{whom} did not come up in {PATIENCE:.0f} s.")
            nudge()

    def wait_for(
        self, whom: str, is_done: Callable[[], bool], remind: Callable[[], None] = lambda: None
    ) -> None:
        """Holds simulated time still, and reminds ever more rarely."""
        pause = FIRST_REMINDER
        while not self._spin(is_done, pause):
            pause *= 2
            if pause > PATIENCE:
                raise TimeoutError(f"{whom} gave no answer for {PATIENCE:.0f} s.")
            remind()

    def _spin(self, is_done: Callable[[], bool], seconds: float) -> bool:
        """Takes in messages for at most so many real seconds."""
        deadline = time.monotonic() + seconds
        while not is_done():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            try:
                self._executor.spin_once(timeout_sec=min(left, LONGEST_WAIT))
            except (RuntimeError, TypeError):
                # rclpy turns an exit that a signal raises while it converts a message into these.
                if is_exiting():
                    raise SystemExit(128 + signal.SIGINT) from None
                raise
        return True

    def _step(self) -> None:
        self._steps.publish(Empty())

    def _is_paused(self) -> bool:
        return time.monotonic() - self._pose_heard > FIRST_REMINDER

    def _has_stepped(self) -> bool:
        return self._pose_stamp >= self.now - 1e-6

    def _has_sensed(self) -> bool:
        return all(
            self._stamps[name] + 1 / rate > self.now + 1e-6 for name, rate in self._sensors.items()
        )

    def _on_sensor(self, name: str, message: Any) -> None:
        self._stamps[name] = from_stamp(message.header.stamp)

    def _on_pose(self, message: Odometry) -> None:
        position, turn = message.pose.pose.position, message.pose.pose.orientation
        self.pose = Pose(position.x, position.y, 2 * math.atan2(turn.z, turn.w))
        self._pose_stamp, self._pose_heard = from_stamp(message.header.stamp), time.monotonic()
