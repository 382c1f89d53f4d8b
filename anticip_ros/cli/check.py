"""`anticip check`: what broke a model's expectations in a recording."""

import argparse
import dataclasses
import json
import sys

from anticip_ros.cli.shared import add_recording_arguments, episodes_of
from anticip_ros.core.anticipator import Anticipator
from anticip_ros.report.text import printable
from anticip_ros.runtime.recorded import Checker
from anticip_ros.storage.checkpoint import perception_of

ALARMS_FOUND = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="learned from healthy recordings")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a bag or an event log")
    parser.add_argument("--json", action="store_true", help="write the alarms as JSON")
    add_recording_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    model = Anticipator.load(arguments.model)
    checker, found = Checker(model), []
    names: set[str] = set()
    for episode in episodes_of(arguments.inputs, perception_of(model), arguments):
        found += [(episode.name, alarm) for alarm in checker.alarms_in(episode)]
        names.update(model.setup.taught.get(name, name) for name, _ in episode.events)
    if arguments.json:
        alarms = [dataclasses.asdict(alarm) | {"episode": name} for name, alarm in found]
        print(json.dumps({"alarms": alarms}, indent=2))
    else:
        shown = None
        for name, alarm in found:
            if name != shown:
                print(printable(shown := name))
            line = f"{alarm.time:.3f}  {alarm.kind:7}  {alarm.reason} ({alarm.confidence:.2f})"
            print(f"  {printable(line)}")
        print(f"{len(found) or 'No'} alarm{'' if len(found) == 1 else 's'}.")
    if not found and not any(cause in names for cause in checker.causes):
        print(
            "warning: no cause of any of the model's links occurs in the input,"
            " so no link was put to the test.",
            file=sys.stderr,
        )
    return ALARMS_FOUND if found else 0
