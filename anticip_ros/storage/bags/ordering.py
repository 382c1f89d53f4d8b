"""Puts stored records in time order."""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

MOST_DISORDER = 10**9
"""Nanoseconds by which a recorder's threads, or the parts of a recording, may be out of order."""

Record = tuple[int, int, bytes]
"""A stored message: its time in nanoseconds, its channel's id in the file, and its bytes."""


class Run(NamedTuple):
    """Records in time order, none before `start`. Nothing is read until they are asked for."""

    start: int
    records: Iterator[Record]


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


def goes_back(stored: Iterable[Record]) -> bool:
    """Whether time restarts on a channel. Converters may well store one channel after another."""
    latest: dict[int, int] = {}
    for time, channel, _ in stored:
        if time < latest.get(channel, time) - MOST_DISORDER:
            return True
        latest[channel] = time
    return False
