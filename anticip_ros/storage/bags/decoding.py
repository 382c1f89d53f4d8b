"""Turns the bytes of one channel into messages."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from anticip_ros.errors import InputError
from anticip_ros.storage.bags.cdr import compile_decoder
from anticip_ros.storage.bags.compression import ZSTD_MAGIC, decompress
from anticip_ros.storage.bags.container import Channel
from anticip_ros.storage.bags.definitions import Definitions

Decode = Callable[[bytes], Any]


class Decoder:
    """`decode` is the way that worked last. When it raises, `recover` looks for another."""

    def __init__(self, channel: Channel, definitions: Definitions) -> None:
        self.channel = channel
        self.decode: Decode = _no_way_yet  # A topic with no messages needs no definition.
        self.decoded = 0
        self.undecodable = 0
        self._tried: list[Decode] = []
        self._untried = _ways(channel, definitions)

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


def _ways(channel: Channel, definitions: Definitions) -> Iterator[Decode]:
    name = channel.type_name
    for store in definitions.candidates(channel):
        if channel.encoding == "cdr":
            yield compile_decoder(store, name)
            yield partial(store.deserialize_cdr, typename=name)  # For big-endian messages.
        else:
            yield partial(store.deserialize_ros1, typename=name)


def _no_way_yet(data: bytes) -> Any:
    raise LookupError


def _decompressing(decode: Decode, data: bytes) -> Any:
    return decode(decompress(data, "zstd"))
