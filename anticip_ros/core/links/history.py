"""The latest occurrences of each event type, on one clock that runs through all episodes."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from anticip_ros.core.links.numerics import Floats, Indices
from anticip_ros.core.links.time_grid import LONGEST_DELAY, TimeGrid

DEPTH = 1024
"""Occurrences kept of each type. The older half goes when that is reached."""
RANKS = 6
"""How many earlier occurrences of a type can be looked up for a moment."""
EPISODES_KEPT = 4096
EPISODE_GAP = 4 * LONGEST_DELAY
"""No delay reaches across it, so no pair of events spans two episodes."""


class History:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.totals: list[int] = []
        self.grid = TimeGrid()
        self.now = 0.0
        self._times = np.full((8, RANKS + DEPTH), -np.inf)
        self._lengths: list[int] = []
        self._latest = -math.inf
        self._origin: float | None = None
        """The caller's time at which the open episode began."""
        self._start = 0.0
        self._ends: Floats = np.zeros(0)
        self._oldest_start = 0.0
        self._lived_before = 0.0

    @property
    def lived(self) -> float:
        """The seconds of all episodes so far."""
        return self._lived_before + self.now - self._start

    def add_type(self, name: str) -> int:
        if len(self.names) == len(self._times):
            self._times = np.concatenate([self._times, np.full_like(self._times, -np.inf)])
        self.names.append(name)
        self.totals.append(0)
        self._lengths.append(0)
        return len(self.names) - 1

    def pass_time(self, time: float) -> None:
        if self._origin is not None:
            self.now = max(self._start + (time - self._origin), self._latest)

    def record(self, row: int, time: float, sampled: bool) -> None:
        """Add an occurrence. Only one that was `sampled`, and not derived, can show a grid."""
        if self._origin is None:
            self._origin = time
        length = self._lengths[row]
        moment = self._start + (time - self._origin)
        if sampled and self.grid.grid_microseconds != 1:
            self.grid.note(time - self._origin, moment - self._times[row, RANKS + length - 1])
        # Equal times stay in the order in which they came.
        if moment <= self._latest:
            moment = math.nextafter(self._latest, math.inf)
        if length == DEPTH:
            length = DEPTH // 2
            self._times[row, RANKS : RANKS + length] = self._times[row, RANKS + length :]
        self._times[row, RANKS + length] = self._latest = self.now = moment
        self._lengths[row] = length + 1
        self.totals[row] += 1

    def end_episode(self) -> None:
        if self._origin is None:
            return
        self._origin, self._lived_before = None, self.lived
        self._ends = np.append(self._ends, self.now)
        if len(self._ends) > EPISODES_KEPT:
            self._oldest_start, self._ends = self._ends[0] + EPISODE_GAP, self._ends[1:]
        self._start = self.now = self.now + EPISODE_GAP

    def occurrences(self, row: int, since: float = -math.inf) -> Floats:
        times = self._times[row, RANKS : RANKS + self._lengths[row]]
        return times[times.searchsorted(since) :]

    def complete_since(self, row: int) -> float:
        """From this moment on, no occurrence of the type has been dropped."""
        if self.totals[row] == self._lengths[row]:
            return self._oldest_start
        return max(self._oldest_start, float(self._times[row, RANKS]))

    def counts_before(self, rows: range, moments: Floats) -> Indices:
        """[type, moment]: how many kept occurrences came strictly before the moment."""
        part = slice(rows.start, rows.stop)
        kept = zip(self._times[part, RANKS:], self._lengths[part], strict=True)
        return np.array([times[:length].searchsorted(moments) for times, length in kept])

    def backwards(self, rows: range, counts: Indices, ranks: int) -> Iterator[Floats]:
        """[type, moment]: the time of the last occurrence counted, then of the one before it, and
        so on. Minus infinity stands for none."""
        places = counts + np.arange(rows.start, rows.stop)[:, None] * (RANKS + DEPTH)
        for rank in range(1, ranks + 1):
            yield self._times.ravel()[RANKS - rank :].take(places, mode="clip")

    def lags(self, rows: range, moments: Floats, least: float = 0.0) -> Floats:
        """[type, moment]: the time since the last occurrence over `least` ago, or infinity."""
        (last,) = self.backwards(rows, self.counts_before(rows, moments - least), 1)
        return np.asarray(moments - last)

    def waits(self, rows: range, moments: Floats) -> Floats:
        """[type, moment]: the time to the next occurrence, or infinity for none."""
        return self.around(rows, moments)[1]

    def around(self, rows: range, moments: Floats) -> tuple[Floats, Floats]:
        """Both `lags` and `waits`, from one search."""
        counts = self.counts_before(rows, np.nextafter(moments, np.inf))
        lengths = np.array(self._lengths[rows.start : rows.stop])[:, None]
        following, last, earlier = self.backwards(rows, counts + 1, 3)
        lags = moments - np.where(last < moments, last, earlier)
        return lags, np.where(counts < lengths, following - moments, np.inf)

    def room(self, moments: Floats) -> Floats:
        """How long each moment's episode went on after it; negative between episodes."""
        if not len(self._ends):
            return self.now - moments
        episode = (self._ends + EPISODE_GAP / 2).searchsorted(moments)
        ends = np.append(self._ends, self.now)[episode]
        starts = np.append(self._oldest_start, self._ends + EPISODE_GAP)[episode]
        return np.where(moments >= starts, ends - moments, -1.0)

    def lived_since(self, moment: float) -> float:
        """The seconds of episodes since `moment`."""
        gaps = len(self._ends) - int(self._ends.searchsorted(moment)) if len(self._ends) else 0
        return max(self.now - moment - gaps * EPISODE_GAP, 0.0)

    def without_gaps(self, moments: Floats) -> Floats:
        """The moments on a clock that stands still between episodes."""
        gaps = self._ends.searchsorted(moments - EPISODE_GAP / 2)
        return np.asarray(moments - EPISODE_GAP * gaps)

    def with_gaps(self, lived: Floats) -> Floats:
        """The inverse of `without_gaps`."""
        return np.asarray(lived + EPISODE_GAP * self.without_gaps(self._ends).searchsorted(lived))

    def in_open_episode(self, moments: Floats | float) -> Any:
        return moments >= self._start

    def callers_time(self, moment: float) -> float:
        """The time that the caller gave for a moment of the open episode."""
        return moment - self._start + (self._origin or 0.0)

    def state(self) -> dict[str, Any]:
        kept = [self.occurrences(row) for row in range(len(self.names))]
        return {
            "names": list(self.names),
            "totals": list(self.totals),
            "lengths": list(self._lengths),
            "times": np.concatenate([np.zeros(0), *kept]),
            "ends": self._ends,
            "lattice": asdict(self.grid),
            "clock": [self.now, self._latest, self._origin],
            "episode": [self._start, self._oldest_start, self._lived_before],
        }

    def restore(self, state: dict[str, Any]) -> None:
        kept = np.split(state["times"], np.cumsum(state["lengths"], dtype=int))
        for name, times in zip(state["names"], kept, strict=False):
            row = self.add_type(name)
            self._times[row, RANKS : RANKS + len(times)] = times
        self.totals, self._lengths = list(state["totals"]), list(state["lengths"])
        self._ends, self.grid = state["ends"], TimeGrid(**state["lattice"])
        self.now, self._latest, self._origin = state["clock"]
        self._start, self._oldest_start, self._lived_before = state["episode"]
