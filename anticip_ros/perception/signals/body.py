"""How the robot moves and fares: velocity, position, IMU, joints, forces, battery, diagnostics."""

import math
from dataclasses import dataclass
from typing import Any

from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.signals.base import Signal

TWIST_TYPES = ("Twist", "TwistStamped", "TwistWithCovarianceStamped", "Odometry")
SHOCK_MEMORY = 20
MOST_ACCELERATION = 1e6
UP_AXES = ("x", "y", "z", "-x", "-y", "-z")


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _inner(message: Any, name: str) -> Any:
    """The `twist` of a Twist is itself, and that of an Odometry lies two levels down."""
    while (inner := getattr(message, name, None)) is not None:
        message = inner
    return message


def _twist_path(message: Any, axis: str) -> str:
    return f"twist.{_twist_path(message.twist, axis)}" if hasattr(message, "twist") else axis


@dataclass
class Speed(Signal):
    """Forward velocity."""

    types = TWIST_TYPES
    unit, quantity = "m/s", "speed"

    @classmethod
    def path(cls, message: Any) -> str:
        return _twist_path(message, "linear.x")

    def read(self, message: Any) -> float | None:
        return _known(_inner(message, "twist").linear.x)


@dataclass
class Turn(Signal):
    """Turn rate, positive to the left."""

    types = TWIST_TYPES
    unit, quantity = "rad/s", "turn"

    @classmethod
    def path(cls, message: Any) -> str:
        return _twist_path(message, "angular.z")

    def read(self, message: Any) -> float | None:
        return _known(_inner(message, "twist").angular.z)


@dataclass
class Distance(Signal):
    """Metres from the point `to`, which is [x, y] or [x, y, z] in the pose's frame."""

    to: tuple[float, ...] = ()

    types = ("Odometry", "Pose", "PoseStamped", "PoseWithCovarianceStamped")
    unit, quantity = "m", "distance"

    def __post_init__(self) -> None:
        self.require_length("to", 2, 3, example="a point in metres, such as [1.0, -0.5]")

    def read(self, message: Any) -> float | None:
        at = _inner(message, "pose").position
        return _known(math.dist((at.x, at.y, at.z)[: len(self.to)], self.to))


@dataclass
class Shock(Signal):
    """How far the acceleration is from its recent mean, in m/s^2, so gravity does not count."""

    types = ("Imu",)
    unit = "m/s^2"

    def __post_init__(self) -> None:
        self._x = self._y = self._z = math.nan

    def read(self, message: Any) -> float | None:
        now = message.linear_acceleration
        x, y, z = now.x - self._x, now.y - self._y, now.z - self._z
        size = math.hypot(x, y, z)
        if size < MOST_ACCELERATION:
            self._x += x / SHOCK_MEMORY
            self._y += y / SHOCK_MEMORY
            self._z += z / SHOCK_MEMORY
            return size
        if self._x != self._x and 0 < math.hypot(now.x, now.y, now.z) < MOST_ACCELERATION:
            self._x, self._y, self._z = now.x, now.y, now.z
        return None


@dataclass
class Upright(Signal):
    """`up` is the IMU's axis that points up on level ground; by default, as it first lies."""

    up: str = ""

    types = ("Imu",)

    def __post_init__(self) -> None:
        if self.up and self.up not in UP_AXES:
            raise not_found("axis", self.up, UP_AXES)

    def _along_up(self, x: float, y: float, z: float) -> float:
        value = z if not self.up or self.up[-1] == "z" else y if self.up[-1] == "y" else x
        return -value if self.up.startswith("-") else value

    def _find_up(self, x: float, y: float, z: float) -> None:
        self.up = max(zip((x, y, z, -x, -y, -z), UP_AXES, strict=True))[1]


@dataclass
class Turning(Upright):
    """The gyro's rate about the vertical in rad/s, positive to the left, however it is mounted."""

    unit, quantity = "rad/s", "turn"

    def read(self, message: Any) -> float | None:
        if not self.up:
            gravity = message.linear_acceleration
            if 8 < math.hypot(gravity.x, gravity.y, gravity.z) < 12:
                self._find_up(gravity.x, gravity.y, gravity.z)
        rate = message.angular_velocity
        return _known(self._along_up(rate.x, rate.y, rate.z))


@dataclass
class Tilt(Upright):
    """Degrees from upright. Unknown where the IMU gives no orientation."""

    unit = "deg"

    def read(self, message: Any) -> float | None:
        turn = message.orientation
        x, y, z, w = turn.x, turn.y, turn.z, turn.w
        norm = x * x + y * y + z * z + w * w
        if not 0.5 < norm < 2 or message.orientation_covariance[0] == -1:
            return None
        vertical = 2 * (x * z - w * y), 2 * (y * z + w * x), w * w + z * z - x * x - y * y
        if not self.up:
            self._find_up(*vertical)
        return math.degrees(math.acos(max(-1.0, min(1.0, self._along_up(*vertical) / norm))))


@dataclass
class Position(Signal):
    """A joint's position. The joint is looked up by name in each message."""

    joint: str = ""

    types = ("JointState",)

    def __post_init__(self) -> None:
        if not self.joint:
            raise InputError("the key 'joint' is missing. Add the joint's name.")
        self._quantity = type(self).__name__.lower()

    def read(self, message: Any) -> float | None:
        names, values = message.name, getattr(message, self._quantity)
        # A short list does not say which joints it has left out.
        if len(values) != len(names) or self.joint not in names:
            return None
        return _known(values[names.index(self.joint)])


@dataclass
class Velocity(Position):
    """A joint's velocity."""

    quantity = "joint"


@dataclass
class Effort(Position):
    """A joint's effort."""


@dataclass
class Force(Signal):
    """The size of the force in N."""

    types = ("Wrench", "WrenchStamped")
    unit = "N"

    def read(self, message: Any) -> float | None:
        vector = getattr(_inner(message, "wrench"), type(self).__name__.lower())
        return _known(math.hypot(vector.x, vector.y, vector.z))


@dataclass
class Torque(Force):
    """The size of the torque in Nm."""

    unit = "Nm"


@dataclass
class Charge(Signal):
    """From 0 to 1. `full` is what the driver sends when full: 100 once it has sent over 1.5."""

    full: float | None = None

    types = ("BatteryState",)

    def __post_init__(self) -> None:
        if self.full is not None and not self.full > 0:
            raise InputError("`full` must be above 0: usually 1 or 100.")

    def read(self, message: Any) -> float | None:
        charge = float(message.percentage)
        if not 0 < charge < math.inf:  # Drivers send zeros until they have measured.
            return None
        if self.full is None and charge > 1.5:
            self.full = 100.0
        return charge / (self.full or 1.0)


@dataclass
class Level(Signal):
    """A status's level, or with no `status` the worst: 0 ok, 1 warn, 2 error, 3 stale."""

    status: str = ""

    types = ("DiagnosticArray",)

    def read(self, message: Any) -> int | None:
        levels = (each.level for each in message.status if self.status in ("", each.name))
        return max((ord(at) if isinstance(at, bytes) else int(at) for at in levels), default=None)
