"""Going on from a saved model, which holds the settings that it was learned with."""

import dataclasses
from os import PathLike

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.errors import InputError
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.storage.config import Config, load_config


def perception_of(model: Anticipator) -> PerceptionConfig:
    return PerceptionConfig.from_json(model.metadata.get("perception", {}))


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
    if "perception" not in model.metadata:  # It was made in Python, from bare events.
        model.metadata["perception"] = config.perception.to_json()
    learned_with = dataclasses.replace(perception_of(model), steady={})
    if config.perception not in (plain.perception, learned_with):
        differing.append("events")
    if differing:
        raise InputError(
            f"{path} and the config differ in: {', '.join(differing)}."
            " Leave that out of the config, or start a new model."
        )
    return model
