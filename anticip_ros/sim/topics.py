"""The topics that cross between ROS and Gazebo, as a ros_gz_bridge config lists them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import yaml

CONFIGS = Path(__file__).parent / "configs"
BRIDGE_CONFIG = CONFIGS / "bridge.yaml"


class BridgedTopic(NamedTuple):
    ros_topic_name: str
    gz_topic_name: str
    ros_type_name: str
    gz_type_name: str
    direction: str


def bridged_topics(config: Path = BRIDGE_CONFIG) -> list[BridgedTopic]:
    return [BridgedTopic(**entry) for entry in yaml.safe_load(config.read_text())]


def bridged_types(names: Iterable[str]) -> dict[str, str]:
    """The ROS type names of these topics, which are given with no leading slash."""
    types = {topic.ros_topic_name: topic.ros_type_name for topic in bridged_topics()}
    return {name: types[f"/{name}"] for name in names}
