"""The robot's time: it only goes forwards, but for jumps, which are counted."""

import math
import time
from collections import deque
from typing import NamedTuple

WALL_JUMP = 0.1
"""Seconds by which the system clock must be set, to count as a jump."""
WALL_STALL = 2.0
"""After a longer stall, the messages that have queued up no longer tell when things happened."""
SIM_JITTER = 0.1
SIM_LEAP = 60.0
CONFLICT_WINDOW = 2.0
"""Real seconds within which three steps back on /clock betray a second publisher."""
WARN_AFTER = 3.0
"""Real seconds for which /clock may stand still before /diagnostics says so."""


class Reading(NamedTuple):
    """A clock at one moment, for another process on this machine."""

    time: float
    jumps: int
    trouble: str
    offset: float | None
    """From the steady clock, if it keeps pace with that."""


class Clock:
    """A clock that its owner sets, as a replay does."""

    def __init__(self) -> None:
        self.reading = -math.inf
        self.jumps = 0

    @property
    def started(self) -> bool:
        return self.now() > -math.inf

    def now(self) -> float:
        """Minus infinity until the clock has started."""
        return self.reading

    def latest(self) -> float:
        """The time at which to date a message that arrives."""
        return self.now()

    def stamp(self) -> float:
        """The time to put in a command, as the rest of the robot reads it."""
        return max(self.now(), 0.0)

    def check(self) -> None:
        """Look for a jump. Called at each tick."""

    def trouble(self, patience: float) -> str:
        """Why this clock cannot be trusted, if so. It may stand still for `patience` seconds."""
        return ""

    def read(self) -> Reading:
        return Reading(self.now(), self.jumps, self.trouble(WARN_AFTER), None)


class RelayedClock(Clock):
    """Another process's clock, as it was when that sent the reports that are being handled.

    So a learner that has fallen behind lives through the same moments, only later.
    """

    def __init__(self) -> None:
        super().__init__()
        self._last = Reading(-math.inf, 0, "", None)

    def follow(self, reading: Reading) -> None:
        self._last, self.reading, self.jumps = reading, reading.time, reading.jumps

    def latest(self) -> float:
        offset = self._last.offset
        return self.reading if offset is None else time.monotonic() + offset

    def trouble(self, patience: float) -> str:
        return self._last.trouble


class WallClock(Clock):
    """System time, carried on by the steady clock so that it only jumps within `check`."""

    def __init__(self) -> None:
        super().__init__()
        self._offset = time.time() - time.monotonic()
        self._checked = math.inf

    def now(self) -> float:
        return time.monotonic() + self._offset

    def stamp(self) -> float:
        return time.time()

    def read(self) -> Reading:
        return Reading(self.now(), self.jumps, "", self._offset)

    def check(self) -> None:
        before, wall, after = self.now(), time.time(), self.now()
        stalled = before - self._checked > WALL_STALL
        if stalled or not before - WALL_JUMP <= wall <= after + WALL_JUMP:
            self._offset += wall - after
            self.jumps += 1
        self._checked = self.now()


class SimClock(Clock):
    """The time on /clock.

    >>> clock = SimClock()
    >>> for reading in (0.0, 500.0, 500.1, 3.0):
    ...     clock.hear(reading)
    >>> clock.now(), clock.jumps
    (3.0, 1)
    """

    def __init__(self) -> None:
        super().__init__()
        self._moved = time.monotonic()
        self._steps_back = deque([-math.inf] * 3, maxlen=3)

    def hear(self, reading: float) -> None:
        if reading == self.reading or (reading <= 0 and not self.started):
            return
        steady = time.monotonic()
        if reading < self.reading:
            self._steps_back.append(steady)
            # Of two publishers, follow the one that is ahead for as long as it moves.
            leader_moves = steady - self._moved < CONFLICT_WINDOW
            if (self._conflict and leader_moves) or reading > self.reading - SIM_JITTER:
                return
            self.jumps += 1
        elif self.started and reading > self.reading + SIM_LEAP:
            self.jumps += 1
        # Zero means "not started" in ROS, and the next reading may leap.
        self.reading, self._moved = reading if reading > 0 else -math.inf, steady

    def trouble(self, patience: float) -> str:
        if self._conflict:
            return "/clock keeps going back: it has two publishers. Stop one of them"
        if time.monotonic() - self._moved <= patience:
            return ""
        if self.started:
            return "/clock stands still"
        return "use_sim_time is true, and nothing has come on /clock"

    @property
    def _conflict(self) -> bool:
        return time.monotonic() - self._steps_back[0] < CONFLICT_WINDOW
