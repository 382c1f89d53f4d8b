"""The sqlite3 files of rosbag2, from Dashing on."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from operator import index
from pathlib import Path

from anticip_ros.storage.bags.container import Channel, Container, full_type_name, offers_latching
from anticip_ros.storage.bags.damage import DamageError, naming
from anticip_ros.storage.bags.ordering import Record, Run, goes_back

MAGIC = b"SQLite format 3\0"
PROBES = 1000
"""Rows that are looked at, evenly spread, to see whether time goes back."""


class SqliteFile(Container):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._connect() as database:
            database.row_factory = sqlite3.Row
            definitions = {}
            if database.execute("PRAGMA table_info(message_definitions)").fetchone():
                query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
                definitions = dict(database.execute(query).fetchall())
            for topic in map(dict, database.execute("SELECT * FROM topics")):
                self.channels[topic["id"]] = Channel(
                    str(topic["name"]),
                    full_type_name(topic["type"]),
                    topic.get("serialization_format") or "cdr",
                    definitions.get(topic["type"], ""),
                    offers_latching(topic.get("offered_qos_profiles", "")),
                )
            # Asked for apart, each comes straight from the index.
            first, last = (
                database.execute(f"SELECT {end}(timestamp) FROM messages").fetchone()[0]
                for end in ("MIN", "MAX")
            )
        self.span = None if first is None else (index(first), index(last))

    def runs(self, wanted: Collection[int]) -> list[Run]:
        return (
            [Run(self.span[0], self._records(wanted, *self.span))] if self.span and wanted else []
        )

    def _records(self, wanted: Collection[int], first: int, last: int) -> Iterator[Record]:
        with naming(self.original), self._connect() as database:
            self.goes_back = goes_back(_probes(database))
            for record in database.execute(
                "SELECT timestamp, topic_id, data FROM messages"
                f" WHERE topic_id IN ({','.join('?' * len(wanted))}) ORDER BY timestamp, id",
                list(wanted),
            ):
                # sqlite has no checksums, and hands back whatever a damaged page holds.
                if not first <= record[0] <= last or record[1] not in wanted:
                    raise DamageError("its index does not match its messages")
                yield record

    def _connect(self) -> closing[sqlite3.Connection]:
        # Without `immutable`, sqlite may write files beside the bag.
        address = f"{self.path.resolve().as_uri()}?immutable=1"
        return closing(sqlite3.connect(address, uri=True, check_same_thread=False))


def _probes(database: sqlite3.Connection) -> Iterator[Record]:
    (last,) = database.execute("SELECT MAX(id) FROM messages").fetchone()
    query = "SELECT timestamp, topic_id, x'' FROM messages WHERE id = ?"
    for row in range(1, last + 1, last // PROBES + 1):
        yield from database.execute(query, (row,)).fetchall()
