"""Reads a bag of any format as one series of messages, and loses none in silence."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from anticip_ros.core.events import MAX_TIME
from anticip_ros.errors import InputError
from anticip_ros.storage.bags.container import Container
from anticip_ros.storage.bags.damage import naming
from anticip_ros.storage.bags.decoding import Decoder
from anticip_ros.storage.bags.definitions import Definitions
from anticip_ros.storage.bags.files import check_one_recording, open_container, storage_files
from anticip_ros.storage.bags.ordering import in_time_order

ENCODINGS = ("cdr", "ros1")

Wanted = Callable[[str, str], bool]
"""Whether to read a topic, given its name and its type."""


class Message(NamedTuple):
    topic: str
    type_name: str
    time: float
    """When it was recorded, in seconds."""
    message: Any
    latched: bool


def everything(topic: str, type_name: str) -> bool:
    return True


def print_warning(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def read_bag(
    path: str | Path, wanted: Wanted = everything, msg_paths: Iterable[str | Path] = ()
) -> Iterator[Message]:
    """The messages of the wanted topics in time order. No other topic is decoded."""
    with Bag(path, msg_paths) as bag:
        yield from bag.messages(wanted)


class Bag(ExitStack):
    """A ROS 2 folder, or one MCAP, sqlite3 or ROS 1 file. Nothing is written in or beside it."""

    def __init__(
        self,
        path: str | Path,
        msg_paths: Iterable[str | Path] = (),
        warn: Callable[[str], None] = print_warning,
    ) -> None:
        super().__init__()
        if find_spec("rosbags") is None:  # rosdep does not install it.
            raise InputError(f"Reading the bag {path} needs rosbags: pip install rosbags.")
        self.path = Path(path)
        self.warn = warn
        self._definitions = Definitions(msg_paths)
        try:
            self._containers = self._open()
            self._survey()
        except BaseException:
            self.close()
            raise

    def share_before(self, time: float) -> float:
        return (time - self.start) / (self.end - self.start or 1.0)

    def messages(self, wanted: Wanted = everything) -> Iterator[Message]:
        decoders: dict[Any, Decoder] = {}
        runs = []
        for container in self._containers.values():
            by_id = {
                key: decoders.setdefault(channel, Decoder(channel, self._definitions))
                for key, channel in container.channels.items()
                if channel.encoding in ENCODINGS and wanted(channel.topic, channel.type_name)
            }
            runs += [(run, by_id) for run in container.runs(by_id)]
        new = tuple.__new__  # A third of the cost of `Message(...)`.
        for (time, key, data), by_id in in_time_order(runs):
            decoder = by_id[key]
            try:
                message = decoder.decode(data)
            except Exception:
                with naming(self.path):
                    message = decoder.recover(data)
                if message is None:
                    continue
            decoder.decoded += 1
            topic, type_name, _, _, latched = decoder.channel
            yield new(Message, (topic, type_name, time / 10**9, message, latched))
        for decoder in decoders.values():
            self._report_undecodable(decoder)
        if any(container.goes_back for container in self._containers.values()):
            self.warn(
                f"{self.path}: time goes back in it. If the clock was reset while it was recorded,"
                " messages from before and after are mixed up. Record a bag for each run."
            )

    def _survey(self) -> None:
        path = self.path
        channels = [each for file in self._containers.values() for each in file.channels.values()]
        self.topics = {channel.topic: channel.type_name for channel in channels}
        spans = [file.span for file in self._containers.values() if file.span] or [(0, 0)]
        self.start = min(first for first, _ in spans) / 10**9
        self.end = max(last for _, last in spans) / 10**9
        if max(-self.start, self.end) >= MAX_TIME:
            raise InputError(
                f"{path} has times from {self.start:g} to {self.end:g} s, which no clock gives."
                " It is damaged, or they were written in the wrong unit."
            )
        if foreign := {c.topic: c.encoding for c in channels if c.encoding not in ENCODINGS}:
            listing = ", ".join(f"{topic} ({encoding})" for topic, encoding in foreign.items())
            if len(foreign) == len(self.topics):
                raise InputError(f"{path} holds no ROS messages, only {listing}.")
            self.warn(f"{path}: left out what is not a ROS message: {listing}.")
            self.topics = {name: kind for name, kind in self.topics.items() if name not in foreign}

    def _open(self) -> dict[Path, Container]:
        files, listed = storage_files(self.path, self.warn)
        containers = {}
        for file in files:
            if len(files) > 1 and not file.stat().st_size:
                self.warn(f"{file} is empty. The bag's other files are read.")
                continue
            with naming(file):
                containers[file] = container = open_container(file, self._scratch_folder)
            if container.cut_short:
                if container.span is None and len(files) == 1:
                    raise InputError(f"{file} was cut short before its first whole message.")
                first, last = container.span or (0, 0)
                self.warn(
                    f"{file} was cut short. Reading the {(last - first) / 1e9:.1f} s that are"
                    f" whole, up to time {last / 1e9:.3f}."
                )
        if not containers:
            raise InputError(f"Cannot read {self.path}: all its files are empty.")
        if not listed:
            check_one_recording(self.path, containers.values())
        return containers

    def _scratch_folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="anticip-")))

    def _report_undecodable(self, decoder: Decoder) -> None:
        topic, type_name = decoder.channel[:2]
        if decoder.undecodable and not decoder.decoded:
            raise InputError(
                f"{self.path}: none of the {decoder.undecodable} messages on {topic} decodes as"
                f" {type_name}. Give the .msg files that it was recorded with, using --msg, or"
                " leave the topic out in the config."
            )
        if decoder.undecodable:
            self.warn(
                f"{self.path}: skipped {decoder.undecodable} of"
                f" {decoder.undecodable + decoder.decoded} messages on {topic}, which do not"
                f" decode as {type_name}."
            )
