"""Keeps track of which inputs are alive. It knows nothing of ROS."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from anticip_ros.perception.detectors.timing import tolerated_gap
from anticip_ros.runtime.reports import Health, Inputs
from anticip_ros.storage.acting_config import Safety

BULKY_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"}
STREAMING_TYPES = {
    *BULKY_TYPES,
    "nav_msgs/msg/Odometry",
    "sensor_msgs/msg/Imu",
    "sensor_msgs/msg/JointState",
    "sensor_msgs/msg/LaserScan",
    "sensor_msgs/msg/Range",
}
SENSOR_TIMEOUT = 0.5
SILENT_AFTER = 2.0
"""Seconds of silence after which a sensor is named on /diagnostics, if not stale later still."""
SETTLED_AFTER = 10.0
"""Seconds after which a sensor that nobody has named is no passing topic."""
YIELD_FOR = 1.0
"""Seconds after someone else's last command for which the robot cannot be armed."""
STEADY_MESSAGES = 8


class Cadence:
    """Learns whether a topic keeps publishing while nothing happens, as a polled bumper does."""

    def __init__(self) -> None:
        self.timeout = math.inf
        self.interrupt()

    def interrupt(self) -> None:
        """Something is happening, so the messages may only be about that."""
        self._first = self._last = self._longest = 0.0
        self._gaps = -1

    def hear(self, now: float) -> None:
        gap = now - self._last
        if self._gaps < 0 or gap > SILENT_AFTER:
            self._first, self._longest, self._gaps = now, 0.0, 0
        else:
            self._longest, self._gaps = max(self._longest, gap), self._gaps + 1
        self._last, span = now, now - self._first
        is_even = self._longest * self._gaps < 3 * span or self._longest < SENSOR_TIMEOUT / 2
        if self._gaps >= STEADY_MESSAGES and span >= SENSOR_TIMEOUT and is_even:
            self.timeout = min(self.timeout, max(SENSOR_TIMEOUT, tolerated_gap(self._longest)))


@dataclass(slots=True)
class Input:
    named: bool = False
    """By an entry of the config."""
    vital: bool = False
    """A reflex or a punishment depends on it."""
    settled: bool = False
    """It was only found, and has turned out to be one of the robot's own sensors."""
    type_name: str = ""
    """Empty until it is subscribed to."""
    has_publisher: bool = False
    found: float = math.inf
    """Since when it has had a publisher."""
    first_heard: float = math.inf
    last_message: float = -math.inf
    heard: float = -math.inf
    """When it last gave a sign of life."""
    flaw: str = ""
    """What was wrong with its last message."""
    cadence: Cadence = field(default_factory=Cadence)

    def hear(self, now: float, flaw: str = "") -> None:
        self.last_message, self.flaw = now, flaw
        if not flaw:
            self.heard = now
            if now < self.first_heard:
                self.first_heard = now


