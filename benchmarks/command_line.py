"""The wall time of each command that works on files, at its usual size and at ten times that.

python -m benchmarks.command_line
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np

from anticip_ros.core.events import Event
from anticip_ros.storage.event_log import Episode, write_event_log
from benchmarks.bags import ANTICIP, cost_of, record_drive

BAG_SECONDS, LOG_EVENTS, LOG_PAIRS, JOINT_FRAMES = 120, 2000, 10, 1000
QUICK = {"--help": "under 0.5 s", "show log.model": "under 0.5 s"}
COMMANDS = (
    "--help",
    "learn log.csv -o log.model",
    "show log.model",
    "check log.model log.csv",
    "report log.model log.csv -o log.html",
    "events log.csv",
    "learn bag -o bag.model",
    "check bag.model bag",
    "report bag.model bag -o bag.html",
    "events bag",
    "init bag",
    "episodes joints.csv",
)


def write_inputs(folder: Path, scale: int) -> None:
    folder.mkdir()
    record_drive(folder / "bag", BAG_SECONDS * scale)
    generator, events, time = random.Random(0), [], 0.0
    for _ in range(LOG_EVENTS * scale // 2):
        pair = generator.randrange(LOG_PAIRS * scale)
        time += generator.expovariate(0.1)
        delay = generator.gauss(1 + pair % 7, 0.1)
        events += [Event(f"cause{pair}", time), Event(f"effect{pair}", time + delay)]
    with (folder / "log.csv").open("w") as file:
        write_event_log([Episode("log", events, time)], file)
    times = np.arange(JOINT_FRAMES * scale) / 125
    joints = np.sin(np.outer(times, np.linspace(1, 4, 20)))
    header = ",".join(["time", *(f"joint{number}" for number in range(20))])
    table = np.column_stack([times, joints])
    np.savetxt(folder / "joints.csv", table, "%.4f", ",", header=header, comments="")


def wall_time(command: str, folder: Path) -> float:
    repeats = 5 if command in QUICK else 1
    words = [*ANTICIP, *command.split()]
    statuses = (0, 1) if command.startswith("check") else (0,)
    return min(cost_of(words, folder, statuses).wall for _ in range(repeats))


def main() -> None:
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folders = {scale: Path(temporary, str(scale)) for scale in (1, 10)}
        for scale, folder in folders.items():
            write_inputs(folder, scale)
        print("| `anticip` | Usual | Ten times | Goal |\n|---|---|---|---|")
        for command in COMMANDS:
            usual, large = (wall_time(command, folder) for folder in folders.values())
            goal = QUICK.get(command, "at most ten times as long")
            print(f"| `{command}` | {usual:.2f} s | {large:.2f} s | {goal} |", flush=True)
    print(
        f"\nUsual: a bag of {BAG_SECONDS} s at 200 messages a second, a log of {LOG_EVENTS} events"
        f" of {2 * LOG_PAIRS} types, and {JOINT_FRAMES} frames of 20 joints. The larger log has ten"
        " times the types too."
    )


if __name__ == "__main__":
    main()
