"""Going on from a saved model, which holds the settings that it was learned with."""

import dataclasses
from collections.abc import Mapping
from os import PathLike

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.errors import InputError
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.storage.config import Config, load_config


def perception_of(model: Anticipator) -> PerceptionConfig:
    return PerceptionConfig.from_json(model.setup.perception)


def note_steady(model: Anticipator, steady: Mapping[str, float] | None) -> None:
    """Keep the sensors that were steady in this recording too, and the longer silence of each."""
    if steady is None:
        return
    perception = perception_of(model)
    if (earlier := perception.steady) or model.setup.has_seen_bags:
        steady = {topic: max(earlier[topic], steady[topic]) for topic in earlier if topic in steady}
    model.setup.perception = dataclasses.replace(perception, steady=steady).to_json()
    model.setup.has_seen_bags = True


def resumed(path: str | PathLike[str], config: Config) -> Anticipator:
    """The saved model, unless the config would change what its links mean."""
    model, plain = Anticipator.load(path), load_config(None)
    differing = [
        name
        for name, value in config.settings.items()
        if getattr(model.method.settings, name, None) != value
    ]
    if config.method not in (plain.method, model.method_name):
        differing = ["method"]
    if not model.setup.perception:  # It was made in Python, from bare events.
        model.setup.perception = config.perception.to_json()
    learned_with = dataclasses.replace(perception_of(model), steady={})
    if config.perception not in (plain.perception, learned_with):
        differing.append("events")
    if differing:
        raise InputError(
            f"{path} and the config differ in: {', '.join(differing)}."
            " Leave that out of the config, or start a new model."
        )
    if config.acting.actions:
        model.setup.taught = dict(config.acting.taught)
    return model
