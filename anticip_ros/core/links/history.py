"""The latest occurrences of each event type, on one clock that runs through all episodes."""

import math
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.core.links.numerics import Floats, Indices
from anticip_ros.core.links.state_log import Exposure, StateLog
from anticip_ros.core.links.time_grid import LONGEST_DELAY, TimeGrid
from anticip_ros.core.variables import UNKNOWN, Meaning, Variable

DEPTH = 1024
"""Occurrences kept of each type. The older half goes when that is reached."""
MOST_POOLED = 2**21
"""While recordings are pooled, the depth grows until all types together hold so many."""
RANKS = 6
"""How many earlier occurrences of a type can be looked up for a moment."""
CHANGES_PER_DEPTH = 4
"""A state's log is so many times as long, since it holds the changes to all its values."""
EPISODES_KEPT = 4096
EPISODE_GAP = 4 * LONGEST_DELAY
"""No delay reaches across it, so no pair of events spans two episodes."""


@stored(
    "history",
    "names totals grid now states _lengths kept_times _latest _latest_is_state _origin"
    " _start _ends _oldest_start _lived_before",
)
class History:
    is_pooling = False

    def __init__(self) -> None:
        self.names: list[str] = []
        self.totals: list[int] = []
        self.grid = TimeGrid()
        self.now = 0.0
        self.states: dict[str, StateLog] = {}
        self._latest_is_state = False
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

    @property
    def kept_times(self) -> Floats:
        """All occurrences, type after type."""
        return np.concatenate([np.zeros(0), *map(self.occurrences, range(len(self.names)))])

    @kept_times.setter
    def kept_times(self, times: Floats) -> None:
        rows = np.split(times, np.cumsum(self._lengths, dtype=int))[:-1]
        self._times = np.full((max(len(rows), 8), RANKS + DEPTH), -np.inf)
        for row, kept in enumerate(each[-DEPTH:] for each in rows):
            self._times[row, RANKS : RANKS + len(kept)], self._lengths[row] = kept, len(kept)

    @property
    def is_open(self) -> bool:
        """Whether an episode is under way."""
        return self._origin is not None

    @property
    def _depth(self) -> int:
        return int(self._times.shape[1]) - RANKS

    def add_type(self, name: str) -> int:
        if len(self.names) == len(self._times):
            if self._depth > DEPTH and 2 * self._times.size > MOST_POOLED:
                self.set_depth(self._depth // 2)
            self._times = np.concatenate([self._times, np.full_like(self._times, -np.inf)])
        self.names.append(name)
        self.totals.append(0)
        self._lengths.append(0)
        return len(self.names) - 1

    def pass_time(self, time: float) -> None:
        if self._origin is not None:
            self.now = max(self._start + (time - self._origin), self._latest)

    def open_episode(self, time: float, states: Iterable[tuple[Variable, str]]) -> None:
        self._origin = time
        for variable, value in states:
            self.record_state(variable, value, time)

    def moment_of(self, time: float) -> float:
        """The inverse of `callers_time`."""
        return self._start + (time - (self._origin or 0.0))

    def record(self, row: int, time: float, sampled: bool, is_state: bool) -> None:
        """Add an occurrence. Only one that was `sampled`, and not derived, can show a grid."""
        length, since_start = self._lengths[row], time - (self._origin or 0.0)
        moment = self._start + since_start
        if sampled and self.grid.grid_microseconds != 1:
            self.grid.note(since_start, moment - self._times[row, RANKS + length - 1])
        if moment <= self._latest:
            # Events of one time keep their order. States that change together have none.
            is_together = is_state and self._latest_is_state
            moment = self._latest if is_together else math.nextafter(self._latest, math.inf)
        if length >= DEPTH and length == self._depth:
            length = self._make_room(row)
        self._times[row, RANKS + length] = self._latest = self.now = moment
        self._lengths[row], self._latest_is_state = length + 1, is_state
        self.totals[row] += 1

    def record_state(self, variable: Variable, value: str, time: float) -> None:
        if (log := self.states.get(variable.name)) is None:
            log = self.states[variable.name] = self.inferred_log(variable)
        log.record(max(self.moment_of(time), self._latest), value)
        if len(log.moments) >= CHANGES_PER_DEPTH * self._depth:
            log.keep_last(CHANGES_PER_DEPTH * self._depth // 2)

    def inferred_log(self, variable: Variable) -> StateLog:
        """What the kept events tell of a state that was not followed when they came."""
        rows = {name: row for row, name in enumerate(self.names)}
        changes = [
            (moment, value)
            for value, event in zip(variable.values, variable.events, strict=True)
            for moment in (self.occurrences(rows[event]).tolist() if event in rows else ())
        ]
        if changes and not (variable.rest and all(variable.events)):
            # Not every change was an event, so it may have had any value at any time.
            starts = np.append(self._oldest_start, self._ends + EPISODE_GAP).tolist()
            changes = [(start, "") for start in starts]
        log = StateLog()
        ends = [(end, UNKNOWN) for end in (0.0, *self._ends.tolist())]
        for moment, value in sorted(ends[:1] + changes + ends[1:], key=itemgetter(0)):
            log.record(moment, value)
        return log

    def exposure(self, meaning: Meaning) -> Exposure | None:
        log = self.states.get(meaning.variable.name) if meaning.is_state else None
        return Exposure(log, meaning.value, self.now) if log else None

    def set_depth(self, depth: int) -> None:
        """Keep up to so many occurrences of each type."""
        times = np.full((len(self._times), RANKS + depth), -np.inf)
        for row in range(len(self.names)):
            kept = self.occurrences(row)[-depth:]
            times[row, RANKS : RANKS + len(kept)], self._lengths[row] = kept, len(kept)
        self._times = times
        for log in self.states.values():
            log.keep_last(CHANGES_PER_DEPTH * depth)

    def _make_room(self, row: int) -> int:
        """Returns how many occurrences the row has afterwards."""
        depth = self._depth
        if self.is_pooling and 2 * self._times.size <= MOST_POOLED:
            self.set_depth(2 * depth)
            return depth
        self._times[row, RANKS : RANKS + depth // 2] = self._times[row, RANKS + depth // 2 :]
        return depth // 2

    def end_episode(self) -> None:
        if self._origin is None:
            return
        for log in self.states.values():
            log.record(self.now, UNKNOWN)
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
        places = counts + np.arange(rows.start, rows.stop)[:, None] * (RANKS + self._depth)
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
