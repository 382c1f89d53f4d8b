"""From joint readings as they come, uneven and incomplete, to even frames."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from anticip_ros.checks import checked_number
from anticip_ros.core.events import MAX_TIME
from anticip_ros.episodes.arrays import Array, is_reading
from anticip_ros.errors import InputError

RATE = 25.0
"""Frames a second. A few frames at this rate span enough of a motion to tell which it is."""
LONGEST_GAP = 0.25
"""Seconds without a joint's position that are bridged by interpolation."""
MOST_FRAMES = 5_000_000
"""From one call of `resample`: 55 hours at the usual rate."""


def checked_time(time: float) -> float:
    return checked_number("The time of a reading, in seconds,", time, -MAX_TIME, MAX_TIME)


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
        fresh = is_reading(positions) & (time > self._times)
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
    period = checked_number("period", period, 1e-6, 1e6)
    moments, rows = _readings(times, positions)
    gap, steps = max(LONGEST_GAP, 3 * usual_period(moments)), np.diff(moments)
    if steps[np.abs(steps) <= max(gap, 3 * period)].sum() > MOST_FRAMES * period:
        raise InputError(
            f"A frame every {period:g} s would make over {MOST_FRAMES:,} frames."
            " Check that the times are in seconds, or give a part of them."
        )
    sampler = Sampler(rows.shape[1], period, gap)
    episodes: list[list[Array]] = [[]]
    for time, row in zip(moments.tolist(), rows, strict=True):
        for frame in sampler.feed(time, row):
            if frame is None:
                episodes.append([])
            else:
                episodes[-1].append(frame)
    return [np.array(frames) for frames in episodes if frames]


def _readings(times: ArrayLike, positions: ArrayLike) -> tuple[Array, Array]:
    remedy = "Give times [readings] and positions [readings, joints], as numbers"
    try:
        moments, rows = np.asarray(times, float), np.asarray(positions, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{remedy}: {error}") from error
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or moments.shape != rows.shape[:1] or not rows.shape[1]:
        raise InputError(f"{remedy}, not shapes {moments.shape} and {rows.shape}.")
    for extreme in moments.min(initial=0), moments.max(initial=0):
        checked_time(float(extreme))
    return moments, rows


def usual_period(times: Array) -> float:
    steps = np.diff(times)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
