"""The paper's random variables: counts of realizations, with a bound on their total."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count, takewhile
from operator import mul
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from anticip_ros.codec import stored
from anticip_ros.core.information import entropy, self_information
from anticip_ros.core.paper.settings import PaperSettings

Outcome = TypeVar("Outcome")

WINDOW_SHARE = 0.99


def realizations(distance: float, sigma: float, beta: float) -> int:
    """Equation 4, for a bin at `distance` from the Gaussian's centre.

    >>> [realizations(distance, sigma=3, beta=100) for distance in range(8)]
    [13, 12, 10, 8, 5, 3, 1, 0]
    """
    return int(beta / (sigma * math.sqrt(math.tau)) * math.exp(-0.5 * (distance / sigma) ** 2))


@lru_cache(maxsize=4096)
def _gaussian(centre: int, sigma: float, beta: float, bins: int) -> tuple[tuple[int, int], ...]:
    side = list(takewhile(bool, (realizations(distance, sigma, beta) for distance in count())))
    reached = range(max(0, centre - len(side) + 1), min(bins, centre + len(side)))
    return tuple((delay, side[abs(delay - centre)]) for delay in reached)


class Histogram(Generic[Outcome]):
    """Plain lists, since they beat numpy at the few dozen removals that an update makes."""

    _entropy: float | None = None

    def __init__(self, counts: Any, filled: list[Outcome], bound: int) -> None:
        self.counts = counts
        """By outcome: a list of delays or a counter of events."""
        self.filled = filled
        """The outcomes whose count is above zero."""
        self.total: int = sum(self._filled_counts())
        self._bound = bound

    def add(self, additions: Iterable[tuple[Outcome, int]], random: Random) -> None:
        """Add realizations, then forget those past the bound, each from a random filled bin."""
        counts, filled, draw = self.counts, self.filled, random.random
        for outcome, number in additions:
            if not counts[outcome]:
                filled.append(outcome)
            counts[outcome] += number
            self.total += number
        size = len(filled)
        for _ in range(self.total - self._bound):
            place = int(draw() * size)
            outcome = filled[place]
            counts[outcome] = left = counts[outcome] - 1
            if not left:
                size -= 1
                filled[place] = filled[size]
        del filled[size:]
        self.total = min(self.total, self._bound)
        self._entropy = None

    @property
    def entropy(self) -> float:
        if self._entropy is None:
            self._entropy = entropy(list(self._filled_counts()))
        return self._entropy

    def _filled_counts(self) -> Iterator[int]:
        return map(self.counts.__getitem__, self.filled)


@stored("event histogram", "counts filled total _bound")
class EventHistogram(Histogram[str]):
    """CF or CP: the events that come after an event, or before it."""

    def __init__(self, settings: PaperSettings) -> None:
        super().__init__(Counter(), [], settings.bound)

    def information(self, event: str) -> float:
        return self_information(self.counts[event], self.total)

    def discard(self, event: str) -> None:
        if number := self.counts.pop(event, 0):
            self.filled.remove(event)
            self.total -= number
            self._entropy = None


class Timing(NamedTuple):
    """A delay histogram without its initial noise, in steps."""

    masses: NDArray[np.float64]
    mean: float
    earliest: float
    latest: float
    remaining: list[float]
    """For each bin, the mass in it and after it."""

    def share_after(self, delay: float) -> float:
        """Each bin's mass lies evenly over the step around its delay."""
        position = delay + 0.5
        if position >= len(self.masses):
            return 0.0
        place = int(position)
        here, after = self.remaining[place : place + 2]
        return here + (position - place) * (after - here)


@stored("delay histogram", "counts filled total _bound _settings")
class DelayHistogram(Histogram[int]):
    """D: the steps from one event to the first occurrence of another."""

    _mean: float | None = None
    _timing: Timing | None = None

    def __init__(self, settings: PaperSettings) -> None:
        filled = list(range(settings.horizon)) if settings.noise else []
        super().__init__([settings.noise] * settings.horizon, filled, settings.bound)
        self._settings = settings

    def realize(self, delay: int, random: Random) -> None:
        settings = self._settings
        self.add(_gaussian(delay, settings.sigma, settings.beta, settings.horizon), random)
        self._mean = self._timing = None

    @property
    def mean(self) -> float:
        """Delta of equation 6."""
        if self._mean is None:
            self._mean = sum(map(mul, self.filled, self._filled_counts())) / max(1, self.total)
        return self._mean

    @property
    def timing(self) -> Timing:
        if self._timing is None:
            counts = np.array(self.counts, dtype=float)
            above_noise = np.maximum(counts - self._settings.noise, 0)
            masses = above_noise if above_noise.any() else counts + (not self.total)
            masses /= masses.sum()
            reached, tail = masses.cumsum(), (1 - WINDOW_SHARE) / 2
            first, last = reached.searchsorted([tail, 1 - tail]).tolist()
            mean = min(max(float(masses @ np.arange(len(masses))), first), last)
            remaining = [*masses[::-1].cumsum()[::-1].tolist(), 0.0]
            self._timing = Timing(masses, mean, max(0.0, first - 0.5), last + 0.5, remaining)
        return self._timing
