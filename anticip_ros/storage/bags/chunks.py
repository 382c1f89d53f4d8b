"""What MCAP and ROS 1 files have in common: a series of chunks, which may end at any byte."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from pathlib import Path

from anticip_ros.storage.bags.compression import MAX_CHUNK_BYTES, decompress
from anticip_ros.storage.bags.container import Container
from anticip_ros.storage.bags.damage import DamageError, naming
from anticip_ros.storage.bags.ordering import Record, Run, goes_back

DISK_BLOCK = 512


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
            stored = self.parse(self.content(chunk), chunk, wanted)
        ordered = sorted(stored, key=itemgetter(0))
        self.goes_back |= ordered != stored and goes_back(stored)
        yield ordered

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
