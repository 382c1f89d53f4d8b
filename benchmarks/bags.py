"""What `anticip learn` costs on a bag, beside what rosbags needs only to decode it.

python -m benchmarks.bags                  # 30 minutes at 200 messages a second
python -m benchmarks.bags --gigabytes 10   # peak memory; needs that much free disk
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anticip_ros.storage.bags import BagWriter

CHECKOUT = str(Path(__file__).resolve().parents[1])
ANTICIP = [sys.executable, "-m", "anticip_ros"]
DECODE_ONLY = """
import sys
from pathlib import Path
from rosbags.highlevel import AnyReader
with AnyReader([Path(sys.argv[1])]) as reader:
    for connection, _, data in reader.messages():
        reader.deserialize(data, connection.msgtype)
"""
START = 1_700_000_000
IMAGE_SHAPE = (480, 640, 3)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost_of(
    command: list[str], folder: Path | None = None, statuses: tuple[int, ...] = (0,)
) -> Cost:
    """What a whole process costs, start-up included."""
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [CHECKOUT, os.environ.get("PYTHONPATH")])),
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is compiled already.
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise subprocess.CalledProcessError(process.returncode, command)
    wall = time.perf_counter() - began
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def record_drive(folder: Path, seconds: float, storage: str = "mcap", camera: bool = False) -> None:
    """A noisy robot that follows changing commands 0.2 s late.

    IMU at 100 Hz, odometry and joints at 40 Hz, scans and commands at 10 Hz: 200 messages a second.
    """
    random = np.random.default_rng(0)
    ticks = round(seconds * 200)
    lengths = random.integers(400, 1600, ticks // 400 + 1)
    choices = np.array([(0, 0), (0.2, 0), (0, 0.8), (0, -0.8), (-0.2, 0)])
    commands = np.repeat(choices[random.integers(5, size=len(lengths))], lengths, axis=0)
    picture = random.integers(100, 140, math.prod(IMAGE_SHAPE), dtype=np.uint8)
    with BagWriter(folder, storage) as bag:
        stamp = bag.message("builtin_interfaces/msg/Time")
        header = bag.message("std_msgs/msg/Header", stamp=stamp, frame_id="base_link")
        twist = bag.message("geometry_msgs/msg/Twist")
        imu = bag.message("sensor_msgs/msg/Imu", header=header, orientation={"w": 1.0})
        odometry = bag.message("nav_msgs/msg/Odometry", header=header)
        joints = bag.message("sensor_msgs/msg/JointState", header=header, name=["left", "right"])
        scan = bag.message("sensor_msgs/msg/LaserScan", header=header, range_max=12.0)
        scan.angle_max, scan.angle_increment = 2 * math.pi, math.pi / 180
        image = bag.message("sensor_msgs/msg/Image", header=header, encoding="rgb8", data=picture)
        image.height, image.width, image.step = *IMAGE_SHAPE[:2], math.prod(IMAGE_SHAPE[1:])
        for tick in range(ticks):
            stamp.sec, stamp.nanosec = START + tick // 200, tick % 200 * 5_000_000
            speed, turn = commands[max(0, tick - 40)] + random.normal(0, 0.004, 2)
            due = {}
            if tick % 2 == 0:
                imu.angular_velocity.z = turn
                force = imu.linear_acceleration
                force.x, force.y, force.z = random.normal((0, 0, 9.81), 0.03)
                due["/imu"] = imu
            if tick % 5 == 0:
                odometry.twist.twist.linear.x, odometry.twist.twist.angular.z = speed, turn
                joints.velocity = (speed + np.array([-0.08, 0.08]) * turn) / 0.033
                joints.position = joints.velocity / 40 + (joints.position if tick else 0)
                due |= {"/odom": odometry, "/joint_states": joints}
            if tick % 20 == 0:
                twist.linear.x, twist.angular.z = commands[tick]
                walls = 2 + 1.7 * np.sin(np.radians(np.arange(360)) + tick / 1500)
                scan.ranges = random.normal(walls, 0.01).astype(np.float32)
                due |= {"/cmd_vel": twist, "/scan": scan} | ({"/image": image} if camera else {})
            for topic, message in due.items():
                bag.write(topic, message.__msgtype__, START + tick / 200 + 0.001, message)


def learning(bag: Path) -> list[str]:
    return [*ANTICIP, "learn", str(bag), "-o", f"{bag}.model"]


def compare_with_rosbags(folder: Path, minutes: float, repeats: int) -> None:
    print("| Storage | rosbags, decoding only | All of `anticip learn` | Ratio | Goal |")
    print("|---|---|---|---|---|")
    for storage in ("mcap", "sqlite3"):
        bag = folder / storage
        record_drive(bag, 60 * minutes, storage)
        commands = [sys.executable, "-c", DECODE_ONLY, str(bag)], learning(bag)
        rounds = [[cost_of(command).cpu for command in commands] for _ in range(repeats)]
        peer, ours = np.min(rounds, axis=0)
        print(f"| {storage} | {peer:.2f} s | {ours:.2f} s | {ours / peer:.2f} | at most 1.5 |")
    print(f"\nCPU time of the whole process on {minutes:g} minutes, the best of {repeats}.")


def measure_memory(folder: Path, gigabytes: float) -> None:
    bag = folder / "large"
    record_drive(bag, gigabytes * 1e9 / (10 * math.prod(IMAGE_SHAPE)), camera=True)
    size = sum(file.stat().st_size for file in bag.iterdir()) / 1e9
    cost = cost_of(learning(bag))
    print("| Bag | CPU time | Peak memory | Goal |\n|---|---|---|---|")
    print(f"| {size:.1f} GB | {cost.cpu:.0f} s | {cost.megabytes:.0f} MB | under 300 MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--gigabytes", type=float, help="measure memory on a bag with a camera")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.gigabytes:
            measure_memory(Path(folder), arguments.gigabytes)
        else:
            compare_with_rosbags(Path(folder), arguments.minutes, arguments.repeats)


if __name__ == "__main__":
    main()
