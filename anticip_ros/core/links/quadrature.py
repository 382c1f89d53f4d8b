"""An effect's recent past, cut into pieces over which its rate changes little."""

from collections.abc import Iterable

import numpy as np

from anticip_ros.core.links.history import History
from anticip_ros.core.links.numerics import Floats, distinct, running_sum
from anticip_ros.core.links.state_log import Exposure
from anticip_ros.core.links.time_grid import SHORTEST_DELAY

EVEN_PIECES = 768
KERNEL_SCALES = np.linspace(0, 1, 6)
SHORTEST_KERNEL, LONGEST_KERNEL = 0.03, 12.0
"""In mean gaps of the event. Shorter ones are tried too if a quarter of its gaps are."""


class Quadrature:
    """A profile is a rate at each of `moments`: first the occurrences, then the pieces' middles."""

    def __init__(self, history: History, times: Floats, since: float, rows: Iterable[int]) -> None:
        """No piece spans an occurrence of the effect, or of a type in `rows`."""
        self.history, self.times, self.since = history, times, since
        first, last = history.without_gaps(np.array([since, history.now]))
        self.lived = max(float(last - first), SHORTEST_DELAY)
        lived_at = history.without_gaps(times)
        gaps, mean = np.diff(lived_at, append=last), self.lived / len(times)
        short = max(np.sort(gaps)[len(gaps) // 4], 5 * history.grid.step)
        shortest = min(short, SHORTEST_KERNEL * mean)
        self.time_constants: Floats = shortest * (LONGEST_KERNEL * mean / shortest) ** KERNEL_SCALES
        """The time scales of the Hawkes kernels."""
        soon = (lived_at[:, None] + self.time_constants)[self.time_constants < gaps[:, None]]
        even = np.linspace(first, first + self.lived, EVEN_PIECES)
        others = [history.without_gaps(history.occurrences(row, since)) for row in rows]
        self._knots = distinct(np.concatenate([even, lived_at, soon, *others]).round(6))
        self.widths = np.diff(self._knots)
        self._middles = history.with_gaps(self._knots[:-1] + self.widths / 2)
        self.moments = np.concatenate([times, self._middles])

    def lags(self, row: int) -> Floats:
        """At each moment, the time since the last occurrence of a type."""
        return np.asarray(self.history.lags(range(row, row + 1), self.moments, SHORTEST_DELAY)[0])

    def at_risk(self, exposure: Exposure) -> Floats:
        """The profile of a state's event whose rate is 1 whenever it can come."""
        shares = exposure.share_at_risk(self._middles - self.widths / 2, self.widths)
        return np.concatenate([np.ones(len(self.times)), shares.clip(1e-3, 1)])

    def kernels(self) -> tuple[Floats, Floats]:
        """For each time constant: the profile of a kernel of weight 1, and its last excitation."""
        times, time_constants = self.times, self.time_constants[:, None]
        scaled = (times - times[0]) / time_constants
        excitations = np.exp(np.logaddexp.accumulate(scaled, axis=1) - scaled)
        last = times.searchsorted(self._middles) - 1
        waited = np.where(last < 0, np.inf, self._middles - self.widths / 2 - times[last])
        left = excitations[:, last] * np.exp(-np.maximum(waited, 0) / time_constants)
        pieces = left * -np.expm1(-self.widths / time_constants) / self.widths
        return np.hstack([(excitations - 1) / time_constants, pieces]), excitations[:, -1]

    def total(self, profiles: Floats) -> Floats:
        """How many occurrences each profile expects."""
        return np.asarray(profiles[..., len(self.times) :] @ self.widths)

    def share_before(self, profile: Floats, moments: Floats) -> Floats:
        """The share of a profile's total that lies before each moment."""
        lived_at = self.history.without_gaps(moments)
        return np.asarray(np.interp(lived_at, self._knots, self._running(profile)))

    def sample(self, profile: Floats, count: int) -> Floats:
        """Moments that are spread as the profile expects occurrences to be, with no rhythm."""
        shares = np.sort(np.arange(1, count + 1) * 0.6180339887 % 1)
        return self.history.with_gaps(np.interp(shares, self._running(profile), self._knots))

    def _running(self, profile: Floats) -> Floats:
        running = running_sum(profile[len(self.times) :] * self.widths)
        return np.asarray(running / running[-1])
