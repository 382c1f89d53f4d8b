"""The geometry of a report's delay distributions and timelines. Places run from 0 to 1."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anticip_ros.core.results import DelayDistribution, Link
from anticip_ros.storage.event_log import Episode

if TYPE_CHECKING:
    from anticip_ros.watchdog import Alarm

DELAY_COLUMNS = 80
TIMELINE_COLUMNS = 1000
MOST_LANES = 40


class DelayChart(NamedTuple):
    path: str
    """The density's outline, in a square of side 100."""
    first: float
    last: float
    window: tuple[float, float]
    typical: float


class Lane(NamedTuple):
    name: str
    total: int
    ticks: list[int]
    """Of `TIMELINE_COLUMNS`, so that the page does not grow with the recording."""
    alarms: list[tuple[float, "Alarm"]]


class Timeline(NamedTuple):
    name: str
    start: float
    duration: float
    lanes: list[Lane]
    hidden_lanes: int
    axis: list[tuple[float, float]]
    """The place of each mark, and its seconds since the start."""
    alarms: list["Alarm"]


def delay_chart(link: Link, distribution: DelayDistribution) -> DelayChart:
    margin = max((link.latest - link.earliest) / 4, 0.005 * link.delay, 0.005)
    first, last = max(0.0, link.earliest - margin), link.latest + margin
    cumulative = np.concatenate([[0.0], np.cumsum(distribution.masses)])
    places = np.linspace(first, last, DELAY_COLUMNS + 1)
    masses = np.diff(np.interp(places, distribution.edges, cumulative))
    heights = 100 - 95 * masses / (masses.max() or 1.0)
    steps = "".join(f"V{height:.0f}h{100 / DELAY_COLUMNS}" for height in heights)
    earliest, latest, typical = (
        (delay - first) / (last - first) for delay in (link.earliest, link.latest, link.delay)
    )
    return DelayChart(f"M0 100{steps}V100z", first, last, (earliest, latest), typical)


def timeline(episode: Episode, alarms: Sequence["Alarm"], taught: Mapping[str, str]) -> Timeline:
    """A lane for each event: those of the alarms, and then the most frequent."""
    start = min((each[0].time for each in (episode.events, alarms) if each), default=episode.end)
    start = start if episode.start is None else min(start, episode.start)
    duration = episode.end - start
    scale = duration or 1.0
    events = [(taught.get(name, name), time) for name, time in episode.events]
    counts = Counter(name for name, _ in events)
    names = [name for alarm in alarms for name in (alarm.event, alarm.cause) if name]
    names = list(dict.fromkeys([*names, *(name for name, _ in counts.most_common())]))
    ticks: dict[str, set[int]] = {name: set() for name in sorted(names[:MOST_LANES])}
    for name, time in events:
        if name in ticks:
            ticks[name].add(round((time - start) / scale * TIMELINE_COLUMNS))
    marks: dict[str, dict[float, Alarm]] = {name: {} for name in names}
    for alarm in alarms:
        marks[alarm.event].setdefault(round((alarm.time - start) / scale, 3), alarm)
    lanes = [
        Lane(name, counts[name], sorted(columns), list(marks[name].items()))
        for name, columns in ticks.items()
    ]
    axis = [(offset / scale, offset) for offset in _round_numbers(scale)]
    return Timeline(episode.name, start, duration, lanes, len(names) - len(lanes), axis, [*alarms])


def _round_numbers(limit: float) -> list[float]:
    """From zero up to `limit`, in four to ten steps of 1, 2 or 5 times a power of ten."""
    power = 10 ** math.floor(math.log10(limit) - 1)
    step = next(power * factor for factor in (1, 2, 5, 10) if limit / (power * factor) <= 10)
    return [step * number for number in range(math.floor(limit / step) + 1)]
