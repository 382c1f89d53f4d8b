"""`anticip demo`: a robot learns in Gazebo."""

import argparse
from dataclasses import fields
from pathlib import Path

from anticip_ros.sim.processes import exit_on_signals, run_together
from anticip_ros.sim.run import HELP, Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", nargs="?", default=Run.scenario, help=HELP["scenario"])
    parser.add_argument("--seed", type=int, default=Run.seed, metavar="N", help=HELP["seed"])
    parser.add_argument("--trials", type=int, metavar="N", help=HELP["trials"])
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help=HELP["output"])
    for flag in ("control", "record", "gui", "json"):
        parser.add_argument(f"--{flag}", action="store_true", help=HELP[flag])


def run(arguments: argparse.Namespace) -> int:
    demo = Run(**{field.name: getattr(arguments, field.name) for field in fields(Run)})
    folder, processes = demo.prepare(arguments.output)
    exit_on_signals()
    return run_together(processes, folder / "logs")
