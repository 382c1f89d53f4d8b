"""How far things are: laser scans, single rangers and point clouds. Distances are in metres."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anticip_ros.errors import InputError
from anticip_ros.perception.signals.base import Signal

NO_RETURN = 1e-6
"""Many drivers send 0 for no return, even where `range_min` is 0."""
POINT_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}


@dataclass
class Range(Signal):
    """The nearest return, by REP 117: +inf is clear, -inf is too close, and NaN is unknown.

    `sector` is in degrees, anticlockwise from the robot's front; `mounted` is where the scanner's
    zero points. With `beams: 3` it is the third nearest, which a stray beam does not move.
    """

    sector: tuple[float, ...] = (-180.0, 180.0)
    mounted: float = 0.0
    beams: int = 1

    types = ("LaserScan", "Range")
    unit, quantity = "m", "distance"

    def __post_init__(self) -> None:
        self.require_length("sector", 2, example="two angles in degrees, such as [-30, 30]")
        if self.beams < 1:
            raise InputError("`beams` must be 1 or more.")
        self._layout: tuple[float, float, int] | None = None
        self._inside: NDArray[np.intp] = np.empty(0, np.intp)

    def read(self, message: Any) -> float | None:
        if not hasattr(message, "ranges"):
            return _single_range(message)
        ranges = np.asarray(message.ranges)
        layout = (message.angle_min, message.angle_increment, len(ranges))
        if layout != self._layout:
            self._inside, self._layout = self._beams_inside(*layout), layout
        found = ranges.take(self._inside)
        if not len(found):
            return None
        found.sort()  # -inf, then what is below the minimum, then returns, +inf and NaN.
        shortest = message.range_min if message.range_min > NO_RETURN else NO_RETURN
        first, wanted = 0, self.beams
        if not found.item(0) >= shortest:
            too_close = int(found.searchsorted(-math.inf, "right"))
            if too_close >= wanted:
                return 0.0
            first, wanted = int(found.searchsorted(shortest)), wanted - too_close
        for index in range(min(first + wanted, len(found)) - 1, first - 1, -1):
            distance: float = found.item(index)
            if distance == distance:
                return math.inf if distance > message.range_max > 0 else distance
        return 0.0 if wanted < self.beams else None

    def _beams_inside(self, start: float, increment: float, count: int) -> NDArray[np.intp]:
        if not abs(start) + abs(increment) < 1e6:
            raise ValueError("the scan's angles make no sense")
        first, last = self.sector
        width = 360.0 if last - first >= 360 else (last - first) % 360
        angles = np.degrees(start + increment * np.arange(count)) + self.mounted
        slack = 1e-3  # The angles were rounded to 32 bits.
        return np.flatnonzero((angles - first + slack) % 360 <= width + 2 * slack)


def _single_range(message: Any) -> float | None:
    distance = float(message.range)
    if distance == -math.inf:
        return 0.0
    if not distance >= max(message.min_range, NO_RETURN):
        return None
    return math.inf if distance > message.max_range > 0 else distance


@dataclass
class Points(Signal):
    """How many points lie in a zone: `x`, `y` and `z` are each [from, to] in the cloud's frame."""

    x: tuple[float, ...] = ()
    y: tuple[float, ...] = ()
    z: tuple[float, ...] = ()

    types = ("PointCloud2",)

    def __post_init__(self) -> None:
        for axis in "xyz":
            self.require_length(axis, 0, 2, example="[from, to] in metres")

    def read(self, message: Any) -> float | None:
        return len(self._squared_distances(message))

    def _squared_distances(self, cloud: Any) -> NDArray[Any]:
        axes = [_coordinate(cloud, axis) for axis in "xyz"]
        with np.errstate(over="ignore", invalid="ignore"):
            squared: NDArray[Any] = axes[0] ** 2 + axes[1] ** 2 + axes[2] ** 2
        inside = (squared > 0) & (squared < math.inf)  # A point at the origin is no return.
        for values, limits in zip(axes, (self.x, self.y, self.z), strict=True):
            if limits:
                inside &= (values >= min(limits)) & (values <= max(limits))
        kept: NDArray[Any] = squared[inside]
        return kept


@dataclass
class Nearest(Points):
    """The distance to the nearest point in a zone, or to the `points`-th nearest."""

    points: int = 1

    unit, quantity = "m", "distance"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.points < 1:
            raise InputError("`points` must be 1 or more.")

    def read(self, message: Any) -> float | None:
        squared = self._squared_distances(message)
        if len(squared) < self.points:
            return math.inf
        return math.sqrt(np.partition(squared, self.points - 1)[self.points - 1])


def _coordinate(cloud: Any, axis: str) -> NDArray[Any]:
    field = next((field for field in cloud.fields if field.name == axis), None)
    if not cloud.width * cloud.height:
        return np.empty(0, np.float32)
    if field is None or field.datatype not in POINT_TYPES:
        raise ValueError(f"the cloud has no numeric field {axis!r}")
    kind = np.dtype((">" if cloud.is_bigendian else "<") + POINT_TYPES[field.datatype])
    row = cloud.width * cloud.point_step
    row_step = cloud.row_step if cloud.height > 1 else row
    if (
        field.offset + kind.itemsize > cloud.point_step
        or row_step < row
        or len(cloud.data) < (cloud.height - 1) * row_step + row
    ):
        raise ValueError("the cloud's steps and offsets do not fit its data")
    shape, steps = (cloud.height, cloud.width), (row_step, cloud.point_step)
    return np.ndarray(shape, kind, cloud.data, field.offset, steps).astype(np.float32).ravel()
