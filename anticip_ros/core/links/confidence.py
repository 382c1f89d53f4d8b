"""The paper's tau and kappa for any pair, read from the kept history."""

import numpy as np

from anticip_ros.core.information import confidence, entropy, self_information
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.history import EPISODE_GAP, History
from anticip_ros.core.links.numerics import Floats, spread_indices
from anticip_ros.core.results import Relation

SAMPLES = 256
COMPANY_PAIRS = 5000
BINS_PER_WAIT = 16
CLOSENESS = 0.25
"""The width of "soon", as a share of an event's own mean gap: the paper's alpha."""


class Confidences:
    def __init__(self, history: History) -> None:
        self._history = history
        self._company: dict[tuple[int, bool], Floats] = {}

    def relation(self, cause: int, effect: int, delays: Delays | None) -> Relation:
        if min(len(self._history.occurrences(row)) for row in (cause, effect)) < 2:
            return Relation(0.0, 0.0)
        halves = self._half_kappa(cause, effect, True) + self._half_kappa(effect, cause, False)
        return Relation(self._tau(cause, effect, delays), max(halves / 2, 0.0))

    def _tau(self, cause: int, effect: int, delays: Delays | None) -> float:
        """Equation 5, against the wait for the effect from any moment.

        The paper's baseline, the effect's own gaps, would let a rhythm hide a perfect cue.
        """
        history, row = self._history, range(effect, effect + 1)
        effects = history.occurrences(effect)
        causes = self._sample(cause, history.complete_since(effect))
        phases = (np.arange(len(causes) if delays is None else SAMPLES) + 0.5) * 0.6180339887 % 1
        gaps = np.diff(effects)
        gaps = gaps[gaps < EPISODE_GAP]
        if not len(phases) or not gaps.sum() > 0:
            return 0.0
        moments, ends = phases * gaps.sum(), gaps.cumsum()
        waits = ends[ends.searchsorted(moments)] - moments
        width = max(float(waits.mean()) / BINS_PER_WAIT, history.grid.step)
        if delays is None:
            after = history.waits(row, causes)[0]
            remaining = _binned_entropy(after[after < EPISODE_GAP], width)
        else:
            reach = np.arange(-64, 65) * width + history.grid.ceil(delays.typical) + width / 2
            remaining = entropy(np.diff(delays.up_to(reach), prepend=0, append=1))
        return max(confidence(_binned_entropy(waits, width), remaining), 0.0)

    def _half_kappa(self, owner: int, other: int, future: bool) -> float:
        """One half of equation 9."""
        if (owner, future) not in self._company:
            self._company[owner, future] = self._company_of(owner, future)
        weights = self._company[owner, future]
        return confidence(entropy(weights), self_information(weights[other], weights.sum()))

    def _company_of(self, owner: int, future: bool) -> Floats:
        """CF or CP: how closely each type follows or precedes the owner, over what chance gives."""
        history, rows = self._history, range(len(self._history.names))
        moments = self._sample(owner, most=min(max(COMPANY_PAIRS // len(rows), 32), SAMPLES))
        rates = np.array(history.totals) / max(history.lived, 1e-9)
        width = CLOSENESS / rates[owner]
        lags = history.waits(rows, moments) if future else history.lags(rows, moments)
        closeness = np.exp(-0.5 * (lags / width) ** 2).sum(axis=1)
        by_chance = len(moments) * -np.expm1(-rates * width * 1.2)
        return np.asarray((closeness + 1) / (by_chance + 1))

    def _sample(self, row: int, since: float = 0.0, most: int = SAMPLES) -> Floats:
        times = self._history.occurrences(row, since)[-2 * SAMPLES :]
        return times[spread_indices(len(times), most)]


def _binned_entropy(delays: Floats, width: float) -> float:
    if not len(delays):
        return np.inf
    return entropy(np.unique(np.ceil(delays / width - 1e-3), return_counts=True)[1])
