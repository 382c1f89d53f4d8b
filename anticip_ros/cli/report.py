"""`anticip report`: a model as one HTML page."""

import argparse
from pathlib import Path

from anticip_ros.cli.shared import add_recording_arguments, episodes_of
from anticip_ros.core.anticipator import Anticipator
from anticip_ros.errors import InputError
from anticip_ros.report.charts import timeline
from anticip_ros.report.page import render_page
from anticip_ros.runtime.recorded import Checker
from anticip_ros.storage.atomic_write import replacing
from anticip_ros.storage.checkpoint import perception_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="a recording to draw, with its alarms"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the page to write")
    add_recording_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    model = Anticipator.load(arguments.model)
    _refuse_other_than_a_page(Path(arguments.output))
    checker = Checker(model)
    timelines = [
        timeline(episode, checker.alarms_in(episode), model.setup.taught)
        for episode in episodes_of(arguments.inputs, perception_of(model), arguments)
    ]
    page = render_page(model, Path(arguments.model).name, timelines)
    with replacing(arguments.output) as file:
        file.write(page.encode())
    print(arguments.output)
    return 0


def _refuse_other_than_a_page(path: Path) -> None:
    """A slip after -o must not cost a model or a recording."""
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        with path.open("rb") as file:
            if not file.read(64).lstrip().startswith(b"<!DOCTYPE html"):
                raise InputError(f"{path} exists and is not an HTML page. Give another name.")
