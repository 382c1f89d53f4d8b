"""Asks the agent when the robot is free to act, and follows what becomes of each decision."""

import math

from anticip_ros.decision.agent import Agent
from anticip_ros.runtime.reports import Acting, Decided
from anticip_ros.storage.acting_config import ActingConfig

ECHO = 0.5
"""Seconds after one of our own movements for which a command that we perceive is still ours."""


class Decider:
    def __init__(self, agent: Agent | None, config: ActingConfig) -> None:
        self._agent, self._config, self._durations = agent, config, config.durations
        self._acting = Acting(0.0)
        self.reset()

    def reset(self) -> None:
        self._heard = self._asked = self._busy = self._advise_at = -math.inf
        self._answer_by = -math.inf

    @property
    def armed(self) -> bool:
        return self._acting.armed

    def hear(self, acting: Acting, now: float) -> bool:
        """Returns whether a movement was cut short, so that what is pending may never happen."""
        before, self._acting, self._heard = self._acting, acting, now
        if acting.doing or before.doing or acting.interruptions > before.interruptions:
            self._busy = now
        if acting.answered == self._asked:
            self._answer_by = -math.inf
        return acting.interruptions > before.interruptions

    def lost(self, now: float) -> bool:
        """True once, when an armed action node has fallen silent."""
        if not self.armed or now - self._heard <= self._config.safety.node_timeout:
            return False
        self._acting = Acting(now, interruptions=self._acting.interruptions)
        return True

    def hold(self, now: float) -> float:
        """Later events wait until it is known whether the action before them began."""
        return self._asked if now < self._answer_by else math.inf

    @property
    def echoes_until(self) -> float:
        return self._busy + ECHO

    def decide(self, now: float, settled: float, advise: bool) -> Decided | None:
        acting = self._acting
        if self._agent is None or settled == -math.inf or now < self._answer_by:
            return None
        if acting.armed:
            # The agent must have seen its last action before it chooses the next.
            if not acting.ready or now <= self._asked or settled < self._asked:
                return None
        elif not advise or now < self._advise_at:
            return None
        # The action node may have been restarted with more actions than we know.
        absent = [name for name in acting.unavailable if name in self._durations]
        decision = self._agent.propose(settled, without=absent)
        if decision is None:
            return None
        ends = now + self._durations[decision.action]
        if acting.armed:
            self._asked, self._answer_by = now, ends + self._config.safety.node_timeout
        self._advise_at = ends
        return Decided(now, decision.action, decision.value, decision.reason, not acting.armed)
