"""A TurtleBot's topics: `publish` sends them, and `bare` and `bare_events` only subscribe."""

import itertools
import math
import random
import sys
import time

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState, LaserScan

TOPICS = {"imu": Imu, "odom": Odometry, "joint_states": JointState, "scan": LaserScan}
RATES = {"imu": 200, "odom": 50, "joint_states": 50, "scan": 10}
STEP = 0.1
RESPONSE = 0.2
COMMANDS = ((0.2, 0.0), (0.0, 0.8), (0.0, -0.8), (-0.1, 0.0), (0.0, 0.0))


class TurtleBot:
    """It gets a new command every few seconds, obeys it soon after, and meets a wall at times."""

    schedule = sorted(
        (number / rate, topic)
        for topic, rate in RATES.items()
        for number in range(round(rate * STEP))
    )
    """When each topic is sent within a `STEP`."""

    def __init__(self, seed: int = 0) -> None:
        self._random = random.Random(seed)
        self._noise = np.random.default_rng(seed)
        self._command = self._velocity = (0.0, 0.0)
        self._commanded = self._next_command = 0.0
        self._wall = 2.0

    @property
    def state(self) -> tuple[float, ...]:
        """All that its sensors depend on, but for noise."""
        return *self._velocity, self._wall

    def command(self, now: float) -> Twist | None:
        if round(now - self._commanded, 6) >= RESPONSE:
            self._velocity = self._command
        if now < self._next_command:
            return None
        self._commanded, self._next_command = now, now + self._random.uniform(2, 6)
        self._command = self._random.choice(COMMANDS)
        self._wall = 0.4 if self._random.random() < 0.2 else 2.0
        twist = Twist()
        twist.linear.x, twist.angular.z = self._command
        return twist

    def sense(self, topic: str):
        speed, turn = (each + self._random.gauss(0, 0.003) for each in self._velocity)
        message = TOPICS[topic]()
        if topic == "imu":
            message.orientation.w, message.angular_velocity.z = 1.0, turn
            message.linear_acceleration.z = self._random.gauss(9.81, 0.05)
        elif topic == "odom":
            message.twist.twist.linear.x, message.twist.twist.angular.z = speed, turn
        elif topic == "joint_states":
            message.name, message.position = ["left", "right"], [0.0, 0.0]
            message.velocity = [speed - 0.08 * turn, speed + 0.08 * turn]
        else:
            message.angle_increment, message.range_max = math.tau / 360, 3.5
            ranges = self._noise.normal(2.0, 0.01, 360)
            ranges[:20] += self._wall - 2.0
            message.ranges = ranges.tolist()
        return message


def publish(node) -> None:
    """With a real one's QoS: the lidar is best effort, and the rest reliable."""
    publishers = {
        name: node.create_publisher(kind, name, _qos(name)) for name, kind in TOPICS.items()
    }
    commands = node.create_publisher(Twist, "teleop_vel", 10)
    robot, began = TurtleBot(), time.monotonic()
    for step in itertools.count():
        now = step / RATES["imu"]
        time.sleep(max(0.0, began + now - time.monotonic()))
        if twist := robot.command(now):
            commands.publish(twist)
        for topic, rate in RATES.items():
            if not step % (RATES["imu"] // rate):
                message = robot.sense(topic)
                message.header.stamp = node.get_clock().now().to_msg()
                publishers[topic].publish(message)


def subscribe(node, events_executor: bool) -> None:
    for name, kind in TOPICS.items():
        node.create_subscription(kind, name, lambda message: None, _qos(name))
    if not events_executor:
        rclpy.spin(node)
    from rclpy.experimental import EventsExecutor

    executor = EventsExecutor()
    executor.add_node(node)
    executor.spin_until_future_complete(rclpy.Future(), 3600.0)


def _qos(topic: str):
    return qos_profile_sensor_data if topic == "scan" else 10


if __name__ == "__main__":
    rclpy.init()
    role = sys.argv[1]
    if role == "publish":
        publish(rclpy.create_node(role))
    else:
        subscribe(rclpy.create_node(role), events_executor=role == "bare_events")
