"""Event logs: CSV files with the columns `time` and `event`, and perhaps `episode`."""

from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TextIO

from anticip_ros.core.events import MAX_NAME_LENGTH, MAX_TIME, Event, is_derived
from anticip_ros.core.variables import Observation, Samples
from anticip_ros.storage.tables import EPISODE, TIME, read_table

EVENT = ("event", "event name", "event type", "events", "eventname", "name")
FORMULA_STARTS = ("=", "+", "-", "@", "#")
"""A spreadsheet would run such a cell, or we would take its row for a comment."""


class Episode(NamedTuple):
    """An unbroken stretch of a recording. No cause in it has an effect in another."""

    name: str
    events: list[Event]
    """In time order."""
    end: float
    """When the recording stopped, which may be long after its last event."""
    steady: Mapping[str, float] | None = None
    """Of a bag: the topics that never paused, and the silence to allow each."""
    start: float | None = None
    """When a bag began, which may be long before its first event."""
    observations: list[Observation] | None = None
    """Of a bag: the events, with the states and the declarations among them."""
    samples: Samples | None = None
    topics: Mapping[str, str] | None = None
    """Of a bag: all its topics, each with the reason if perception ignored it."""
    heard: Collection[str] | None = None
    """Those that perception got a message from."""


def read_event_log(path: str | Path) -> list[Episode]:
    """The episodes in the order in which they first appear."""
    table = read_table(path, required=(TIME, EVENT))
    times = table.times(table.find(*TIME) or "")
    names = _unguarded(table.raw(table.find(*EVENT) or ""))
    column = table.find(*EPISODE)
    labels = _unguarded(table.raw(column)) if column else [str(path)] * len(names)
    for name in dict.fromkeys(names):
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            problem = f"an event needs a name of 1 to {MAX_NAME_LENGTH} characters."
            raise table.error(names.index(name), problem)
        if is_derived(name):
            problem = f"{name!r} is a name that the model derives itself. Rename it."
            raise table.error(names.index(name), problem)
    if "" in labels and any(labels):
        raise table.error(labels.index(""), "this row has no episode, and others do. Fill it in.")
    episodes: dict[str, list[Event]] = {}
    for row, (label, name, time) in enumerate(zip(labels, names, times, strict=True)):
        if abs(time) > MAX_TIME:
            raise table.error(
                row,
                f"{time:g} is too large for seconds. If the times are in another unit, name the"
                " column time_ms, time_us or time_ns.",
            )
        episodes.setdefault(label, []).append(Event(name, time))
    for events in episodes.values():
        events.sort(key=attrgetter("time"))
    return [
        Episode(label or str(path), events, events[-1].time) for label, events in episodes.items()
    ]


def write_event_log(episodes: Iterable[Episode], output: TextIO) -> None:
    """Write a log that reads back exactly, and in which a spreadsheet finds no formula."""
    episodes = list(episodes)
    several = len(episodes) > 1
    output.write("episode,time,event\n" if several else "time,event\n")
    labels: set[str] = set()
    for episode in episodes:
        label, copy = episode.name, 1
        while label in labels:
            label = f"{episode.name} ({(copy := copy + 1)})"
        labels.add(label)
        start = f"{_cell(label)}," if several else ""
        cells = {name: _cell(name) for name in {event.name for event in episode.events}}
        output.writelines(f"{start}{float(t)!r},{cells[name]}\n" for name, t in episode.events)


def _cell(text: str) -> str:
    cell = f"'{text}" if _needs_guard(text) else text
    if any(character in cell for character in ',;\t|"\r\n'):
        return '"{}"'.format(cell.replace('"', '""'))
    return cell


def _needs_guard(text: str) -> bool:
    """A leading apostrophe keeps a cell as text, and keeps the spaces around a name."""
    bare = text.lstrip("'")
    return bare.startswith(FORMULA_STARTS) or bare != bare.strip()


def _unguarded(cells: list[str]) -> list[str]:
    texts = {
        cell: cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell.strip()
        for cell in set(cells)
    }
    return [texts[cell] for cell in cells]
