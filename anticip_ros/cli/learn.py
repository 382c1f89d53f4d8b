"""`anticip learn`: a model from bags and event logs."""

import argparse
import dataclasses

from anticip_ros.cli.shared import add_recording_arguments, episodes_of, progress_bar
from anticip_ros.errors import InputError
from anticip_ros.report.summary import counted, topic_summary
from anticip_ros.report.text import printable
from anticip_ros.runtime.recorded import learn
from anticip_ros.storage.checkpoint import perception_of, resumed
from anticip_ros.storage.config import load_config
from anticip_ros.storage.model_file import check_can_save


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a bag or an event log")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument("-c", "--config", help="the YAML file of events, actions and settings")
    parser.add_argument(
        "--from",
        dest="start",
        metavar="MODEL",
        help="go on from this model; it may be the output",
    )
    add_recording_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments.config)
    check_can_save(arguments.output, "anticipator")
    model = config.new_model() if arguments.start is None else resumed(arguments.start, config)
    model.declare(config.acting.actions, config.acting.rewards)
    # Which topics are steady is learned too, so it must not shape the events that we learn from.
    perception = dataclasses.replace(perception_of(model), steady={})
    episodes = list(episodes_of(arguments.inputs, perception, arguments))
    events = sum(len(episode.events) for episode in episodes)
    if not events:
        raise InputError(
            f"There are no events in {', '.join(arguments.inputs)}, so no model was written."
            " For a bag, `anticip init` writes a config in which to say what is an event."
        )
    with progress_bar("Learning") as progress:
        learn(model, episodes, progress)
    model.save(arguments.output)
    print(
        f"{printable(arguments.output)}: {counted(len(model.links()), 'link')} after"
        f" {counted(events, 'event')} in {counted(len(episodes), 'episode')}."
    )
    for line in topic_summary(model, episodes):
        print(line)
    return 0
