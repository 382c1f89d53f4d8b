"""What the three storage formats have in common.

They are read here and not by rosbags, which needs a file's index, and so refuses a recording
that was cut short, and which keeps an entry in memory for every message of a ROS 1 bag.
"""

import bz2
import heapq
import math
import re
import sqlite3
import struct
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from anticip_ros.errors import InputError

MAX_CHUNK_BYTES = 2**30
DISK_BLOCK = 512

Record = tuple[int, int, bytes]
"""A stored message: its time in nanoseconds, its channel's id in the file, and its bytes."""


class DamageError(Exception):
    """A file is not what its format says. `naming` adds the file's name."""


class Channel(NamedTuple):
    topic: str
    type_name: str
    encoding: str
    """`cdr`, `ros1`, or something that we cannot decode."""
    definition: str
    """In .msg or IDL syntax. Empty where the file does not hold it."""
    latched: bool


class Run(NamedTuple):
    """Records in time order, none before `start`. Nothing is read until they are asked for."""

    start: int
    records: Iterator[Record]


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

    def runs(self, wanted: Collection[int]) -> list[Run]:
        """The records of these channels."""
        raise NotImplementedError


@dataclass
class Chunk:
    offset: int
    length: int
    compression: str = ""
    size: int = 0
    """Once decompressed."""
    checksum: int = 0
    whole: bool = True
    span: tuple[int, int] | None = None
    channels: set[int] = field(default_factory=set)
    """Empty where the file does not say."""


class ChunkedContainer(Container):
    """A file of chunks, each of them a series of records and perhaps compressed."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.chunks: list[Chunk] = []

    def parse(self, content: bytes, chunk: Chunk, wanted: Collection[int] | None) -> list[Record]:
        """The chunk's wanted records; with `None`, all of them, noting the channels on the way."""
        raise NotImplementedError

    def survey(self, indexed: bool) -> None:
        """Work out the span, reading the chunks themselves if the file has no index."""
        for chunk in [] if indexed else self.chunks:
            times = [record[0] for record in self.parse(self.content(chunk), chunk, None)]
            chunk.span, chunk.channels = (min(times), max(times)) if times else None, set()
        if spans := [chunk.span for chunk in self.chunks if chunk.span]:
            self.span = min(first for first, _ in spans), max(last for _, last in spans)

    def runs(self, wanted: Collection[int]) -> list[Run]:
        return [
            Run(chunk.span[0], chain.from_iterable(self._load(chunk, wanted)))
            for chunk in self.chunks
            if chunk.span and not (chunk.channels and chunk.channels.isdisjoint(wanted))
        ]

    def _load(self, chunk: Chunk, wanted: Collection[int]) -> Iterator[list[Record]]:
        with naming(self.original):
            yield sorted(self.parse(self.content(chunk), chunk, wanted), key=itemgetter(0))

    def content(self, chunk: Chunk) -> bytes:
        if max(chunk.length, chunk.size) > MAX_CHUNK_BYTES:
            raise DamageError(f"the chunk at byte {chunk.offset} is over the limit of 1 GiB")
        with self.path.open("rb") as file:
            file.seek(chunk.offset)
            content = file.read(chunk.length)
        if not chunk.compression:
            return content
        try:
            content = decompress(content, chunk.compression, chunk.size or MAX_CHUNK_BYTES)
        except DamageError:
            if chunk.whole:
                raise
            return b""
        if chunk.whole and len(content) != chunk.size:
            raise DamageError(f"the chunk at byte {chunk.offset} does not have its stated size")
        return content


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turn whatever is wrong in a file into a refusal that names it."""
    try:
        yield
    except (DamageError, InputError, sqlite3.Error) as error:
        raise InputError(f"Cannot read {file}: {str(error).rstrip('.')}.") from error
    except (struct.error, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {file}: it is damaged ({error!r}).") from error


def written_size(path: Path) -> int:
    """A file's size without the blocks of zeros that a power loss can leave at its end."""
    end = size = path.stat().st_size
    with path.open("rb") as file:
        kept = 0
        while end and not kept:
            start = file.seek(max(0, end - 2**20))
            kept = len(file.read(end - start).rstrip(b"\0"))
            end = start + kept
    return end if size - end >= DISK_BLOCK else size


def zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd as module
    else:
        from backports import zstd as module
    return module


def decompress(data: bytes, compression: str, most: int = MAX_CHUNK_BYTES) -> bytes:
    """As much as can be had of `data`, which may be cut short."""
    from lz4.frame import LZ4FrameDecompressor

    kinds = {"bz2": bz2.BZ2Decompressor, "lz4": LZ4FrameDecompressor}
    kinds["zstd"] = zstd().ZstdDecompressor
    if compression not in kinds:
        raise DamageError(f"its compression is {compression!r}, and not one of {', '.join(kinds)}")
    try:
        return bytes(kinds[compression]().decompress(data, most))
    except (OSError, RuntimeError, zstd().ZstdError) as error:
        raise DamageError(f"its {compression} data is damaged ({error})") from error


def full_type_name(name: str) -> str:
    """ROS 1 and Dashing write `std_msgs/Bool` for `std_msgs/msg/Bool`."""
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


def offers_latching(qos_profiles: str) -> bool:
    """Bags up to version 8 give the policy's number, and later ones its name."""
    return bool(re.search(r"durability: *(1|transient_local)\b", qos_profiles))


def in_time_order(runs: Iterable[tuple[Run, Any]]) -> Iterator[tuple[Record, Any]]:
    """Merge runs, giving each record with its run's tag. A run is begun only when it is due."""
    heap: list[tuple[int, int, Record | None, Iterator[Record], Any]] = [
        (run.start, order, None, run.records, tag) for order, (run, tag) in enumerate(runs)
    ]
    heapq.heapify(heap)
    while heap:
        _, order, held, records, tag = heapq.heappop(heap)
        if held:
            yield held, tag
        others_start = heap[0][0] if heap else math.inf
        for record in records:
            if record[0] > others_start:
                heapq.heappush(heap, (record[0], order, record, records, tag))
                break
            yield record, tag
