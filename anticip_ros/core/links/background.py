"""The rate of an event when no cause brings it: a Hawkes process, times its modulators."""

import math
from dataclasses import dataclass

from anticip_ros.codec import stored
from anticip_ros.core.links.history import History
from anticip_ros.core.links.modulation import Modulator
from anticip_ros.core.links.time_grid import FINEST_STEP
from anticip_ros.core.memory import ShortTermMemory

PARTS = ((0.0, 0.1), (0.1, 0.2), (0.3, 0.3), (0.6, 0.4))
"""The start and length of each part of a window, over which rates are multiplied by their means."""
UNSEEN_KERNELS = 0.003
"""A bursty event may also burst on time scales not yet seen: this weight for each e-fold."""


@stored("hawkes kernel")
@dataclass(slots=True)
class HawkesKernel:
    """Each occurrence adds `weight` further ones, decaying with `time_constant`."""

    time_constant: float
    weight: float
    excitation: float


@stored(
    "background",
    "_history _memory count unexplained _counted_since at_risk_share _steady_share"
    " _modulated_rate _kernels _excited_at modulators",
)
class Background:
    def __init__(self, history: History, memory: ShortTermMemory) -> None:
        self._history, self._memory = history, memory
        self.count = self.unexplained = 0.0
        self._counted_since = 0.0
        """The `History.lived` from which `count` and `unexplained` run."""
        self.at_risk_share = 1.0
        """Of the time, the share in which it could come. Below 1 only for a state."""
        self._steady_share = 1.0
        self._modulated_rate = 0.0
        """The mean rate of all occurrences that the modulators were fitted to, if there are any."""
        self._kernels: list[HawkesKernel] = []
        self._excited_at = -math.inf
        self.modulators: list[Modulator] = []

    def note(self, time: float, unexplained: float, learning: bool) -> None:
        if learning:
            self.count += 1
            self.unexplained += unexplained
        for kernel in self._kernels:
            kernel.excitation = (
                kernel.excitation * math.exp((self._excited_at - time) / kernel.time_constant) + 1
            )
        self._excited_at = time

    def new_episode(self) -> None:
        self._excited_at = -math.inf

    def mean_rate(self) -> float:
        """Of all occurrences, explained or not."""
        return (self.count + 0.5) / (self._history.lived - self._counted_since + 1)

    def usual_rate(self) -> float:
        return (self.unexplained + 0.5) / (self._history.lived - self._counted_since + 1)

    def rate(self, now: float) -> float:
        """In the middle of the step that ends now."""
        if not (self._kernels or self.modulators):
            return self._steady_rate()
        start, span = now - self._history.grid.step / 2, FINEST_STEP / 2
        return self._expected_between(start, span) / span

    def expected(self, now: float, within: float) -> float:
        """Minus the logarithm of the chance that there is none in this time."""
        if not self.modulators:
            return self._expected_between(now, within)
        return sum(self._expected_between(now + a * within, b * within) for a, b in PARTS)

    def _steady_rate(self) -> float:
        rate, step = (
            self.usual_rate() * self._steady_share / self.at_risk_share,
            self._history.grid.step,
        )
        if self._modulated_rate:
            # A busy period raises both the modulators and the mean rate, and must count once. But
            # an event that has stopped is not refitted, so only its mean rate can follow it down.
            rate *= min(self._modulated_rate / self.mean_rate(), 2)
        # On a grid an event comes at most once a step, which leaves fewer steps without it.
        return -math.log1p(-min(rate * step, 0.99)) / step if step > FINEST_STEP else rate

    def _expected_between(self, start: float, span: float) -> float:
        count = self._steady_rate() * span
        for kernel in self._kernels if self._excited_at > -math.inf else ():
            excitation = kernel.excitation * math.exp(
                min(self._excited_at - start, 0) / kernel.time_constant
            )
            count -= kernel.weight * excitation * math.expm1(-span / kernel.time_constant)
        for modulator in self.modulators if span else ():
            last = self._memory.traces.get(modulator.name)
            lag = max(start - last.time, 0) if last else modulator.edges[-1]
            count *= (modulator.area(lag + span) - modulator.area(lag)) / span
        if self._kernels and self._excited_at > -math.inf:
            lag = max(start - self._excited_at, 0) + self._kernels[0].time_constant
            count += UNSEEN_KERNELS * math.log1p(span / lag)
        return count

    def inhibitors(self) -> list[Modulator]:
        return [each for each in self.modulators if each.quiet_for]

    def recount(self, count: int, unexplained: float, lived: float, at_risk: float) -> None:
        self.at_risk_share = min(max(at_risk / lived, 1e-3), 1.0)
        self.count, self.unexplained = count, unexplained
        self._counted_since = self._history.lived - lived

    def reshape(
        self,
        steady_share: float,
        kernels: list[HawkesKernel],
        excited_at: float,
        modulators: list[Modulator],
        mean_rate: float,
    ) -> None:
        self._steady_share, self.modulators = steady_share, modulators
        self._modulated_rate = mean_rate if modulators else 0.0
        self._kernels, self._excited_at = kernels, excited_at
