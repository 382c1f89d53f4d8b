"""From joint readings as they come, uneven and incomplete, to even frames and to movements."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from anticip_ros.episodes.arrays import LARGEST_VALUE, Array

RATE = 25.0
"""Frames a second. A few frames at this rate span enough of a motion to tell which it is."""
LONGEST_GAP = 0.25
"""Seconds without a joint's position that are bridged by interpolation."""
STILL = 0.02
"""Radians or metres within which a joint counts as not moving."""
REST = 1.0
"""Seconds of stillness that end a movement."""
LEAD_FRAMES = 12
LONGEST_MOVEMENT = 750
"""Frames. A longer one is cut, so that a robot that never rests learns too."""


def by_name(joints: Sequence[str], names: Sequence[str], positions: Sequence[float]) -> Array:
    """The positions of `joints` in one `JointState`, with NaN for those that it does not give."""
    given = dict(zip(names, positions, strict=False))
    return np.array([given.get(joint, np.nan) for joint in joints], float)


class Sampler:
    """Interpolates each joint by itself, so that they may come from different publishers."""

    def __init__(self, joints: int, period: float, gap: float = LONGEST_GAP) -> None:
        self._period, self._gap = period, max(gap, 3 * period)
        self._times, self._values = np.full(joints, -np.inf), np.zeros(joints)
        self._pending: deque[tuple[float, Array]] = deque()
        self._start: float | None = None
        self._count = 0
        self.time = -np.inf
        """Of the last frame given out."""

    @property
    def silent(self) -> Array:
        """Which joints hold the others up."""
        return np.asarray(self._times <= self._times.max() - self._gap)

    def feed(self, time: float, positions: Array) -> Iterator[Array | None]:
        """The frames that are now whole. NaN is no reading; None marks a break in the frames."""
        went_back = time < self._times.max() - self._gap
        if went_back:
            self._times[:] = -np.inf
        if self._start is not None and (went_back or time > self._times.min() + self._gap):
            self._start = None
            self._pending.clear()
            yield None
        fresh = (np.abs(positions) < LARGEST_VALUE) & (time > self._times)
        before, earlier = self._times, self._values
        self._times = np.where(fresh, time, before)
        self._values = np.where(fresh, positions, earlier)
        if self._start is None:
            if time > self._times.min() + self._gap:
                return
            self._start, self._count = float(self._times.max()), 0
        slack = self._period / 1000
        while (due := self._start + self._count * self._period) <= time + slack:
            self._pending.append((due, np.where(before >= due, earlier, np.nan)))
            self._count += 1
        for due, frame in self._pending:
            if due <= time + slack:
                fills = fresh & np.isnan(frame)
                back = max(time - due, 0) / (time - before[fills])
                frame[fills] = positions[fills] + back * (earlier[fills] - positions[fills])
        while self._pending and not np.isnan(self._pending[0][1]).any():
            self.time, frame = self._pending.popleft()
            yield frame


def resample(times: ArrayLike, positions: ArrayLike, period: float) -> list[Array]:
    """Even episodes from `positions[readings, joints]`, split where a joint or the clock broke off.

    >>> [each.ravel().tolist() for each in resample([0, 3, 4, 50], [[0], [np.nan], [8], [1]], 2)]
    [[0.0, 4.0, 8.0], [1.0]]
    """
    moments, rows = np.asarray(times, float), np.asarray(positions, float)
    sampler = Sampler(rows.shape[1], period, max(LONGEST_GAP, 3 * usual_period(moments)))
    episodes: list[list[Array]] = [[]]
    for time, row in zip(moments.tolist(), rows, strict=True):
        for frame in sampler.feed(time, row):
            if frame is None:
                episodes.append([])
            else:
                episodes[-1].append(frame)
    return [np.array(frames) for frames in episodes if frames]


def usual_period(times: Array) -> float:
    steps = np.diff(times)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


class Movements:
    """Cuts a stream of frames into movements: from just before one starts, into the rest after."""

    def __init__(self, period: float, still: float = STILL, rest: float = REST) -> None:
        self._still, self._rest = still, max(round(rest / period), 1)
        self.frames: list[Array] = []
        """Of the movement under way, or the last few of a rest."""
        self.moving = False
        self._anchor: Array = np.zeros(0)
        self._still_for = 0

    def add(self, frame: Array) -> Array | None:
        """The movement that this frame ends, if any."""
        if not self.frames:
            self._anchor = frame
        self.frames.append(frame)
        self._still_for += 1
        # The first frame is as noisy as any, so a resting pose is the mean of several.
        if np.abs(frame - self._anchor).max() > self._still:
            self._anchor, self._still_for, self.moving = frame, 0, True
        elif not self.moving and self._still_for < LEAD_FRAMES:
            self._anchor = np.mean(self.frames, axis=0)
        ended = None
        if self.moving and (self._still_for >= self._rest or len(self.frames) >= LONGEST_MOVEMENT):
            ended, self.moving = np.array(self.frames), self._still_for < self._rest
            self._still_for = 0
        if ended is not None or not self.moving:
            del self.frames[:-LEAD_FRAMES]
        return ended

    def cut(self) -> Array | None:
        """The stream has broken off. Returns the movement that was under way, if any."""
        ended = np.array(self.frames) if self.moving else None
        self.frames, self.moving, self._still_for = [], False, 0
        return ended
