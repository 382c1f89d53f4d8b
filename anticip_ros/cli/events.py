"""`anticip events`: the events of recordings, as an event log."""

import argparse
import io
import sys

from anticip_ros.cli.shared import add_recording_arguments, episodes_of
from anticip_ros.storage.config import load_config
from anticip_ros.storage.event_log import write_event_log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a bag or an event log")
    parser.add_argument("-c", "--config", help="the YAML file that says what is an event")
    add_recording_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    perception = load_config(arguments.config).perception
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # As it is read, whatever the locale.
    write_event_log(episodes_of(arguments.inputs, perception, arguments), sys.stdout)
    return 0
