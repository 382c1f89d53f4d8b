"""Moves Gazebo and the ROS clock on together, one tick at a time, through bridged topics alone."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty, String

from anticip_ros.nodes.interfaces import message_type
from anticip_ros.nodes.messages import from_stamp, to_stamp
from anticip_ros.sim.arena import Pose
from anticip_ros.sim.topics import bridged_types
from anticip_ros.sim.world import STEPS_PER_TICK, TICKS_PER_SECOND, World

QUEUE = 100
# Real seconds.
PATIENCE = 120.0
FIRST_REMINDER = 0.25
WARM_UP_PAUSE = 0.1


class Lockstep:
    """Simulated time passes only in `tick`, so a slow machine gives the same run, later."""

    def __init__(self, node: Node, world: World) -> None:
        self.node = node
        self.pose = Pose(0.0, 0.0, 0.0)
        """Where the robot truly is."""
        self._ticks = 0
        self._sensors = world.sensors
        self._stamps: dict[str, float] = {}
        self._pose_stamp = 0.0
        self._executor = SingleThreadedExecutor()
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
        return self._ticks / TICKS_PER_SECOND

    def start(self) -> None:
        """Waits for every sensor: those that render come up long after the physics."""

        def step_gently() -> bool:
            self._steps.publish(Empty())
            return self._spin(lambda: len(self._stamps) == len(self._sensors), WARM_UP_PAUSE)

        deadline = time.monotonic() + PATIENCE
        while not step_gently():
            if time.monotonic() > deadline:
                silent = ", ".join(name for name in self._sensors if name not in self._stamps)
                raise TimeoutError(f"Gazebo sent nothing on {silent} in {PATIENCE:.0f} s.")
        self._ticks = round(self._pose_stamp * TICKS_PER_SECOND)

    def tick(self) -> None:
        self._ticks += 1
        self.publish_clock()
        if not self._has_stepped():
            for _ in range(STEPS_PER_TICK):
                self._steps.publish(Empty())
        # Gazebo's TriggeredPublisher can hold a service call back until the next message. The
        # reminder that frees it leaves us one step ahead, which prevents the next hold-up.
        self.wait_for("Gazebo", self._has_stepped, lambda: self._steps.publish(Empty()))
        self.wait_for("Gazebo's sensors", self._has_sensed)

    def publish_clock(self) -> None:
        self._clock.publish(Clock(clock=to_stamp(self.now)))

    def order(self, name: str) -> None:
        """Has the world do one of the things that its template names."""
        for _ in range(2):  # The second frees the first, as in `tick`, and does no harm.
            self._orders.publish(String(data=name))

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
        deadline = time.monotonic() + seconds
        while not is_done():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._executor.spin_once(timeout_sec=left)
        return True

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
        self._pose_stamp = from_stamp(message.header.stamp)
