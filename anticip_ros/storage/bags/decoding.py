"""Turns the bytes of one channel into messages."""

from collections.abc import Callable
from functools import partial
from typing import Any

from anticip_ros.errors import InputError
from anticip_ros.storage.bags.container import Channel, DamageError, decompress
from anticip_ros.storage.bags.definitions import Definitions, store_of
from anticip_ros.storage.bags.files import ZSTD_MAGIC

HEADER = "std_msgs/msg/Header"


class Decoder:
    """`decode(data)` gives a message or, if `serialized`, its CDR bytes. It may raise anything:
    `recover(data)` then looks for another way to read it, and gives `None` if there is none.
    """

    def __init__(self, channel: Channel, definitions: Definitions, serialized: bool) -> None:
        self.channel = channel
        self.decoded = 0
        self.undecodable = 0
        self._serialized = serialized
        self._definitions = definitions
        self._ways: list[Callable[[bytes], Any]] = []
        self.decode: Callable[[bytes], Any] = self._not_ready

    def _not_ready(self, data: bytes) -> Any:
        raise LookupError  # A topic with no messages needs no definition.

    def recover(self, data: bytes) -> Any:
        if not self._ways:
            self._layouts = self._definitions.candidates(self.channel)
            self._ways = [self._first_way()]
        compressed = self.channel.encoding == "cdr" and data.startswith(ZSTD_MAGIC)
        for way in self._ways:
            decode = partial(_decompressing, way) if compressed else way
            try:
                message = decode(data)
            except Exception:  # Generated decoders fail in many ways on bad bytes.
                if way is self._ways[-1] and (types := next(self._layouts, None)):
                    self._ways.append(self._way(types))
                continue
            self.decode = decode
            return message
        self.undecodable += 1
        return None

    def _first_way(self) -> Callable[[bytes], Any]:
        topic, type_name, encoding = self.channel[:3]
        if self._serialized and encoding == "cdr":
            return _as_cdr
        if types := next(self._layouts, None):
            return self._way(types)
        raise InputError(
            f"it holds no usable definition of {type_name}, or of a type in it, for {topic}."
            " Give the .msg files, or their folder, with --msg."
        )

    def _way(self, types: dict[str, Any]) -> Callable[[bytes], Any]:
        name = self.channel.type_name
        if self.channel.encoding == "cdr":
            return partial(store_of(types).deserialize_cdr, typename=name)
        if not self._serialized:
            return partial(store_of(types).deserialize_ros1, typename=name)
        if HEADER in types:  # rosbags drops `seq` as it converts, and wants it left out here.
            types = {**types, HEADER: ([], types[HEADER][1][1:])}
        store = store_of(types)
        return lambda data: bytes(store.ros1_to_cdr(data, name))


def _as_cdr(data: bytes) -> bytes:
    if data[0]:
        raise DamageError("not CDR")
    return data


def _decompressing(decode: Callable[[bytes], Any], data: bytes) -> Any:
    return decode(decompress(data, "zstd"))