class InputWatch:
    """
    >>> watch = InputWatch(["scan"], [], {}, Safety())
    >>> watch.connect("scan", "sensor_msgs/msg/LaserScan").hear(5.0)
    >>> watch.report(5.4).lost, watch.report(5.6).lost
    ('', 'nothing new on scan')
    """

    def __init__(
        self,
        named: Iterable[str],
        quiet: Iterable[str],
        steady: Mapping[str, float],
        safety: Safety,
    ) -> None:
        """`quiet` topics are silent when free. `steady` ones have a known longest silence."""
        self._listed, self._quiet, self._steady = safety.sensors, set(quiet), steady
        self.topics = {name: Input(named=True) for name in (*named, *(safety.sensors or ()))}
        self.yields: dict[str, float] = dict.fromkeys(safety.yield_to, -math.inf)
        """The topics of those who overrule us, and until when each does."""
        self.due = math.inf
        """When the next sensor will be stale, unless it is heard."""
        self._is_acting = False

    def connect(self, name: str, type_name: str) -> Input:
        watched = self.topics.setdefault(name, Input())
        watched.type_name, watched.has_publisher = type_name, True
        return watched

    def overrule(self, name: str, now: float, lock: bool | None) -> None:
        """A command came on one of `yields`, or a mux's `lock` was set or released."""
        self.yields[name] = now + YIELD_FOR if lock is None else math.inf if lock else -math.inf

    def note_acting(self, is_acting: bool, now: float) -> None:
        """A robot that is told of no sensor relies on those that it has when it sets off."""
        if is_acting and not self._is_acting and not self._has_chosen_sensors():
            for each in self.topics.values():
                each.settled |= now - each.heard <= SENSOR_TIMEOUT
        self._is_acting = is_acting

    def forget_times(self) -> None:
        for each in self.topics.values():
            each.heard, each.first_heard, each.found = -math.inf, math.inf, math.inf
            each.last_message = -math.inf
            each.cadence.interrupt()
        locks = (name for name, until in self.yields.items() if until == math.inf)
        self.yields = dict.fromkeys(self.yields, -math.inf) | dict.fromkeys(locks, math.inf)

    def timeout(self, name: str) -> float:
        """The longest silence of a required topic."""
        watched = self.topics[name]
        if self._listed and name in self._listed:
            return self._listed[name]
        if name in self._quiet:
            return math.inf
        if watched.type_name in STREAMING_TYPES:
            return SENSOR_TIMEOUT
        return self._steady.get(name, watched.cadence.timeout) if watched.vital else math.inf

    def report(self, now: float) -> Inputs:
        stale, self.due = [], math.inf
        lost: list[str] = []
        awaited: list[str] = []
        for name, watched in self.topics.items():
            watched.found = min(watched.found, now) if watched.has_publisher else math.inf
            watched.settled |= watched.heard - watched.first_heard >= SETTLED_AFTER
            if self._is_required(name, now) and (trouble := self._trouble(name, now)):
                stale.append(name)
                (lost if watched.flaw or watched.heard > -math.inf else awaited).append(trouble)
        overriding = tuple(name for name, until in self.yields.items() if now < until)
        return Inputs(now, tuple(stale), overriding, "; ".join(lost), "; ".join(awaited))

    def health(self, now: float) -> Health:
        topics = self.topics.items()
        absent = [
            name
            for name, each in topics
            if (each.named and not each.type_name) or (each.vital and not each.has_publisher)
        ]
        silent = [
            name + (f" ({each.flaw})" if each.flaw else "")
            for name, each in topics
            if (each.named or each.vital or each.settled) and name not in absent
            if self._age(name, now) > max(self.timeout(name), SILENT_AFTER)
        ]
        troubles = [f"no publisher yet on {', '.join(absent)}"] if absent else []
        troubles += [f"silent: {', '.join(silent)}"] if silent else []
        found = [name for name, each in topics if each.type_name]
        text = "; ".join(troubles) or f"listening to {', '.join(found) or 'nothing yet'}"
        return Health("inputs", "warn" if troubles else "ok", text)

    def _has_chosen_sensors(self) -> bool:
        chosen = (each for each in self.topics.values() if each.named or each.vital)
        return any(each.type_name in STREAMING_TYPES for each in chosen)

    def _is_required(self, name: str, now: float) -> bool:
        watched = self.topics[name]
        if watched.vital or self._listed is not None:
            return watched.vital or name in (self._listed or ())
        # Images and clouds come and go with whoever looks at them.
        if watched.named or watched.type_name in BULKY_TYPES:
            return watched.named
        if watched.settled or self._is_acting:
            return watched.settled
        is_there = now - max(watched.found, watched.last_message) <= SENSOR_TIMEOUT
        return is_there and watched.has_publisher and not self._has_chosen_sensors()

    def _trouble(self, name: str, now: float) -> str:
        watched, timeout = self.topics[name], self.timeout(name)
        if not watched.type_name or (watched.vital and not watched.has_publisher):
            return f"no publisher on {name}"
        if self._age(name, now) > timeout:
            return f"nothing new on {name}" + (f": {watched.flaw}" if watched.flaw else "")
        if watched.heard > -math.inf:
            self.due = min(self.due, watched.heard + timeout)
        elif watched.vital and (watched.flaw or now - watched.found < SENSOR_TIMEOUT):
            # Silence means that all is clear, once a latched or a steady message would have come.
            return f"nothing yet on {name}"
        return ""

    def _age(self, name: str, now: float) -> float:
        heard = self.topics[name].heard
        return now - heard if heard > -math.inf else math.inf
