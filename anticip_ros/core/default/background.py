"""The rate of an event when no cause brings it: steady, in busy spells, or paced by another."""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from anticip_ros.core.default.history import History
from anticip_ros.core.default.lattice import FINEST_STEP
from anticip_ros.core.default.modulation import Modulator
from anticip_ros.core.default.numerics import TINY, Floats
from anticip_ros.core.memory import ShortTermMemory

SPELLS = np.linspace(0, 1, 6)
SHORTEST_SPELL, LONGEST_SPELL = 0.03, 12.0
"""In mean gaps of the event. Shorter ones are tried too if a quarter of its gaps are."""
MOST_PACE_IN_SPELL = 3.0
SPELL_EVIDENCE = 3.0


@dataclass(slots=True)
class Spell:
    """Each occurrence adds `weight` further ones, spread over the next `life` seconds or so."""

    life: float
    weight: float
    heat: float


class Background:
    def __init__(self, history: History, memory: ShortTermMemory) -> None:
        self._history, self._memory = history, memory
        self.count = self.unexplained = 0.0
        self._counted_since = 0.0
        """The `History.lived` from which `count` and `unexplained` run."""
        self._steady_share = 1.0
        self._spells: list[Spell] = []
        self._heated_at = -math.inf
        self.modulator: Modulator | None = None

    def note(self, time: float, unexplained: float, learning: bool) -> None:
        if learning:
            self.count += 1
            self.unexplained += unexplained
        for spell in self._spells:
            spell.heat = spell.heat * math.exp((self._heated_at - time) / spell.life) + 1
        self._heated_at = time

    def new_episode(self) -> None:
        self._heated_at = -math.inf

    def mean_rate(self) -> float:
        """Of all occurrences, explained or not."""
        return (self.count + 0.5) / (self._history.lived - self._counted_since + 1)

    def usual_rate(self) -> float:
        return (self.unexplained + 0.5) / (self._history.lived - self._counted_since + 1)

    def rate(self, now: float) -> float:
        return self.expected(now, FINEST_STEP) / FINEST_STEP

    def expected(self, now: float, within: float) -> float:
        """Minus the logarithm of the chance that there is none in this time."""
        rate, step = self.usual_rate() * self._steady_share, self._history.lattice.step
        if step > FINEST_STEP:
            # On a grid an event comes at most once a step, which leaves fewer steps without it.
            rate = -math.log1p(-min(rate * step, 0.99)) / step
        busy, pace = 0.0, 1.0
        for spell in self._spells if self._heated_at > -math.inf else ():
            heat = spell.heat * math.exp((self._heated_at - now) / spell.life)
            busy -= spell.weight * heat * math.expm1(-within / spell.life)
        if (modulator := self.modulator) and within:
            last = self._memory.traces.get(modulator.name)
            lag = now - last.time if last else modulator.edges[-1]
            pace = (modulator.area(lag + within) - modulator.area(lag)) / within
        # How busy a spell is, is itself uncertain, and that leaves more chance of silence.
        return rate * within * pace + 2 * math.log1p(busy * min(pace, MOST_PACE_IN_SPELL) / 2)

    def inhibitor(self) -> Modulator | None:
        return self.modulator if self.modulator and self.modulator.quiet_for else None

    def recount(self, count: int, unexplained: float, lived: float) -> None:
        self.count, self.unexplained = count, unexplained
        self._counted_since = self._history.lived - lived

    def fit_spells(self, times: Floats, unexplained: Floats, lived: float) -> Floats:
        """Fit the busy spells. Returns how much of each occurrence is left to the steady rate."""
        gaps, mean = np.sort(np.diff(times)), lived / len(times)
        shortest = min(
            max(gaps[len(gaps) // 4], 5 * self._history.lattice.step), SHORTEST_SPELL * mean
        )
        lives = shortest * (LONGEST_SPELL * mean / shortest) ** SPELLS
        scaled = (times - times[0]) / lives[:, None]
        heats = np.exp(np.logaddexp.accumulate(scaled, axis=1) - scaled)
        rates = np.vstack([np.full(len(times), len(times) / lived), (heats - 1) / lives[:, None]])
        total = float(unexplained.sum()) + TINY
        weights = np.full(len(rates), total / len(times) / len(rates))
        for _ in range(12):
            weights *= rates @ (unexplained / (weights @ rates + TINY)) / len(times)
        fitted = weights @ rates + TINY
        if unexplained @ np.log(fitted * lived / total) < SPELL_EVIDENCE:
            self._steady_share, self._spells = 1.0, []
            return unexplained
        self._steady_share = max(float(weights[0] / weights.sum()), 0.01)
        found = zip(lives.tolist(), weights[1:].tolist(), heats[:, -1].tolist(), strict=True)
        self._spells = [Spell(*each) for each in found if each[1] > 0.01 * weights.sum()]
        return np.asarray(unexplained * np.minimum(1.5 * total / lived / fitted, 1))

    def state(self) -> list[Any]:
        rates = [self.count, self.unexplained, self._counted_since, self._steady_share]
        spells = [astuple(spell) for spell in self._spells]
        return [rates, spells, self._heated_at, self.modulator]

    def restore(self, state: list[Any]) -> None:
        rates, spells, self._heated_at, modulator = state
        self.count, self.unexplained, self._counted_since, self._steady_share = rates
        self._spells = [Spell(*spell) for spell in spells]
        self.modulator = modulator and Modulator(*modulator)
