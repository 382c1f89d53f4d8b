"""Messages of made-up differential-drive robots, healthy or with a fault from a known time on."""

import math
import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace as Fields

import numpy as np

STEP = 0.01
ROOM = 3.0
"""Half the side of the square room."""
BEAMS = np.linspace(-math.pi, math.pi, 72, endpoint=False)
DRIVERS = ("random", "patrol", "joystick", "keyboard", "avoider")
TYPES = {
    "cmd_vel": "geometry_msgs/msg/Twist",
    "odom": "nav_msgs/msg/Odometry",
    "imu": "sensor_msgs/msg/Imu",
    "scan": "sensor_msgs/msg/LaserScan",
    "joint_states": "sensor_msgs/msg/JointState",
}


@dataclass(frozen=True)
class Robot:
    driver: str
    speed: float
    turn: float
    delay: float
    acceleration: float
    noise: float
    jitter: float
    streams_commands: bool
    rates: dict[str, int]

    @classmethod
    def draw(cls, seed: int) -> "Robot":
        chance = random.Random(seed)
        rates = {"odom": chance.choice([10, 20, 25, 50]), "scan": chance.choice([5, 10])}
        if chance.random() < 0.7:
            rates["imu"] = chance.choice([25, 50, 100])
        if chance.random() < 0.5:
            rates["joint_states"] = chance.choice([10, 20, 50])
        return cls(
            driver=DRIVERS[seed % len(DRIVERS)],
            speed=chance.uniform(0.2, 1.0),
            turn=chance.uniform(0.5, 1.5),
            delay=chance.uniform(0.12, 0.5),
            acceleration=chance.choice([0.8, 1.5, 3.0, 20.0]),
            noise=chance.choice([0.0, 0.002, 0.005, 0.01, 0.02]),
            jitter=chance.choice([0.0, 0.005, 0.02]),
            streams_commands=chance.random() < 0.7,
            rates=rates,
        )


def orders(robot: Robot, chance: random.Random, pose: list[float]) -> Iterator[tuple[float, ...]]:
    """Speed and turn rate as shares of the robot's, and for how many seconds."""
    moves = [(0, 0), (0, 0), (1, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1)]
    while True:
        linear, angular = chance.choice(moves)
        if robot.driver == "random":
            size = chance.uniform(0.5, 1)
            yield linear * size, angular * size, chance.uniform(1.5, 5)
        elif robot.driver == "patrol":
            yield from ((0, 0, 2.0), (1, 0, 4.0), (0, 0, 1.5), (0, 1, 2.0))
        elif robot.driver == "keyboard":
            yield linear, angular, 0.1 + chance.expovariate(1 / 2.5)
        elif robot.driver == "joystick":
            size = chance.uniform(0.1, 1)
            for share in (0.2, 0.5, 0.8, *[1] * chance.randint(5, 40), 0.6, 0.2):
                wobble = size * share * chance.uniform(0.95, 1.05)
                yield linear * wobble, angular * wobble, 0.1
            yield 0, 0, chance.expovariate(1.0)
        elif ranges(pose, np.linspace(-0.5, 0.5, 3)).min() < 0.5:
            yield from ((0, 0, 1.0), (-0.5, 0, 1.0), (0, angular or 1, chance.uniform(1, 3)))
        else:
            yield (1, 0, 0.1) if chance.random() > 0.02 else (0, 0, chance.uniform(1, 3))


def ranges(pose: list[float], angles: np.ndarray) -> np.ndarray:
    x, y, yaw = pose
    cos, sin = np.cos(angles + yaw) + 1e-12, np.sin(angles + yaw) + 1e-12
    return np.minimum((np.sign(cos) * ROOM - x) / cos, (np.sign(sin) * ROOM - y) / sin)


def messages(
    robot: Robot, seed: object, seconds: float, fault: str = "", onset: float = math.inf
) -> Iterator[tuple[str, float, Fields]]:
    """Topic, time and message. A fault is `stalled_wheels`, `doubled_delay` or `dead_<topic>`."""
    chance = random.Random(str(seed))
    pose, speed, turn = [0.0, 0.0, chance.uniform(0, 6)], 0.0, 0.0
    plan, command, applied, until = orders(robot, chance, pose), (0.0, 0.0), (0.0, 0.0), 1.0
    under_way: deque[tuple[float, tuple[float, float]]] = deque()
    phases = {topic: chance.randrange(100) for topic in robot.rates}
    sent = None
    for step in range(round(seconds / STEP)):
        time = step * STEP
        broken = fault if time >= onset else ""
        if step % 10 == 0:
            if time >= until - 1e-6:
                linear, angular, duration = next(plan)
                command, until = (linear * robot.speed, angular * robot.turn), time + duration
            if command != sent or robot.streams_commands:
                yield "cmd_vel", time, twist(*command)
            if command != sent:
                delay = robot.delay * (2 if broken == "doubled_delay" else 1)
                under_way.append((time + delay + chance.uniform(0, robot.jitter), sent := command))
        while under_way and under_way[0][0] <= time:
            applied = under_way.popleft()[1]
        most = robot.acceleration * STEP
        pull = max(-most, min(most, applied[0] - speed))
        speed += pull
        turn += max(-3 * most, min(3 * most, applied[1] - turn))
        if broken == "stalled_wheels":
            speed = turn = pull = 0.0
        pose[2] += turn * STEP
        for axis, along in enumerate((math.cos(pose[2]), math.sin(pose[2]))):
            pose[axis] = max(0.2 - ROOM, min(ROOM - 0.2, pose[axis] + speed * along * STEP))
        for topic, rate in robot.rates.items():
            if (step + phases[topic]) % (100 // rate) == 0 and broken != f"dead_{topic}":
                reading = sense(topic, robot.noise, chance, pose, speed, turn, pull / STEP)
                if chance.random() > 0.002:  # Now and then a message is lost.
                    yield topic, time + chance.uniform(0, STEP / 2), reading


def twist(linear: float, angular: float) -> Fields:
    return Fields(linear=Fields(x=linear), angular=Fields(z=angular))


def sense(topic, noise, chance, pose, speed, turn, acceleration) -> Fields:
    gauss = chance.gauss
    if topic == "odom":
        return Fields(twist=Fields(twist=twist(gauss(speed, noise), gauss(turn, 2 * noise))))
    if topic == "joint_states":
        wheels = [gauss(speed + side * 0.15 * turn, noise) / 0.05 for side in (-1, 1)]
        return Fields(name=["left_wheel", "right_wheel"], velocity=wheels)
    if topic == "imu":
        shake = 0.02 + 10 * noise + 0.2 * abs(speed)
        return Fields(
            linear_acceleration=Fields(x=gauss(acceleration, shake), y=0.0, z=gauss(9.81, shake)),
            angular_velocity=Fields(x=0.0, y=0.0, z=gauss(turn, 0.002 + noise)),
            orientation=Fields(x=0.0, y=0.0, z=0.0, w=1.0),
            orientation_covariance=[0.0] * 9,
        )
    return Fields(
        ranges=ranges(pose, BEAMS) + gauss(0, noise),
        angle_min=-math.pi,
        angle_increment=2 * math.pi / len(BEAMS),
        range_min=0.1,
        range_max=10.0,
    )
