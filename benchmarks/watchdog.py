"""Faults caught and false alarms, from 10 healthy minutes and no config.

    python -m benchmarks.watchdog [--robots 30] [--seed 300]
    python -m benchmarks.watchdog --gazebo FOLDER    # as made by benchmarks.gazebo_recordings

A fault is caught if an alarm of its kind comes within 30 s of its start (10 s for a dead sensor).
An alarm's lateness runs from when the event was due, or from the moment that the sensor died.
"""

import argparse
import json
import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.perception.perception import Perception
from anticip_ros.runtime.recorded import Checker, learn
from anticip_ros.storage.recordings import Span, finished, read_episodes
from anticip_ros.watchdog import Alarm
from benchmarks.generated_robots import TYPES, Robot, messages

LEARNING_SECONDS = 600
KINDS = {"stalled": ("missing",), "doubled": ("late",), "dead": ("silent",)}
TIME_TO_CATCH = {"stalled": 30, "doubled": 30, "dead": 10}


@dataclass
class Score:
    caught: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    lateness: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    false_alarms: list[Alarm] = field(default_factory=list)
    healthy_seconds: float = 0.0

    def add(self, watchdog, episode, fault=None, onset=None):
        alarms = watchdog.alarms_in(episode)
        healthy_until = onset if fault else episode.end
        self.healthy_seconds += healthy_until - episode.start
        self.false_alarms += [alarm for alarm in alarms if alarm.time < healthy_until]
        if fault:
            family = fault.partition("_")[0]
            fitting = [
                alarm
                for alarm in alarms
                if alarm.kind in KINDS[family] and 0 <= alarm.time - onset <= TIME_TO_CATCH[family]
            ]
            self.caught[family].append(bool(fitting))
            self.lateness[family] += [each.time - (each.due or onset) for each in fitting[:1]]

    def table(self):
        rows = ["| | Goal | Measured |", "|---|---|---|"]
        titles = {"stalled": "Stalled wheels", "doubled": "Doubled delay", "dead": "Dead sensor"}
        for family, title in titles.items():
            caught, lateness = self.caught[family], self.lateness[family]
            prompt = sum(seconds <= 1 for seconds in lateness)
            rows.append(
                f"| {title}: caught | 95% | {sum(caught)} of {len(caught)}"
                f" ({sum(caught) / max(len(caught), 1):.0%}) |"
            )
            rows.append(f"| {title}: within 1 s of due | all | {prompt} of {len(lateness)} |")
        hours, count = self.healthy_seconds / 3600, len(self.false_alarms)
        rows.append(
            f"| False alarms an hour | < 1 | {count / hours:.2f} ({count} in {hours:.1f} h) |"
        )
        return "\n".join(rows)


def learned(episode):
    """The watchdog and the perception that `anticip check` has after `learn` on one recording."""
    model = Anticipator()
    learn(model, [episode])
    return Checker(model), replace(PerceptionConfig(), steady=episode.steady)


def perceived(config, robot, seed, seconds, *fault):
    perception, observations = Perception(config), []
    for topic, time, message in messages(robot, seed, seconds, *fault):
        observations += perception.observe(topic, TYPES[topic], message, time)
    return finished(perception, observations, Span(0.0, seconds))


def on_generated(seeds, healthy_seconds=1200, cases=3):
    score = Score()
    for seed in seeds:
        robot, chance = Robot.draw(seed), random.Random(seed)
        watchdog, config = learned(perceived(None, robot, seed, LEARNING_SECONDS))
        score.add(watchdog, perceived(config, robot, (seed, "healthy"), healthy_seconds))
        for case in range(cases):
            dead = f"dead_{chance.choice(sorted(robot.rates))}"
            for fault in ("stalled_wheels", "doubled_delay", dead):
                onset = chance.uniform(5, 25)
                seconds = onset + TIME_TO_CATCH[fault.partition("_")[0]] + 3
                episode = perceived(config, robot, (seed, fault, case), seconds, fault, onset)
                score.add(watchdog, episode, fault, onset)
    return score


def on_gazebo(folder):
    """Each healthy bag teaches a model, which then checks every other bag."""
    faults = json.loads((folder / "faults.json").read_text())
    score = Score()
    for teacher in (name for name, entry in faults.items() if not entry["fault"]):
        watchdog, config = learned(*read_episodes([folder / teacher], PerceptionConfig()))
        for name, entry in faults.items():
            if name != teacher:
                (episode,) = read_episodes([folder / name], config)
                score.add(watchdog, episode, entry["fault"], entry["time"])
    return score


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--robots", type=int, default=30)
    parser.add_argument("--seed", type=int, default=300, help="the first robot's seed")
    parser.add_argument("--gazebo", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.robots)
    print((on_gazebo(arguments.gazebo) if arguments.gazebo else on_generated(seeds)).table())


if __name__ == "__main__":
    main()
