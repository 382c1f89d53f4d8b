"""Keeps track of which inputs are alive. It knows nothing of ROS."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from anticip_ros.runtime.reports import Health, Inputs
from anticip_ros.storage.acting_config import Safety

STREAMING_TYPES = {
    "nav_msgs/msg/Odometry",
    "sensor_msgs/msg/Image",
    "sensor_msgs/msg/Imu",
    "sensor_msgs/msg/JointState",
    "sensor_msgs/msg/LaserScan",
    "sensor_msgs/msg/PointCloud2",
    "sensor_msgs/msg/Range",
}
SENSOR_TIMEOUT = 0.5
SILENT_AFTER = 2.0
"""Seconds of silence after which a sensor is named on /diagnostics, if not stale later still."""
YIELD_FOR = 1.0


@dataclass(slots=True)
class Input:
    required: bool = False
    type_name: str = ""
    """Empty until it has a publisher."""
    heard: float = -math.inf
    ever_heard: bool = False


class InputWatch:
    """
    >>> watch = InputWatch(["scan"], [], Safety())
    >>> watch.topics["scan"] = Input(type_name="sensor_msgs/msg/LaserScan", heard=5.0)
    >>> watch.report(5.4).stale, watch.report(5.6).stale
    ((), ('scan',))
    """

    def __init__(self, required: Iterable[str], quiet: Iterable[str], safety: Safety) -> None:
        self._safety, self._quiet = safety, set(quiet)
        self.topics = {name: Input() for name in safety.yield_to}
        self.topics |= {name: Input(required=True) for name in (*required, *(safety.sensors or ()))}

    def forget_times(self) -> None:
        for each in self.topics.values():
            each.ever_heard |= each.heard > -math.inf
            each.heard = -math.inf

    def report(self, now: float) -> Inputs:
        sensors = self._safety.sensors
        if sensors is None:
            sensors = dict.fromkeys(self._streaming() + self._absent(), SENSOR_TIMEOUT)
        return Inputs(
            now,
            tuple(name for name, limit in sensors.items() if self._age(name, now) > limit),
            tuple(name for name in self._safety.yield_to if self._age(name, now) < YIELD_FOR),
        )

    def health(self, now: float) -> Health:
        limits = dict.fromkeys(self._streaming(), SILENT_AFTER) | dict(self._safety.sensors or {})
        absent = self._absent()
        silent = [
            name
            for name, limit in limits.items()
            if self._age(name, now) > max(limit, SILENT_AFTER) and name not in absent
        ]
        troubles = [f"no publisher yet on {', '.join(absent)}"] if absent else []
        troubles += [f"silent: {', '.join(silent)}"] if silent else []
        found = [name for name, each in self.topics.items() if each.type_name]
        text = "; ".join(troubles) or f"listening to {', '.join(found) or 'nothing yet'}"
        return Health("inputs", "warn" if troubles else "ok", text)

    def _age(self, name: str, now: float) -> float:
        heard = self.topics[name].heard
        return now - heard if heard > -math.inf else math.inf

    def _absent(self) -> list[str]:
        return [name for name, each in self.topics.items() if each.required and not each.type_name]

    def _streaming(self) -> list[str]:
        return [
            name
            for name, each in self.topics.items()
            if each.type_name in STREAMING_TYPES
            and name not in self._quiet
            and (each.required or each.ever_heard or each.heard > -math.inf)
        ]
