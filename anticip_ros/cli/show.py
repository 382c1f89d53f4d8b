"""`anticip show`: the links of a model."""

import argparse
import dataclasses
import json
import math
import sys

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.report.text import links_dot, links_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="as JSON")
    form.add_argument("--dot", action="store_true", help="as a Graphviz graph")


def run(arguments: argparse.Namespace) -> int:
    model = Anticipator.load(arguments.model)
    links = model.links()
    if arguments.json:
        rows = [
            {key: _finite(value) for key, value in dataclasses.asdict(link).items()}
            for link in links
        ]
        print(json.dumps({"links": rows}, indent=2))
    elif arguments.dot:
        print(links_dot(links))
    else:
        print(links_table(links))
        if not links:
            events = sum(model.counts.values())
            print(f"No links yet in {events} events. Learn from more.", file=sys.stderr)
    return 0


def _finite(value: object) -> object:
    """JSON has no infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value
