"""`anticip learn`: a model from bags and event logs."""

import argparse
import dataclasses

from anticip_ros.cli.shared import add_recording_arguments, progress_bar
from anticip_ros.errors import InputError
from anticip_ros.report.text import printable
from anticip_ros.runtime.pipeline import Pipeline
from anticip_ros.storage.checkpoint import note_steady, perception_of, resumed
from anticip_ros.storage.config import load_config
from anticip_ros.storage.model_file import check_can_save
from anticip_ros.storage.recordings import read_episodes

EVENTS_PER_UPDATE = 1000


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
    was_learning, model.learning = model.learning, True
    # Which topics are steady is learned too, so it must not shape the events that we learn from.
    perception = dataclasses.replace(perception_of(model), steady={})
    events = episodes = 0
    pipeline = Pipeline(model)
    with progress_bar("Reading", "Learning") as progress:
        for episode in read_episodes(
            arguments.inputs,
            perception,
            arguments.msg,
            arguments.jobs,
            arguments.scheduler,
            progress,
        ):
            pipeline.play(episode, lambda share: progress(share, 1))
            events, episodes = events + len(episode.events), episodes + 1
            note_steady(model, episode.steady)
    if not events:
        raise InputError(
            f"There are no events in {', '.join(arguments.inputs)}, so no model was written."
            " For a bag, `anticip init` writes a config in which to say what is an event."
        )
    model.learning = was_learning
    model.save(arguments.output)
    print(
        f"{printable(arguments.output)}: {_counted(len(model.links()), 'link')} after"
        f" {_counted(events, 'event')} in {_counted(episodes, 'episode')}."
    )
    return 0


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
