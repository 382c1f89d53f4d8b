"""`anticip init`: the automatic choices for a bag, as a config to edit."""

import argparse
import dataclasses
import math
import sys
from itertools import groupby
from pathlib import Path
from typing import Any

import yaml

from anticip_ros.cli.shared import add_msg_argument, progress_bar
from anticip_ros.errors import InputError
from anticip_ros.perception.config import PerceptionConfig, Rule
from anticip_ros.perception.fitting import Fitted, Survey
from anticip_ros.report.text import printable
from anticip_ros.storage.atomic_write import replacing
from anticip_ros.storage.bags import Bag

HEAD = """\
# Events for {bag}, with thresholds fitted to it.
# Edit freely, then:  anticip learn BAG --config THIS_FILE -o robot.model
# Distances are in metres, angles in degrees and times in seconds.

perception:
  automatic: {automatic}  # Whether topics that are not named below get events too.
  reorder: {reorder}  # How long an event waits for earlier ones that are still on their way.

events:"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", metavar="BAG")
    parser.add_argument("-o", "--output", metavar="FILE", help="a new file, instead of stdout")
    add_msg_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output and Path(arguments.output).exists():
        raise InputError(f"{arguments.output} exists already. Name a new file, or remove it.")
    survey = Survey()
    with Bag(arguments.bag, arguments.msg) as bag, progress_bar("Reading") as progress:
        for number, (topic, kind, time, message, latched) in enumerate(
            bag.messages(survey.perception.wants)
        ):
            survey.feed(topic, kind, message, time, latched)
            if not number % 1000:
                progress(bag.share_before(time))
        text = _config(Path(arguments.bag).name, survey.fitted(), bag.topics)
    if arguments.output:
        with replacing(arguments.output) as file:
            file.write(text.encode())
    else:
        sys.stdout.write(text)
    return 0


def _config(bag: str, fitted: list[Fitted], topics: dict[str, str]) -> str:
    automatic = str(not fitted).lower()
    lines = [HEAD.format(bag=printable(bag), automatic=automatic, reorder=PerceptionConfig.reorder)]
    names: set[str] = set()
    for (topic, kind), entries in groupby(fitted, lambda each: (each.rule.topic, each.type_name)):
        lines += ["", f"  # ---- {printable(topic)}: {printable(kind)}"]
        for rule, _, usual in entries:
            if usual:
                lines.append(f"  # Mostly {usual[0]:.3g} to {usual[1]:.3g} in this bag.")
            # Two topics can ask for one name, as a/b with c and a with b/c do.
            lines += [f"{'  # ' if rule.name in names else '  '}{line}" for line in _entry(rule)]
            names.add(rule.name)
    used = {each.rule.topic for each in fitted}
    if unused := sorted(topic for topic in topics if topic.lstrip("/") not in used):
        lines += ["", "  # These topics have no events. Any field of theirs can give some:"]
        lines += ["  #   my_event: {topic: TOPIC, field: PATH, above: 1.0, hysteresis: 0.1}"]
        lines += [f"  # {printable(topic)}: {printable(topics[topic])}" for topic in unused]
    return "\n".join([*lines, ""])


def _entry(rule: Rule) -> list[str]:
    keys: dict[str, Any] = {
        each.name: getattr(rule, each.name)
        for each in dataclasses.fields(rule)
        if each.name not in ("name", "options") and getattr(rule, each.name)
    }
    keys |= {key: list(at) if isinstance(at, tuple) else at for key, at in rule.options.items()}
    holds_list = any(isinstance(value, list) for value in keys.values())
    style = None if holds_list else False
    text = yaml.safe_dump(
        {rule.name: keys}, sort_keys=False, default_flow_style=style, width=math.inf
    )
    return str(text).splitlines()
