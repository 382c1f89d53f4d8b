"""How noisy a signal is, learned as it comes."""

import math
from statistics import fmean, median

WARM_UP = 10
RATE, CATCH_UP_RATE = 0.015, 0.1
JITTER_PER_SIGMA = 1 / math.sqrt(math.pi)
"""The mean distance of a sample of white noise from the median of it and its two neighbours."""
MOST_SPIKES, SPIKE_RATE = 0.5, 0.05
"""White noise leaves that median in two samples of three. Under this share, they are spikes."""


class Noise:
    """The standard deviation of a signal's noise, where it can make a false event.

    It rests on what a median filter of three samples removes. That is nothing of a step, a ramp or
    any motion that lasts two samples, however slow the sensor. Many sensors are noisier at speed,
    so samples near the detector's edges count, and others only until there are such.
    """

    def __init__(
        self, near: tuple[float, float], usable: tuple[float, float], scale: float
    ) -> None:
        """`scale` is a size of noise that begins to matter."""
        self.sigma = 0.0
        self.level = math.nan
        """Where the signal began, once that is known."""
        self._near, self._usable, self._floor = near, usable, scale / 2
        self._samples_near = 0
        self._spikes = 0.0
        self._rate = RATE
        self.last = self._before = math.nan
        self._first: list[float] | None = []

    @property
    def is_known(self) -> bool:
        return self.level == self.level

    def stands_out(self, step: float) -> bool:
        """Whether a step to the next sample is more than noise, and than the step before it."""
        return abs(step) > 4 * self.sigma and abs(step) > 1.5 * abs(self.last - self._before)

    def update(self, value: float) -> None:
        before, last = self._before, self.last
        self._before, self.last = last, value
        sigma = self.sigma
        if self._first is not None:
            self._warm_up(self._first, value)
            return
        low, high = (before, value) if before < value else (value, before)
        middle = low if last < low else high if last > high else last
        if self._near[0] - 3 * sigma < middle < self._near[1] + 3 * sigma:
            self._samples_near += 1
        elif self._samples_near >= WARM_UP or not self._is_usable(middle, sigma):
            return
        jitter, cap = abs(last - middle) / JITTER_PER_SIGMA, 5 * sigma + self._floor
        self._spikes += SPIKE_RATE * ((jitter >= cap) - self._spikes)
        if jitter < cap:
            self.sigma += self._rate * (jitter - sigma)
            if self._rate > RATE:  # A plain mean at first, so that the first guess soon fades.
                self._rate /= 1 + self._rate
        elif self._spikes > MOST_SPIKES:
            self.sigma += CATCH_UP_RATE * (cap - sigma)

    def _is_usable(self, value: float, sigma: float) -> bool:
        return self._usable[0] - 4 * sigma < value < self._usable[1] + 4 * sigma

    def _warm_up(self, first: list[float], value: float) -> None:
        first.append(value)
        if len(first) == 2 and abs(first[0] - first[1]) < self._floor * 1e-3:
            self.level = first[0]  # No noise to speak of, so there is no need to wait.
        if len(first) == WARM_UP:
            triples = list(zip(first, first[1:], first[2:], strict=False))
            # Both are generous, since they rest on few samples. Motion inflates only the first,
            # and a spike only the second.
            bends = median(abs(a - 2 * b + c) for a, b, c in triples)
            jitter = fmean(abs(b - median((a, b, c))) for a, b, c in triples) / JITTER_PER_SIGMA
            sigma = min(bends, 3 * jitter)
            self.level = median(first[-5:])
            is_noise = sigma < 1000 * self._floor and self._is_usable(self.level, sigma / 2)
            self.sigma = sigma if is_noise else 0.0
            self._first, self._rate = None, 1 / WARM_UP
