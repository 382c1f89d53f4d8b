"""Records a Gazebo robot under random commands, healthy or with a fault from a known time on.

    python -m benchmarks.gazebo_recordings FOLDER [--seed N] [--healthy 2] [--faulty 2]

Each bag has /cmd_vel, /odom, /scan and /imu. FOLDER/faults.json says what went wrong in which,
and when. The faults lie between the recorded topics and Gazebo: the base gets its commands late
or not at all, or a sensor's messages are lost.
"""

import argparse
import json
import math
import os
import random
import sys
import tempfile
from collections import deque
from contextlib import ExitStack
from pathlib import Path

import rclpy
from geometry_msgs.msg import Twist
from rclpy.serialization import serialize_message

from anticip_ros.nodes.isolation import isolated_environment
from anticip_ros.sim.arena import Pose
from anticip_ros.sim.lockstep import Lockstep
from anticip_ros.sim.processes import running
from anticip_ros.sim.recorder import Recorder
from anticip_ros.sim.run import simulator
from anticip_ros.sim.scenarios import HALL
from anticip_ros.sim.topics import bridged_types
from anticip_ros.sim.world import World
from anticip_ros.storage.bags import BagWriter

WORLD = World("arena.sdf.jinja", HALL, {"scan": 10, "odom": 20, "imu": 40}, ticks_per_second=10)
FAULTS = ("stalled_wheels", "doubled_delay", "dead_odom", "dead_scan", "dead_imu")
ACTUATOR_DELAY = 0.3
HEALTHY_SECONDS = 600
FAULTY_SECONDS = 120
SAFE_GAP = 0.6


def random_command(pose: Pose, chance: random.Random) -> tuple[Twist, int]:
    """A command that keeps clear of the walls, and for how many ticks it holds."""
    while True:
        seconds = chance.uniform(1.5, 4.0)
        linear, angular = chance.choice([(0, 0), (1, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
        command = Twist()
        command.linear.x = linear * chance.uniform(0.2, 0.4)
        command.angular.z = angular * chance.uniform(0.6, 1.2)
        way = command.linear.x * seconds
        end = pose._replace(
            x=pose.x + way * math.cos(pose.yaw), y=pose.y + way * math.sin(pose.yaw)
        )
        if HALL.gap(end) >= min(SAFE_GAP, HALL.gap(pose)):
            return command, round(seconds * WORLD.ticks_per_second)


def drive(lockstep: Lockstep, bag: BagWriter, seed: int, fault: str | None) -> float | None:
    """Returns the time from which the fault holds."""
    chance = random.Random(f"{seed} {fault}")
    recorder = Recorder(lockstep, bag, bridged_types(WORLD.sensors))
    base = lockstep.node.create_publisher(Twist, "cmd_vel", 10)
    end = lockstep.now + (FAULTY_SECONDS if fault else HEALTHY_SECONDS)
    onset = round(lockstep.now + chance.uniform(0.3, 0.6) * FAULTY_SECONDS, 1) if fault else None
    under_way: deque[tuple[float, Twist]] = deque()
    ticks_left = 0
    while lockstep.now < end:
        active = fault if onset is not None and lockstep.now >= onset else None
        if active and active.startswith("dead_") and lockstep.now == onset:
            recorder.drop(active.removeprefix("dead_"))
        if ticks_left == 0:
            command, ticks_left = random_command(lockstep.pose, chance)
        ticks_left -= 1
        bag.write("/cmd_vel", "geometry_msgs/msg/Twist", lockstep.now, serialize_message(command))
        delay = ACTUATOR_DELAY * (2 if active == "doubled_delay" else 1)
        under_way.append((lockstep.now + delay - 1e-6, command))
        while under_way[0][0] <= lockstep.now:
            arrived = under_way.popleft()[1]
            base.publish(Twist() if active == "stalled_wheels" else arrived)
        lockstep.tick()
    return onset


def record(folder: Path, seed: int, fault: str | None = None) -> float | None:
    """Writes one bag, and returns the time from which the fault holds."""
    os.environ.update(isolated_environment())
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for process in simulator(WORLD.sdf(Pose(0.0, 0.0, 0.0)), scratch, seed):
            stack.enter_context(running(process, scratch))
        rclpy.init(args=[])
        stack.callback(rclpy.try_shutdown)
        node = rclpy.create_node("driver")
        stack.callback(node.destroy_node)
        lockstep = Lockstep(node, WORLD)
        lockstep.start()
        return drive(lockstep, stack.enter_context(BagWriter(folder)), seed, fault)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--healthy", type=int, default=2, help="bags of 10 minutes")
    parser.add_argument("--faulty", type=int, default=2, help="bags of 2 minutes for each fault")
    arguments = parser.parse_args()
    wanted = [(None, index) for index in range(arguments.healthy)]
    wanted += [(fault, index) for index in range(arguments.faulty) for fault in FAULTS]
    faults = {}
    arguments.folder.mkdir(parents=True)
    for fault, index in wanted:
        seed = arguments.seed + index
        name = f"{fault or 'healthy'}_{seed}"
        faults[name] = {"fault": fault, "time": record(arguments.folder / name, seed, fault)}
        (arguments.folder / "faults.json").write_text(json.dumps(faults, indent=1))
        print(name, file=sys.stderr)


if __name__ == "__main__":
    main()
