"""Finds the subcommand, runs it, and turns bad input into exit code 2.

A subcommand is the module of its name in this folder, with `add_arguments(parser)` and
`run(arguments) -> int`. Only the one that was asked for is imported.
"""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from anticip_ros.errors import InputError

BAD_INPUT = 2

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
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="anticip", description="Learn what happens next.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            command = import_module(f"anticip_ros.cli.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(words)
    try:
        return int(arguments.run(arguments))
    except BrokenPipeError:
        # Python flushes standard output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        print(f"anticip {words[0]}: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
