"""The busiest sensors' messages, decoded only as far as they are read.

Perception looks at few fields of few of them, and building a whole message costs more than that.
"""

import struct
from typing import Any, NamedTuple

from rclpy.serialization import deserialize_message

LITTLE_ENDIAN_CDR = b"\x00\x01"
VECTOR = struct.Struct("<3d")


class Vector(NamedTuple):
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
                raise ValueError("it cannot be decoded") from error
        return getattr(self._whole, name)


class LazyImu(LazyMessage):
    """A shock can be in any one message, so the two vectors are read straight from the bytes."""

    __slots__ = ()

    @property
    def angular_velocity(self) -> Any:
        return self._vector("angular_velocity", doubles_before=4 + 9)

    @property
    def linear_acceleration(self) -> Any:
        return self._vector("linear_acceleration", doubles_before=4 + 9 + 3 + 9)

    def _vector(self, name: str, doubles_before: int) -> Any:
        raw = self._raw
        # After 4 bytes of encoding come the stamp, the frame's length and name, and padding to 8.
        header = 12 + int.from_bytes(raw[12:16], "little")
        start = 4 + header + -header % 8 + 8 * doubles_before
        if raw[:2] != LITTLE_ENDIAN_CDR or len(raw) < start + VECTOR.size:
            return self.__getattr__(name)
        return Vector._make(VECTOR.unpack_from(raw, start))


LAZY_TYPES = {"sensor_msgs/msg/Imu": LazyImu, "nav_msgs/msg/Odometry": LazyMessage}
