"""What the three storage formats have in common.

They are read here and not by rosbags, which needs a file's index, and so refuses a recording
that was cut short, and which keeps an entry in memory for every message of a ROS 1 bag.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from anticip_ros.storage.bags.ordering import Run


class Channel(NamedTuple):
    topic: str
    type_name: str
    encoding: str
    """`cdr`, `ros1`, or something that we cannot decode."""
    definition: str
    """In .msg or IDL syntax. Empty where the file does not hold it."""
    latched: bool


class Container:
    """One storage file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = path
        """The user's file, where `path` is a copy."""
        self.channels: dict[int, Channel] = {}
        self.span: tuple[int, int] | None = None
        """The times of the first and the last message."""
        self.cut_short = False
        self.goes_back = False
        """Whether the recorder's clock was set back. It is known once the records are read."""

    def runs(self, wanted: Collection[int]) -> list[Run]:
        """The records of these channels."""
        raise NotImplementedError


def full_type_name(name: str) -> str:
    """ROS 1 and Dashing write `std_msgs/Bool` for `std_msgs/msg/Bool`."""
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


def offers_latching(qos_profiles: str) -> bool:
    """Bags up to version 8 give the policy's number, and later ones its name."""
    return bool(re.search(r"durability: *(1|transient_local)\b", qos_profiles))
