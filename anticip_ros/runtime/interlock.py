"""Every reason to keep the robot still, in one place. It knows nothing of ROS."""

import math
import time

from anticip_ros.runtime.clocks import Clock
from anticip_ros.runtime.reports import Inputs
from anticip_ros.storage.acting_config import Safety


class Interlock:
    """A fault disarms the robot, so that whoever puts it right does not set the robot off."""

    def __init__(self, safety: Safety, clock: Clock) -> None:
        self.armed = False
        self.fault = ""
        """What has disarmed it, unless that was asked for."""
        self._safety, self._clock = safety, clock
        self._inputs = Inputs(0.0)
        self._heard = {"perception": -math.inf, "anticipation": -math.inf}
        self._asked = -math.inf
        self._waits_until = -math.inf

    def arm(self, patience: float) -> None:
        """Faults are waited out until all is well for the first time, or so many real seconds."""
        if not self.armed:
            self.armed, self.fault, self._waits_until = True, "", time.monotonic() + patience

    def disarm(self, fault: str = "") -> None:
        self.armed, self.fault = False, fault

    def hear_perception(self, inputs: Inputs) -> bool:
        """Returns whether it has news."""
        before, self._inputs = self._inputs, inputs
        self._heard["perception"] = self._clock.now()
        return (inputs.stale, inputs.overriding) != (before.stale, before.overriding)

    def hear_anticipation(self) -> None:
        self._heard["anticipation"] = self._clock.now()

    def on_jump(self) -> None:
        self._heard = dict.fromkeys(self._heard, -math.inf)
        self._trip("the clock jumped, or this process stalled")

    def reason(self, other_fault: str = "") -> str:
        """Why the robot must not move now; empty if it may. Ask at every tick."""
        now = self._clock.now()
        fault = self.armed and (self._own_fault(now) or other_fault)
        self._asked = now
        if fault:
            self._trip(fault)
        if not self.armed:
            return f"disarmed: {self.fault}" if self.fault else "disarmed"
        if fault:
            return fault
        self._waits_until = -math.inf
        if self._inputs.overriding:
            return f"someone else drives on {', '.join(self._inputs.overriding)}"
        return self._clock.trouble(self._safety.clock_timeout)

    def _trip(self, fault: str) -> None:
        if self.armed and time.monotonic() >= self._waits_until:
            self.disarm(fault)

    def _own_fault(self, now: float) -> str:
        if trouble := self._clock.trouble(patience=math.inf):
            return trouble
        if not self._clock.started:
            return "the clock has not started"
        if now - self._asked > self._safety.node_timeout and self._asked > -math.inf:
            return "the clock leapt, or this process stalled"
        if self._inputs.stale:
            return f"nothing new on {', '.join(self._inputs.stale)}"
        for node, heard in self._heard.items():
            if now - heard > self._safety.node_timeout:
                return f"the {node} node is silent"
        return ""
