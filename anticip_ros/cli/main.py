"""Finds the subcommand, runs it, and turns bad input into exit code 2.

A subcommand is the module of its name in this folder, with `add_arguments(parser)` and
`run(arguments) -> int`. Only the one that was asked for is imported.
"""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from anticip_ros.errors import InputError

BAD_INPUT = 2
COLLECT_AFTER = 100_000
"""New objects. Messages make no cycles, and the default of 700 costs a tenth of the time."""

COMMANDS = {
    "learn": "learn a model from bags or event logs",
    "show": "list the links of a model",
    "check": "report what broke a model's expectations in a recording",
    "events": "print the events of a recording as an event log",
    "init": "write a commented config, fitted to a bag",
    "report": "write a model as one self-contained HTML page",
    "episodes": "learn joint trajectories and report their predictive information",
    "watch": "follow a running robot's expectations and decisions",
    "demo": "watch a robot learn in Gazebo",
    "paper": "reproduce the experiments of Capdepuy, Polani and Nehaniv",
}


def main(argv: Sequence[str] | None = None) -> int:
    name, *words = (sys.argv[1:] if argv is None else argv) or [""]
    if name not in COMMANDS:
        _show_commands(name)
    gc.set_threshold(COLLECT_AFTER)
    command = import_module(f"anticip_ros.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"anticip {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    arguments = parser.parse_intermixed_args(words)
    try:
        status = int(command.run(arguments))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        _drop_output()
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        print(f"anticip {name}: {error}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _show_commands(word: str) -> NoReturn:
    parser = argparse.ArgumentParser(prog="anticip", description="Learn what happens next.")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparsers.add_parser(name, help=summary)
    if word:
        parser.parse_args([word])  # It exits, with the help or with the choices.
    parser.exit(BAD_INPUT, parser.format_help())


def _drop_output() -> None:
    """Python flushes standard output again as it exits, and would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
