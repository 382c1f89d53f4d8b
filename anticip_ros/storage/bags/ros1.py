"""ROS 1 bags, after http://wiki.ros.org/Bags/Format/2.0."""

from collections.abc import Collection
from pathlib import Path
from struct import Struct, iter_unpack
from typing import BinaryIO

from anticip_ros.storage.bags.chunks import Chunk, ChunkedContainer, written_size
from anticip_ros.storage.bags.container import Channel, full_type_name
from anticip_ros.storage.bags.damage import DamageError
from anticip_ros.storage.bags.ordering import Record

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, BAG_HEADER, CHUNK, CHUNK_INFO, CONNECTION = b"\x02", b"\x03", b"\x05", b"\x06", b"\x07"
UINT32, TIME = Struct("<I"), Struct("<II")


class Ros1File(ChunkedContainer):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with path.open("rb") as file:
            self.cut_short = not self._walk(file, written_size(path))
        if self.cut_short and self.chunks:
            self.chunks[-1].whole = False
        self.survey(indexed=not self.cut_short)

    def _walk(self, file: BinaryIO, size: int) -> bool:
        """Note the chunks and connections. Returns whether the index at the end is whole."""
        position, index_start, stated_chunks, indexed_chunks = len(MAGIC), 0, -1, 0
        chunks_at: dict[int, Chunk] = {}
        while position + UINT32.size <= size:
            file.seek(position)
            header_length = _number(file.read(UINT32.size))
            start = position + header_length + 2 * UINT32.size
            if not header_length and position < index_start < size:  # Padding.
                position = index_start
                continue
            if not header_length or start > size:
                break
            header = _fields(file.read(header_length))
            length = _number(file.read(UINT32.size))
            kind = header[b"op"]
            if kind == CHUNK:
                # The recorder fills in a chunk's length when it closes it.
                length = length or (0 if index_start else size - start)
                compression = header[b"compression"].decode().replace("none", "")
                chunk = Chunk(start, min(length, size - start), compression)
                chunk.size = _number(header[b"size"])
                self.chunks.append(chunks_at.setdefault(position, chunk))
            if start + length > size:
                break
            if kind == BAG_HEADER:
                if header.get(b"encryptor", b"rosbag/NoEncryptor") != b"rosbag/NoEncryptor":
                    raise DamageError("it is encrypted; `rosbag decrypt` makes it readable")
                index_start = _number(header[b"index_pos"])
                stated_chunks = _number(header[b"chunk_count"])
            elif kind == CONNECTION:
                self._define(header, file.read(length))
            elif kind == CHUNK_INFO:
                chunk = chunks_at[_number(header[b"chunk_pos"])]
                chunk.channels = {key for key, _ in iter_unpack("<II", file.read(length))}
                if chunk.channels:
                    chunk.span = _time(header[b"start_time"]), _time(header[b"end_time"])
                indexed_chunks += 1
            position = start + length
        if position < index_start < size:
            raise DamageError(f"the record at byte {position} is damaged")
        return bool(index_start) and indexed_chunks == stated_chunks == len(self.chunks)

    def parse(self, content: bytes, chunk: Chunk, wanted: Collection[int] | None) -> list[Record]:
        records = []
        position, size = 0, len(content)
        while position + 4 <= size:
            start = position + 8 + UINT32.unpack_from(content, position)[0]
            if start == position + 8 or start > size:
                break
            end = start + UINT32.unpack_from(content, start - 4)[0]
            if end > size:
                break
            header = _fields(content[position + 4 : start - 4])
            position = end
            if header[b"op"] == MESSAGE:
                channel = _number(header[b"conn"])
                if wanted is None or channel in wanted:
                    records.append((_time(header[b"time"]), channel, content[start:end]))
                elif channel not in self.channels:
                    raise DamageError(f"it never names connection {channel}, which has messages")
            elif wanted is None and header[b"op"] == CONNECTION:
                self._define(header, content[start:end])
        if chunk.whole and position != size:
            raise DamageError(f"the chunk at byte {chunk.offset} is damaged")
        return records

    def _define(self, header: dict[bytes, bytes], body: bytes) -> None:
        details = _fields(body)
        self.channels[_number(header[b"conn"])] = Channel(
            header[b"topic"].decode(),
            full_type_name(details[b"type"].decode()),
            "ros1",
            details[b"message_definition"].decode(errors="replace"),
            details.get(b"latching") == b"1",
        )


def _fields(header: bytes) -> dict[bytes, bytes]:
    fields, position = {}, 0
    while position < len(header):
        start = position + 4
        position = start + UINT32.unpack_from(header, position)[0]
        name, _, fields[name] = header[start:position].partition(b"=")
    return fields


def _number(field: bytes) -> int:
    return int.from_bytes(field, "little")


def _time(field: bytes) -> int:
    seconds, nanoseconds = TIME.unpack(field)
    return int(seconds * 10**9 + nanoseconds)
