"""A TurtleBot's day at its real rates, which is too many messages for DDS to carry in minutes.

They are handed to the perception node within the process, as in a replay. It prints the megabytes
in use after each hour, and then the numbers of messages and of events.
"""

import itertools
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from rclpy.serialization import serialize_message

from anticip_ros.nodes.anticipation import AnticipationNode
from anticip_ros.nodes.decoding import LAZY_TYPES
from anticip_ros.nodes.main import run
from anticip_ros.nodes.perception import PerceptionNode
from anticip_ros.nodes.process import Process
from anticip_ros.runtime.clocks import Clock
from benchmarks.nodes.turtlebot import STEP, TOPICS, TurtleBot

HOURS = 24
VARIANTS = 101
"""Noisy messages of each topic for each state of the robot. Making every one anew takes hours."""


def megabytes(pid: int, *forks: int) -> float:
    """In RAM. What its forks share with it counts once."""

    def kilobytes(process: int, kind: str) -> int:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        return sum(int(line.split()[1]) for line in lines if line.startswith(kind))

    return (kilobytes(pid, "Rss:") + sum(kilobytes(fork, "Private_") for fork in forks)) / 1000


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def live_a_day(process: Process) -> bool:
    perception = PerceptionNode(process, discover=False)
    model, robot, count = AnticipationNode(process).model, TurtleBot(), 0
    types = {topic: type_name(kind) for topic, kind in TOPICS.items()}

    @cache
    def readings(topic: str, _state: object) -> Iterator[object]:
        made = [robot.sense(topic) for _ in range(VARIANTS)]
        if lazy := LAZY_TYPES.get(types[topic]):  # As the node's subscriptions give them.
            made = [lazy(serialize_message(each), TOPICS[topic]) for each in made]
        return itertools.cycle(made)

    for step in range(1, round(HOURS * 3600 / STEP) + 1):
        process.clock.reading = start = step * STEP
        process.tick()
        if twist := robot.command(start):
            perception.feed("teleop_vel", type_name(type(twist)), twist, start, False)
        sources = {topic: readings(topic, robot.state) for topic in TOPICS}
        for offset, topic in robot.schedule:
            perception.feed(topic, types[topic], next(sources[topic]), start + offset, False)
        count += len(robot.schedule)
        if not step % round(3600 / STEP):
            print("megabytes", megabytes(os.getpid()), flush=True)
    print("taken in", count, sum(model.counts.values()))
    return True


if __name__ == "__main__":
    raise SystemExit(run(live_a_day, Clock()))
