"""Fits a rate to weighted occurrences: steady or in busy spells, times the pace that events set."""

import math

import numpy as np

from anticip_ros.core.default.background import Spell
from anticip_ros.core.default.modulation import Modulator, fit_modulator
from anticip_ros.core.default.numerics import TINY, Floats
from anticip_ros.core.default.stretch import Stretch

SPELL_EVIDENCE = 3.0
FAINTEST_PART = 0.01


class Shape:
    """Each part is fitted given the others. Modulators are keyed by their type's row."""

    def __init__(self, stretch: Stretch, weights: Floats, modulators: dict[int, Modulator]) -> None:
        self._stretch, self._weights, self.modulators = stretch, weights, dict(modulators)
        self._paces = {row: each.profile(stretch, row) for row, each in modulators.items()}
        self._unpaced = np.ones(len(stretch.moments))
        self._steady = 1.0
        self._spells: list[Spell] = []

    @property
    def has_spells(self) -> bool:
        return bool(self._spells)

    def profile(self) -> Floats:
        return np.asarray(math.prod(self._paces.values(), start=self._unpaced))

    def fit_spells(self) -> None:
        """Called once. It leaves the rate steady if spells add little."""
        stretch, weights = self._stretch, self._weights
        spells, heats = stretch.spells()
        basis = np.vstack([self._unpaced, spells])
        totals = stretch.total(basis * self.profile()) + TINY
        rates = basis[:, : len(weights)] / totals[:, None]
        shares, portions = np.full(len(basis), 1 / len(basis)), weights / weights.sum()
        for _ in range(16):
            shares *= rates @ (portions / (shares @ rates + TINY))
        shares[0] = max(shares[0], FAINTEST_PART)
        if weights @ np.log(shares @ rates / rates[0]) >= SPELL_EVIDENCE:
            parts = shares * (shares >= FAINTEST_PART) / totals
            self._unpaced, self._steady = parts @ basis, float(parts[0])
            found = map(Spell, stretch.lives.tolist(), parts[1:].tolist(), heats.tolist())
            self._spells = [each for each in found if each.weight]

    def fit_best_of(self, rows: list[int], least: float) -> None:
        """Fit these types afresh, and keep the one that gains most if it gains `least` nats."""
        for row in rows:
            self.modulators.pop(row, None)
            self._paces.pop(row, None)
        profile = self.profile()
        fits = {row: fit_modulator(self._stretch, profile, row, self._weights) for row in rows}
        good = {row: fit for row, fit in fits.items() if fit and fit.gain >= least}
        if good:
            row = max(good, key=lambda each: good[each].gain)
            self.modulators[row] = good[row]
            self._paces[row] = good[row].profile(self._stretch, row)

    def scaled(self) -> tuple[float, list[Spell]]:
        """The steady rate as a share of the mean, and the spells, so that the total is right."""
        total = float(self._stretch.total(self.profile()))
        scale = float(self._weights.sum()) / total
        spells = [Spell(each.life, each.weight * scale, each.heat) for each in self._spells]
        return self._steady * self._stretch.lived / total, spells
