"""How much of each trial's outcome could be seen.

A trial tells only about the delays at which its effect could have been observed. With the delay's
distribution F, the share that was seen is

    seen = integral from 0 to room of at_risk(time + delay) dF(delay)

and a cause of chance p leaves no effect with probability 1 - p * seen. `room` ends with the
episode, and for a cause that must last, when it is withdrawn. A trial with nothing seen, such as a
command to move for a robot that is moving, counts neither for the link nor against it.
"""

from typing import Any, NamedTuple

import numpy as np

from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.numerics import Floats
from anticip_ros.core.links.state_log import Exposure
from anticip_ros.core.links.time_grid import ROUNDING

SAMPLES_TO_SEE = 2
"""Perception reports a change once it has lasted so many samples, and a briefer one not at all."""
SURE_HIT = 3.0
"""The likelihood ratio from which a trial counts, however little of it was seen."""


class Occurrences(NamedTuple):
    """Those of one cause, as trials for one effect."""

    times: Floats
    room: Floats
    """For how long the absence of the effect counts against each."""
    reach: Floats | None = None
    """For how long an occurrence of the effect can be its doing, where that is limited."""
    exposure: Exposure | None = None
    is_command: bool = False
    """Whether they ask for the effect. A rhythm that the two share is then no other explanation."""

    @property
    def is_censored(self) -> bool:
        """Whether anything but the end of an episode can hide an outcome."""
        return self.reach is not None or self.exposure is not None

    def only(self, chosen: Any) -> "Occurrences":
        reach = None if self.reach is None else self.reach[chosen]
        return self._replace(times=self.times[chosen], room=self.room[chosen], reach=reach)

    def withdrawn_after(self, durations: Floats, period: float) -> "Occurrences":
        """`period` is that of the effect's sensor."""
        room = np.minimum(self.room, durations - SAMPLES_TO_SEE * period)
        reach = durations if self.reach is None else np.minimum(self.reach, durations)
        return self._replace(room=room, reach=reach)

    def can_reach(self, trial: Any, lags: Floats) -> Any:
        return (
            np.full(len(lags), True) if self.reach is None else lags <= self.reach[trial] + ROUNDING
        )

    def seen(self, delays: Delays) -> Floats:
        seen = delays.up_to(self.room)
        if self.exposure is None:
            return seen
        return np.asarray(
            np.maximum(seen - self.exposure.masked_share(self.times, self.room, delays), 0)
        )
