"""The finest step in which delays are told apart: the stream's sampling grid, if it has one."""

import math
from dataclasses import dataclass, field

from anticip_ros.codec import stored

FINEST_STEP = 0.001
SHORTEST_DELAY = 0.005
"""Events closer than this are simultaneous, and neither is the cause of the other."""
LONGEST_DELAY = 1000.0
ROUNDING = 1e-6
"""More than the error of a float that counts seconds since 1970."""
GAPS_THAT_SHOW_A_GRID = 5


@stored("time grid")
@dataclass(slots=True)
class TimeGrid:
    step: float = FINEST_STEP
    grid_microseconds: int = 0
    own_gaps: list[int] = field(default_factory=list)

    def note(self, since_start: float, since_own: float) -> None:
        """Take in the time since the episode's first event, and since the last of this type."""
        self.grid_microseconds = math.gcd(self.grid_microseconds, round(since_start * 1e6))
        # A strict cycle has a common divisor too, but it says nothing of how time is sampled.
        if len(self.own_gaps) < GAPS_THAT_SHOW_A_GRID:
            if since_own < LONGEST_DELAY and (gap := round(since_own * 1e6)) not in self.own_gaps:
                self.own_gaps.append(gap)
        else:
            self.step = max(FINEST_STEP, self.grid_microseconds / 1e6)

    def floor(self, delay: float) -> float:
        return math.floor((delay + ROUNDING) / self.step) * self.step

    def ceil(self, delay: float) -> float:
        return math.ceil((delay - ROUNDING) / self.step) * self.step
