"""Runs `anticip demo` on several seeds beside its control, one Gazebo at a time.

    python -m benchmarks.scenarios [SCENARIO ...] [--seed FIRST] [--runs N]

All three scenarios take about 20 minutes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time

from anticip_ros.experiments.runs import Table
from anticip_ros.report.learning_curve import RECENT
from anticip_ros.sim.scenarios import SCENARIOS

GOAL_SUCCESSES = 9
GOAL_SECONDS = {"bumper": 180, "feeder": 300, "two_step": 300}


def measure(scenario: str, seed: int, control: bool = False) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "anticip_ros", "demo", scenario, "--json"]
        command += ["--seed", str(seed), "--output", folder, *(["--control"] if control else [])]
        began = time.monotonic()
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        seconds = time.monotonic() - began
    trials = json.loads(output)["trials"]
    successes = [trial["success"] for trial in trials]
    last = sum(successes[-RECENT:])
    is_met = last >= GOAL_SUCCESSES and seconds <= GOAL_SECONDS[scenario]
    return [
        scenario,
        f"{seed}, control" if control else str(seed),
        str(len(trials)),
        str(sum(successes[:RECENT])),
        str(last),
        f"{trials[-1]['end'] - trials[0]['start']:.0f}",
        f"{seconds:.0f}",
        ""
        if control
        else f"{GOAL_SUCCESSES} in {GOAL_SECONDS[scenario]} s: {'met' if is_met else 'missed'}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--seed", type=int, default=201, help="the first seed")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    rows = []
    for scenario in arguments.scenarios:
        seeds = range(arguments.seed, arguments.seed + arguments.runs)
        rows += [measure(scenario, seed) for seed in seeds]
        rows.append(measure(scenario, arguments.seed, control=True))
    header = ["Scenario", "Seed", "Trials", f"First {RECENT}", f"Last {RECENT}"]
    print(Table("Successes in Gazebo", [*header, "Simulated s", "Real s", "Goal"], rows))


if __name__ == "__main__":
    main()
