"""Drives config/turtlebot3.yaml, as it is shipped, around a Gazebo room with six pillars.

    python -m benchmarks.pillars [--seed FIRST] [--runs 5] [--minutes 30]

Contacts come from the robot's shell and progress from its true pose. The nodes perceive neither.
"""

import argparse
import itertools
import math
import os
import random
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import rclpy
import yaml

from anticip_ros.experiments.runs import Table
from anticip_ros.nodes.isolation import isolated_environment
from anticip_ros.sim.arena import Arena, Point, Pose
from anticip_ros.sim.operating import Operator
from anticip_ros.sim.processes import running
from anticip_ros.sim.run import nodes, simulator
from anticip_ros.sim.scenarios import HALL
from anticip_ros.sim.world import World

CONFIG = Path(__file__).resolve().parents[1] / "config" / "turtlebot3.yaml"
WORLD = World("arena.sdf.jinja", HALL, {"scan": 5, "odom": 5}, ("bumper",))
PILLARS, SPACING = 6, 0.8
"""Metres between their centres, at least: some gaps are too narrow to pass without a reflex."""
LONGEST_CONTACT = 3.0
SAME_CONTACT = 1.0
"""Seconds within which two contacts are one."""
STUCK_RADIUS, STUCK_AFTER = 0.25, 60.0
"""A robot that stays within so many metres for so many seconds is stuck."""


def room(seed: int) -> tuple[Arena, Pose]:
    chance, places = random.Random(seed), [(0.0, 0.0)]
    while len(places) <= PILLARS:
        place = Pose(chance.uniform(-2, 2), chance.uniform(-2, 2), 0.0)
        if HALL.gap(place) > 0.2 and min(map(place.distance, places)) > SPACING:
            places.append(place[:2])
    return replace(HALL, pillars=tuple(places[1:])), Pose(0, 0, chance.uniform(-math.pi, math.pi))


def drive(operator: Operator, seconds: float) -> list[str]:
    """If it disarms itself, that is counted, and it is armed again where it stands."""
    lockstep = operator.lockstep
    operator.start()
    began = lockstep.now
    path: list[Point] = []
    touches: list[float] = []
    stops: Counter[str] = Counter()
    anchor, anchored, longest_stay, reflexes, doing = lockstep.pose, began, 0.0, 0, ""
    while lockstep.now - began < seconds:
        if not operator.acting.armed:
            stops[operator.acting.reason.split(": ")[1]] += 1
            anchored = lockstep.now
        operator.tick(arm=True)
        path.append(lockstep.pose[:2])
        touches += [lockstep.now] * bool(operator.take_touched())
        if lockstep.pose.distance(anchor[:2]) > STUCK_RADIUS:
            anchor, anchored = lockstep.pose, lockstep.now
        longest_stay = max(longest_stay, lockstep.now - anchored)
        reflexes += operator.acting.doing != doing and operator.acting.doing.startswith("reflex")
        doing = operator.acting.doing
    longest_contact = max(contacts(touches, 1 / WORLD.ticks_per_second), default=0.0)
    is_met = longest_contact <= LONGEST_CONTACT and longest_stay < STUCK_AFTER
    return [
        f"{(lockstep.now - began) / 60:.1f}",
        f"{sum(itertools.starmap(math.dist, itertools.pairwise(path))):.0f}",
        str(reflexes),
        f"{longest_contact:.1f}",
        f"{longest_stay:.0f}",
        ", ".join(f"{why}: {count}" for why, count in stops.items()) or "never",
        "met" if is_met else "missed",
    ]


def contacts(touches: list[float], tick: float) -> list[float]:
    """The length of each."""
    spans: list[list[float]] = []
    for time in touches:
        if not spans or time - spans[-1][1] > SAME_CONTACT:
            spans.append([time, time])
        spans[-1][1] = time
    return [last - first + tick for first, last in spans]


def measure(seed: int, minutes: float) -> list[str]:
    arena, start = room(seed)
    world = replace(WORLD, arena=arena)
    config = yaml.safe_load(CONFIG.read_text())
    config["safety"]["clock_timeout"] = 120  # The clock stands while a busy machine catches up.
    os.environ.update(isolated_environment())
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        for process in (*simulator(world.sdf(start), folder, seed), nodes(folder, seed=seed)):
            stack.enter_context(running(process, folder))
        rclpy.init(args=[])
        stack.callback(rclpy.try_shutdown)
        node = rclpy.create_node("referee")
        stack.callback(node.destroy_node)
        row = [str(seed), *drive(Operator(node, world), 60 * minutes)]
    print(*row, sep=" | ", file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=501, help="the first seed")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--minutes", type=float, default=30, help="simulated, in each run")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    header = ["Seed", "Minutes", "Metres", "Reflexes", "Longest contact, s"]
    header += ["Longest in one place unsaid, s", "Disarmed itself", "Goal"]
    print(Table("Among pillars", header, [measure(seed, arguments.minutes) for seed in seeds]))


if __name__ == "__main__":
    main()
