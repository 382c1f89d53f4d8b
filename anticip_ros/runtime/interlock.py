"""Every reason to disarm the robot, in one place. It knows nothing of ROS."""

import math
import time
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from anticip_ros.runtime.clocks import Clock
from anticip_ros.runtime.reports import Inputs
from anticip_ros.storage.acting_config import Safety

ARMING_PATIENCE = 5.0
"""Real seconds for which a call to arm waits for things to come up, and that the start lasts."""


class Severity(IntEnum):
    """Any fault disarms a robot that has been free to move. Arming waits for the mild ones."""

    CONNECTING = 1
    """The way to the base is only opened at arming, and takes a moment."""
    STARTING = 2
    """Something has not been heard from yet."""
    BROKEN = 3
    OVERRULED = 4


class Fault(NamedTuple):
    text: str
    severity: Severity = Severity.BROKEN


class Interlock:
    """A fault disarms the robot, so that whoever puts it right does not set the robot off."""

    def __init__(self, safety: Safety, clock: Clock) -> None:
        self.armed = False
        self.fault = ""
        """What has disarmed it, unless that was asked for."""
        self.inputs = Inputs(0.0)
        self._safety, self._clock = safety, clock
        self._heard = {"perception": -math.inf, "anticipation": -math.inf}
        self._checked = -math.inf
        self._start_ends = time.monotonic() + ARMING_PATIENCE
        self._waits_for, self._waits_until = Severity.CONNECTING, -math.inf

    def arm(self) -> None:
        """The next `check` refuses it, unless all is well or only has to come up."""
        now = time.monotonic()
        mild = Severity.STARTING if now < self._start_ends else Severity.CONNECTING
        self._arm(mild, now + ARMING_PATIENCE)

    def arm_when_well(self) -> None:
        self._arm(Severity.BROKEN, math.inf)

    def _arm(self, waits_for: Severity, until: float) -> None:
        if not self.armed:
            self.armed, self.fault = True, ""
            self._waits_for, self._waits_until = waits_for, until

    def disarm(self, fault: str = "") -> None:
        self.armed, self.fault = False, fault

    def trip(self, fault: Fault) -> None:
        is_waited_for = fault.severity <= self._waits_for and time.monotonic() < self._waits_until
        if self.armed and not is_waited_for:
            self.disarm(fault.text)

    def hear_perception(self, inputs: Inputs) -> None:
        self.inputs, self._heard["perception"] = inputs, self._clock.now()

    def hear_anticipation(self) -> None:
        self._heard["anticipation"] = self._clock.now()

    def on_jump(self) -> None:
        self._heard = dict.fromkeys(self._heard, -math.inf)
        self.trip(Fault("the clock jumped, or this process stalled"))

    def check(self, other_faults: Iterable[Fault] = ()) -> str:
        """Why the robot must not move now; empty if it may. Ask at every tick."""
        now = self._clock.now()
        faults = [*self._own_faults(now), *other_faults] if self.armed else []
        self._checked = now
        if worst := max(faults, key=lambda each: each.severity, default=None):
            self.trip(worst)
        if not self.armed:
            return f"disarmed: {self.fault}" if self.fault else "disarmed"
        if worst:
            return worst.text
        self._waits_until = -math.inf
        unknown = self.inputs.unknown
        return f"cannot tell whether {', '.join(unknown)} holds" if unknown else ""

    def _own_faults(self, now: float) -> Iterator[Fault]:
        inputs, timeout = self.inputs, self._safety.node_timeout
        trouble = self._clock.trouble(self._safety.clock_timeout)
        if not self._clock.started:
            yield Fault(trouble or "the clock has not started", Severity.STARTING)
            return
        if trouble:
            yield Fault(trouble)
        if now - self._checked > timeout and self._checked > -math.inf:
            yield Fault("the clock leapt, or this process stalled")
        if inputs.overriding:
            yield overruled_on(inputs.overriding)
        if inputs.lost:
            yield Fault(inputs.lost)
        if inputs.awaited:
            yield Fault(inputs.awaited, Severity.STARTING)
        for node, heard in self._heard.items():
            if now - heard > timeout:
                severity = Severity.BROKEN if heard > -math.inf else Severity.STARTING
                yield Fault(f"the {node} node is silent", severity)


def overruled_on(topics: Iterable[str]) -> Fault:
    return Fault(f"someone else drives on {', '.join(topics)}", Severity.OVERRULED)
