"""Fits a rate to weighted occurrences: a constant plus Hawkes kernels, times the modulators."""

import math

import numpy as np

from anticip_ros.core.links.background import HawkesKernel
from anticip_ros.core.links.modulation import Modulator, fit_modulator
from anticip_ros.core.links.numerics import TINY, Floats
from anticip_ros.core.links.quadrature import Quadrature
from anticip_ros.core.links.state_log import Exposure

KERNEL_EVIDENCE = 3.0
FAINTEST_PART = 0.01


class Shape:
    """Each part is fitted given the others. Modulators are keyed by their type's row."""

    def __init__(
        self,
        quadrature: Quadrature,
        weights: Floats,
        modulators: dict[int, Modulator],
        exposure: Exposure | None,
    ) -> None:
        self._quadrature, self._weights, self.modulators = quadrature, weights, dict(modulators)
        self._factors = {row: each.profile(quadrature, row) for row, each in modulators.items()}
        self._unmodulated = np.ones(len(quadrature.moments))
        self._at_risk = quadrature.at_risk(exposure) if exposure else self._unmodulated
        self._steady = 1.0
        self._kernels: list[HawkesKernel] = []

    @property
    def has_kernels(self) -> bool:
        return bool(self._kernels)

    def profile(self) -> Floats:
        return np.asarray(
            math.prod(self._factors.values(), start=self._unmodulated * self._at_risk)
        )

    def fit_kernels(self) -> None:
        """Called once. It leaves the rate steady if kernels add little."""
        quadrature, weights = self._quadrature, self._weights
        kernels, excitations = quadrature.kernels()
        basis = np.vstack([self._unmodulated, kernels])
        totals = quadrature.total(basis * self.profile()) + TINY
        rates = basis[:, : len(weights)] / totals[:, None]
        shares, portions = np.full(len(basis), 1 / len(basis)), weights / weights.sum()
        for _ in range(16):
            shares *= rates @ (portions / (shares @ rates + TINY))
        shares[0] = max(shares[0], FAINTEST_PART)
        if weights @ np.log(shares @ rates / rates[0]) >= KERNEL_EVIDENCE:
            parts = shares * (shares >= FAINTEST_PART) / totals
            self._unmodulated, self._steady = parts @ basis, float(parts[0])
            found = map(
                HawkesKernel,
                quadrature.time_constants.tolist(),
                parts[1:].tolist(),
                excitations.tolist(),
            )
            self._kernels = [each for each in found if each.weight]

    def fit_best_of(self, rows: list[int], least: float) -> None:
        """Fit these types afresh, and keep the one that gains most if it gains `least` nats."""
        for row in rows:
            self.modulators.pop(row, None)
            self._factors.pop(row, None)
        profile = self.profile()
        fits = {row: fit_modulator(self._quadrature, profile, row, self._weights) for row in rows}
        good = {row: fit for row, fit in fits.items() if fit and fit.gain >= least}
        if good:
            row = max(good, key=lambda each: good[each].gain)
            self.modulators[row] = good[row]
            self._factors[row] = good[row].profile(self._quadrature, row)

    def scaled(self) -> tuple[float, list[HawkesKernel]]:
        """The steady rate as a share of the mean, and the kernels, so that the total is right."""
        total = float(self._quadrature.total(self.profile()))
        scale = float(self._weights.sum()) / total
        kernels = [
            HawkesKernel(each.time_constant, each.weight * scale, each.excitation)
            for each in self._kernels
        ]
        return self._steady * float(self._quadrature.total(self._at_risk)) / total, kernels
