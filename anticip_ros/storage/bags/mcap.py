"""MCAP files, after https://mcap.dev/spec."""

import zlib
from collections.abc import Collection
from pathlib import Path
from struct import Struct
from typing import BinaryIO

from anticip_ros.storage.bags.chunks import Chunk, ChunkedContainer, written_size
from anticip_ros.storage.bags.container import Channel, full_type_name, offers_latching
from anticip_ros.storage.bags.damage import DamageError
from anticip_ros.storage.bags.ordering import Record

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX, DATA_END = 2, 3, 4, 5, 6, 7, 15
LOOSE_CHUNK_BYTES = 2**20
"""Messages that stand outside any chunk are read this many bytes at a time."""

OPENING = Struct("<BQ")  # Opcode and length.
MESSAGE_FIELDS = Struct("<H4xQ8x")  # Channel and log time.
CHUNK_FIELDS = Struct("<QQQII")  # Start, end, size, checksum, length of the compression's name.
UINT16, UINT32 = Struct("<H"), Struct("<I")


class McapFile(ChunkedContainer):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, tuple[str, str]] = {}
        size = written_size(path)
        with path.open("rb") as file:
            file.seek(size - len(MAGIC))
            self.cut_short = size == len(MAGIC) or file.read(len(MAGIC)) != MAGIC
            self.survey(indexed=self._walk(file, size))

    def _walk(self, file: BinaryIO, size: int) -> bool:
        """Note the chunks and channels. Returns whether a summary has listed all channels."""
        position, in_summary, summarised = len(MAGIC), False, False
        loose: Chunk | None = None
        while position + OPENING.size <= size:
            file.seek(position)
            opcode, length = OPENING.unpack(file.read(OPENING.size))
            end = position + OPENING.size + length
            if opcode == FOOTER and end + len(MAGIC) >= size:
                return summarised
            if opcode == CHUNK:
                self._note_chunk(file, end, size)
            if opcode == 0 or end > size:
                break
            if opcode in (SCHEMA, CHANNEL):
                self._define(opcode, file.read(length))
                summarised |= in_summary and opcode == CHANNEL
            elif opcode == MESSAGE_INDEX and self.chunks and loose is None:
                self.chunks[-1].channels.update(UINT16.unpack(file.read(UINT16.size)))
            elif opcode == MESSAGE:
                _, time = MESSAGE_FIELDS.unpack(file.read(MESSAGE_FIELDS.size))
                if loose is None or position - loose.offset > LOOSE_CHUNK_BYTES:
                    self.chunks.append(loose := Chunk(position, 0))
                first, last = loose.span or (time, time)
                loose.length, loose.span = end - loose.offset, (min(first, time), max(last, time))
            elif opcode == CHUNK:
                loose = None
            in_summary |= opcode == DATA_END
            position = end
        if not self.cut_short:
            raise DamageError(f"the record at byte {position} is damaged")
        if self.chunks:
            self.chunks[-1].whole = False
        return False

    def _note_chunk(self, file: BinaryIO, end: int, size: int) -> None:
        if file.tell() + CHUNK_FIELDS.size > size:
            return
        first, last, content_size, checksum, named = CHUNK_FIELDS.unpack(
            file.read(CHUNK_FIELDS.size)
        )
        compression = file.read(min(named, 64)).decode(errors="replace")
        length = int.from_bytes(file.read(8), "little")
        offset = file.tell()
        length = max(0, min(length, end - offset, size - offset))
        self.chunks.append(
            Chunk(offset, length, compression, content_size, checksum, span=(first, last))
        )
        if (first, last) == (0, 0):  # The chunk holds definitions alone, or messages at time 0.
            chunk = self.chunks[-1]
            chunk.whole = end <= size
            chunk.span = (0, 0) if self.parse(self.content(chunk), chunk, None) else None

    def parse(self, content: bytes, chunk: Chunk, wanted: Collection[int] | None) -> list[Record]:
        if chunk.whole and chunk.checksum and zlib.crc32(content) != chunk.checksum:
            raise DamageError(f"the chunk at byte {chunk.offset} fails its checksum")
        records = []
        opening, message_fields, channels = (
            OPENING.unpack_from,
            MESSAGE_FIELDS.unpack_from,
            self.channels,
        )
        position, size = 0, len(content)
        while position + 9 <= size:
            opcode, length = opening(content, position)
            body = position + 9
            if opcode == 0 or body + length > size:
                break
            position = body + length
            if opcode == MESSAGE:
                channel, time = message_fields(content, body)
                if wanted is None or channel in wanted:
                    records.append((time, channel, content[body + 22 : position]))
                elif channel not in channels:
                    raise DamageError(f"it has messages on channel {channel}, which it never names")
            elif wanted is None and opcode in (SCHEMA, CHANNEL):
                self._define(opcode, content[body:position])
        if chunk.whole and position != size:
            raise DamageError(f"the chunk at byte {chunk.offset} is damaged")
        return records

    def _define(self, opcode: int, body: bytes) -> None:
        (key,) = UINT16.unpack_from(body)
        if opcode == SCHEMA:
            name, _, definition = _fields(body[2:], 3)
            self._schemas[key] = full_type_name(name), definition
        else:
            topic, encoding, metadata = _fields(body[4:], 3)
            type_name, definition = self._schemas.get(UINT16.unpack_from(body, 2)[0], ("", ""))
            latched = offers_latching(metadata) or "latching\x01\0\0\x001" in metadata
            self.channels[key] = Channel(topic, type_name, encoding, definition, latched)


def _fields(body: bytes, count: int) -> list[str]:
    """The first fields of a record, each of which follows its length."""
    fields, position = [], 0
    for _ in range(count):
        start = position + UINT32.size
        position = start + UINT32.unpack_from(body, position)[0]
        fields.append(body[start:position].decode(errors="replace"))
    return fields
