"""The past values of a state, and from them, when one of its events could have happened."""

from array import array
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.numerics import Floats, running_sum
from anticip_ros.core.variables import UNKNOWN


@stored("state log")
@dataclass(slots=True)
class StateLog:
    """From each moment on, the state had the value of that index. Before the first, any value."""

    values: list[str] = field(default_factory=lambda: [UNKNOWN])
    moments: "array[float]" = field(default_factory=lambda: array("d"))
    indices: "array[int]" = field(default_factory=lambda: array("H"))

    def record(self, moment: float, value: str) -> None:
        if value not in self.values:
            self.values.append(value)
        index = self.values.index(value)
        if not self.indices or self.indices[-1] != index:
            self.moments.append(moment)
            self.indices.append(index)

    def keep_last(self, count: int) -> None:
        del self.moments[:-count], self.indices[:-count]

    def values_at(self, moments: Floats) -> list[str]:
        indices = np.append(0, self.indices)[np.searchsorted(self.moments, moments, "right")]
        return [self.values[index] for index in indices.tolist()]

    def durations(self, moments: Floats) -> Floats:
        """For how long the value at each moment went on to hold."""
        changes = np.append(self.moments, np.inf)
        return np.asarray(changes[changes.searchsorted(moments, "right")] - moments)


class Exposure:
    """The time for which a state's event was at risk, in the sense of survival analysis.

    It is masked while the state has that value already, and while it is unknown.
    """

    def __init__(self, log: StateLog, value: str, now: float) -> None:
        moments, indices = np.array(log.moments), np.array(log.indices)
        masked = (indices == 0) | (
            indices == (log.values.index(value) if value in log.values else 0)
        )
        turns = moments[np.diff(masked, prepend=False)]
        self.starts, self.ends = turns[::2], np.append(turns[1::2], np.inf)[: len(turns[::2])]
        """Of each masked interval."""
        self._turns, self._now = turns, now

    def is_at_risk(self, moments: Floats) -> Any:
        return self._turns.searchsorted(moments, "right") % 2 == 0

    def seconds_at_risk(self, since: float) -> float:
        """The time between episodes is masked, since every state is unknown then."""
        masked = self.ends.clip(since, self._now) - self.starts.clip(since, self._now)
        return float(self._now - since - masked.sum())

    def share_at_risk(self, starts: Floats, widths: Floats) -> Floats:
        knots = np.append(self._turns, max(self._now, *self._turns[-1:], 0.0))
        running = running_sum(np.diff(knots) * (np.arange(len(knots) - 1) % 2 == 0))
        masked = np.interp(starts + widths, knots, running) - np.interp(starts, knots, running)
        return np.asarray(1 - masked / widths)

    def masked_share(self, times: Floats, room: Floats, delays: Delays) -> Floats:
        """For a cause at each time, the share of the delays up to `room` that would be masked."""
        room = room.clip(0, delays.end)
        first = self.ends.searchsorted(times + delays.start)
        counts = np.maximum(self.starts.searchsorted(times + room) - first, 0)
        trial = np.arange(len(times)).repeat(counts)
        interval = np.arange(len(trial)) + (first + counts - counts.cumsum())[trial]
        lost = delays.up_to(np.minimum(self.ends[interval] - times[trial], room[trial]))
        lost -= delays.up_to(self.starts[interval] - times[trial])
        return np.bincount(trial, lost, len(times))
