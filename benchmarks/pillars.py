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
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import rclpy
import yaml

from anticip_ros.experiments.runs import Table
from anticip_ros.nodes.isolation import isolated_environment
from anticip_ros.runtime.reports import Acting
from anticip_ros.sim.arena import Arena, Point, Pose
from anticip_ros.sim.operating import Operator
from anticip_ros.sim.processes import running
from anticip_ros.sim.run import nodes, simulator
from anticip_ros.sim.scenarios import HALL
from anticip_ros.sim.world import World

CONFIG = Path(__file__).resolve().parents[1] / "config" / "turtlebot3.yaml"
WORLD = World("arena.sdf.jinja", HALL, {"scan": 5, "odom": 5}, ("bumper",))
TICK = 1 / WORLD.ticks_per_second
PILLARS, SPACING = 6, 0.8
"""Metres between their centres, at least: some gaps are too narrow to pass without a reflex."""
LONGEST_CONTACT = 3.0
SAME_CONTACT = 1.0
"""Seconds within which two contacts are one."""
STUCK_RADIUS, STUCK_AFTER = 0.25, 60.0
"""A robot that stays within so many metres for so many seconds is stuck, unless it chose to."""


def room(seed: int) -> tuple[Arena, Pose]:
    chance, places = random.Random(seed), [(0.0, 0.0)]
    while len(places) <= PILLARS:
        place = Pose(chance.uniform(-2, 2), chance.uniform(-2, 2), 0.0)
        if HALL.gap(place) > 0.2 and min(map(place.distance, places)) > SPACING:
            places.append(place[:2])
    return replace(HALL, pillars=tuple(places[1:])), Pose(0, 0, chance.uniform(-math.pi, math.pi))


class Tick(NamedTuple):
    place: Point
    is_touching: bool
    acting: Acting


def drive(operator: Operator, seconds: float) -> Iterator[Tick]:
    """If it disarms itself, it is armed again where it stands."""
    operator.start()
    for _ in range(round(seconds / TICK)):
        operator.tick(arm=True)
        yield Tick(operator.lockstep.pose[:2], bool(operator.take_touched()), operator.acting)


def judge(ticks: list[Tick]) -> list[str]:
    steps = list(itertools.pairwise(ticks))
    touches = [number * TICK for number, tick in enumerate(ticks) if tick.is_touching]
    contact = max(contacts(touches), default=0.0)
    stops = Counter(
        now.acting.reason.removeprefix("disarmed: ").partition(":")[0]
        for before, now in steps
        if before.acting.armed and not now.acting.armed
    )
    held = longest_stay(ticks, lambda doing: not doing or doing.startswith("reflex"))
    return [
        f"{sum(math.dist(before.place, now.place) for before, now in steps):.0f}",
        f"{contact:.1f}",
        f"{held:.0f}",
        f"{longest_stay(ticks, lambda _: True):.0f}",
        ", ".join(f"{why}: {count}" for why, count in stops.items()) or "never",
        "met" if contact <= LONGEST_CONTACT and held < STUCK_AFTER else "missed",
    ]


def longest_stay(ticks: list[Tick], counts: Callable[[str], bool]) -> float:
    """In one place and armed, in the seconds that it spent doing something that `counts`."""
    anchor, stay, longest = ticks[0].place, 0.0, 0.0
    for place, _, acting in ticks:
        if not acting.armed or math.dist(place, anchor) > STUCK_RADIUS:
            anchor, stay = place, 0.0
        stay += TICK * counts(acting.doing)
        longest = max(longest, stay)
    return longest


def contacts(touches: list[float]) -> list[float]:
    """The length of each."""
    spans: list[list[float]] = []
    for time in touches:
        if not spans or time - spans[-1][1] > SAME_CONTACT:
            spans.append([time, time])
        spans[-1][1] = time
    return [last - first + TICK for first, last in spans]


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
        row = [str(seed), *judge(list(drive(Operator(node, world), 60 * minutes)))]
    print(*row, sep=" | ", file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=601, help="the first seed")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--minutes", type=float, default=30, help="simulated, in each run")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    header = ["Seed", "Metres", "Longest contact, s", "Longest held in one place, s"]
    header += ["With its own turns, s", "Disarmed itself", "Goal"]
    print(Table("Among pillars", header, [measure(seed, arguments.minutes) for seed in seeds]))


if __name__ == "__main__":
    main()
