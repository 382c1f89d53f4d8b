"""Steps through actions and reflexes in time. It knows nothing of ROS."""

import math
from collections import deque

from anticip_ros.storage.acting_config import Action, Call, Publish, Step, Velocity

ROUNDING = 1e-6
"""A step of 0.3 s ends on the third tick of 0.1 s, whichever way the floats fall."""


class ActionExecutor:
    """
    >>> executor = ActionExecutor(cruise=Velocity(linear=0.2))
    >>> executor.start("turn", Action((Step(Velocity(angular=1.0), 2.0),)), now=10.0)
    >>> executor.advance(11.0), executor.doing, executor.velocity.angular
    ([], 'turn', 1.0)
    >>> executor.advance(12.0), executor.doing, executor.velocity.linear
    ([], '', 0.2)
    """

    def __init__(self, cruise: Velocity | None) -> None:
        self._cruise = cruise
        self._steps: deque[Step] = deque()
        self.starts = 0
        self.cancel()

    def start(self, name: str, action: Action, now: float) -> None:
        """Drop whatever is running. The first step begins with the next `advance`."""
        self.doing, self._steps, self.step_ends = name, deque(action.steps), now
        self.starts += 1

    def cancel(self) -> None:
        self.doing = ""
        self.step_ends = math.inf
        self.velocity = self._cruise
        """What the base should be doing. None leaves it to others."""

    def advance(self, now: float) -> list[Publish | Call]:
        """Returns the messages and calls of the steps that have begun."""
        messages = []
        while now >= self.step_ends - ROUNDING:
            if not self._steps:
                self.cancel()
                break
            step = self._steps.popleft()
            self.step_ends += step.duration
            self.velocity = step.command if isinstance(step.command, Velocity) else None
            if not isinstance(step.command, Velocity):
                messages.append(step.command)
        return messages
