"""Turns the bytes of one channel into messages."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from anticip_ros.errors import InputError
from anticip_ros.storage.bags.cdr import compile_decoder
from anticip_ros.storage.bags.container import Channel, decompress
from anticip_ros.storage.bags.definitions import Definitions, store_of
from anticip_ros.storage.bags.files import ZSTD_MAGIC

HEADER = "std_msgs/msg/Header"

Decode = Callable[[bytes], Any]


class Decoder:
    """Gives messages or, if `serialized`, their CDR bytes.

    `decode` is the way that worked last. When it raises, `recover` looks for another.
    """

    def __init__(self, channel: Channel, definitions: Definitions, serialized: bool) -> None:
        self.channel = channel
        self.decode: Decode = _no_way_yet  # A topic with no messages needs no definition.
        self.decoded = 0
        self.undecodable = 0
        self._tried: list[Decode] = []
        self._untried = _ways(channel, definitions, serialized)

    def recover(self, data: bytes) -> Any:
        """The message, or `None` if it cannot be had in any way."""
        compressed = self.channel.encoding == "cdr" and data.startswith(ZSTD_MAGIC)
        for way in chain(self._tried, self._untried):
            if way not in self._tried:
                self._tried.append(way)
            decode = partial(_decompressing, way) if compressed else way
            with suppress(Exception):  # Generated decoders fail in many ways on bad bytes.
                message, self.decode = decode(data), decode
                return message
        if not self._tried:
            raise InputError(
                f"it holds no usable definition of {self.channel.type_name}, or of a type in it,"
                f" for {self.channel.topic}. Give the .msg files, or their folder, with --msg."
            )
        self.undecodable += 1
        return None


def _ways(channel: Channel, definitions: Definitions, serialized: bool) -> Iterator[Decode]:
    name = channel.type_name
    if serialized and channel.encoding == "cdr":
        yield _as_cdr
        return
    for types in definitions.candidates(channel):
        if channel.encoding == "cdr":
            store = store_of(types)
            yield compile_decoder(store, name)
            yield partial(store.deserialize_cdr, typename=name)  # For big-endian messages.
        elif serialized:
            if HEADER in types:  # rosbags drops `seq` as it converts, and wants it left out here.
                types = {**types, HEADER: ([], types[HEADER][1][1:])}
            yield partial(_ros1_as_cdr, store_of(types), name)
        else:
            yield partial(store_of(types).deserialize_ros1, typename=name)


def _no_way_yet(data: bytes) -> Any:
    raise LookupError


def _as_cdr(data: bytes) -> bytes:
    if data[0]:
        raise ValueError("not CDR")
    return data


def _ros1_as_cdr(store: Any, type_name: str, data: bytes) -> bytes:
    return bytes(store.ros1_to_cdr(data, type_name))


def _decompressing(decode: Decode, data: bytes) -> Any:
    return decode(decompress(data, "zstd"))
