"""Every reason to keep the robot still, in one place. It knows nothing of ROS."""

import math

from anticip_ros.nodes.clocks import Clock
from anticip_ros.nodes.reports import Inputs
from anticip_ros.storage.acting_config import Safety

CALM = 0.5
"""After a stop, all must be well for this many seconds before the robot goes on."""


class Interlock:
    def __init__(self, safety: Safety, clock: Clock) -> None:
        self.armed = False
        self._safety, self._clock = safety, clock
        self._inputs = Inputs(0.0)
        self._heard = {"perception": -math.inf, "anticipation": -math.inf}
        self._asked = -math.inf
        self._held_for, self._held_until = "", -math.inf

    @property
    def overridden(self) -> bool:
        return bool(self._inputs.overriding)

    def hear_perception(self, inputs: Inputs) -> bool:
        """Returns whether it has news."""
        before, self._inputs = self._inputs, inputs
        self._heard["perception"] = self._clock.now()
        return (inputs.stale, inputs.overriding) != (before.stale, before.overriding)

    def hear_anticipation(self) -> None:
        self._heard["anticipation"] = self._clock.now()

    def on_jump(self) -> None:
        self._heard = dict.fromkeys(self._heard, -math.inf)
        self._asked = -math.inf
        self.hold("the clock jumped")

    def hold(self, reason: str) -> None:
        self._held_for, self._held_until = reason, self._clock.now() + CALM

    def reason(self, other_trouble: str = "") -> str:
        """Why the robot must not move now; empty if it may. Ask at every tick."""
        now, asked = self._clock.now(), self._asked
        self._asked = now
        if not self.armed:
            self._held_until = -math.inf
            return "disarmed"
        trouble = self._trouble(now) or other_trouble
        if now - asked > self._safety.node_timeout and asked > -math.inf:
            trouble = trouble or "the clock leapt, or this process stalled"
        if now >= self._held_until:
            return trouble
        if trouble:
            self._held_until = now + CALM
        return trouble or self._held_for

    def _trouble(self, now: float) -> str:
        if trouble := self._clock.trouble(self._safety.clock_timeout):
            return trouble
        if not self._clock.started:
            return "the clock has not started"
        if self._inputs.overriding:
            return f"someone else drives on {', '.join(self._inputs.overriding)}"
        if self._inputs.stale:
            return f"nothing new on {', '.join(self._inputs.stale)}"
        for node, heard in self._heard.items():
            if now - heard > self._safety.node_timeout:
                return f"the {node} node is silent"
        return ""
