"""How noisy a signal is, learned as it comes."""

import math
from statistics import median

WARM_UP = 10
RATE = 0.03
BENDS_IN_A_STEP = 3
BEND_PER_SIGMA = math.sqrt(6) * math.sqrt(2 / math.pi)
"""The mean size of the second difference of white noise."""


class Noise:
    """The standard deviation of a signal's noise, while it is about `low` to `high`.

    It rests on second differences, which a ramp leaves alone. A few large ones in a row are a
    step, and do not count.
    """

    def __init__(self, low: float, high: float, scale: float) -> None:
        """`scale` is a size of noise that begins to matter."""
        self.low, self.high = low, high
        self.sigma = 0.0
        self._outliers = 0
        self._rate = RATE
        self.level = math.nan
        """Where the signal began, once that is known."""
        self._floor = scale / 2
        self._last = self._before = math.nan
        self._first: list[float] | None = []

    @property
    def is_known(self) -> bool:
        return self.level == self.level

    def update(self, value: float) -> None:
        if self._first is not None:
            self._warm_up(self._first, value)
        if not self.low < value < self.high and not self._is_near(value, self.sigma):
            value = math.nan
        bend = abs(value - 2 * self._last + self._before) / BEND_PER_SIGMA
        self._before, self._last = self._last, value
        cap = 3.5 * self.sigma + self._floor
        if bend < cap:
            self._outliers = 0
            self.sigma += self._rate * (bend - self.sigma)
            if self._rate > RATE:  # A plain mean at first, so that the first guess soon fades.
                self._rate /= 1 + self._rate
        elif bend >= cap:
            self._outliers += 1
            if self._outliers > BENDS_IN_A_STEP:
                self.sigma += RATE * (cap - self.sigma)

    def _is_near(self, value: float, sigma: float) -> bool:
        return self.low - 4 * sigma < value < self.high + 4 * sigma

    def _warm_up(self, first: list[float], value: float) -> None:
        first.append(value)
        if len(first) == 2 and abs(first[0] - first[1]) < self._floor * 1e-3:
            self.level = first[0]  # No noise to speak of, so there is no need to wait.
        if len(first) == WARM_UP:
            triples = zip(first, first[1:], first[2:], strict=False)
            # Generous, since it rests on few samples.
            sigma = median(abs(a - 2 * b + c) for a, b, c in triples)
            self.level = median(first)
            is_noise = sigma < 1000 * self._floor and self._is_near(self.level, sigma / 2)
            self.sigma = sigma if is_noise else 0.0
            self._first, self._rate = None, 1 / WARM_UP
