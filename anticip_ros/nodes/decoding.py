"""The busiest sensors' messages, decoded only as far as they are read.

Perception looks at few fields of few of them, and building a whole message costs more than that.
"""

import struct
from collections.abc import Hashable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from rclpy.serialization import deserialize_message

ENCODING = 4
"""The bytes that say how the rest is written. Alignment counts from their end."""
UNDECODABLE = "it cannot be decoded"


@dataclass
class Vector:
    x: float
    y: float
    z: float


class LazyMessage:
    """Has the fields of the message whose CDR bytes it holds."""

    __slots__ = ("_kind", "_raw", "_whole")

    def __init__(self, raw: bytes, kind: Any) -> None:
        self._raw, self._kind, self._whole = raw, kind, None

    def __getattr__(self, name: str) -> Any:
        if self._whole is None:
            try:
                self._whole = deserialize_message(self._raw, self._kind)
            except RuntimeError as error:
                raise ValueError(UNDECODABLE) from error
        return getattr(self._whole, name)

    @property
    def stamp_bytes(self) -> bytes:
        """Of a message that begins with a header."""
        return self._raw[ENCODING : ENCODING + 8]

    def _doubles(self, strings: int, skipped: int, count: int) -> tuple[float, ...]:
        """Of a message that is a stamp, so many strings, and then doubles alone."""
        raw, end = self._raw, ENCODING + 8
        order = "<" if raw[1] & 1 else ">"
        try:
            for _ in range(strings):
                end += -end % 4
                end += 4 + struct.unpack_from(f"{order}I", raw, end)[0]
            end += (ENCODING - end) % 8
            return struct.unpack_from(f"{order}{count}d", raw, end + 8 * skipped)
        except struct.error as error:
            raise ValueError(UNDECODABLE) from error


class LazyImu(LazyMessage):
    """A shock can be in any one message, so the two vectors are read straight from the bytes."""

    __slots__ = ()

    @property
    def angular_velocity(self) -> Vector:
        return Vector(*self._doubles(strings=1, skipped=4 + 9, count=3))

    @property
    def linear_acceleration(self) -> Vector:
        return Vector(*self._doubles(strings=1, skipped=4 + 9 + 3 + 9, count=3))


class LazyOdometry(LazyMessage):
    __slots__ = ()

    @property
    def twist(self) -> SimpleNamespace:
        values = self._doubles(strings=2, skipped=7 + 36, count=6 + 36)
        twist = SimpleNamespace(linear=Vector(*values[:3]), angular=Vector(*values[3:6]))
        return SimpleNamespace(twist=twist, covariance=values[6:])


LAZY_TYPES = {"sensor_msgs/msg/Imu": LazyImu, "nav_msgs/msg/Odometry": LazyOdometry}


def stamp_of(message: Any) -> Hashable | None:
    """Something to compare stamps by. None for a message with no stamp, or one of zero."""
    if isinstance(message, LazyMessage):
        return stamp if any(stamp := message.stamp_bytes) else None
    try:
        time = message.header.stamp
        return (time.sec, time.nanosec) if time.sec or time.nanosec else None
    except AttributeError:
        return None
