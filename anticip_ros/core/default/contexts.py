"""The directed search for sequences: which nearby event tells a cause's hits from its misses?"""

import math
from typing import NamedTuple

import numpy as np

from anticip_ros.core.default.fitting import Trials
from anticip_ros.core.default.history import History
from anticip_ros.core.default.lattice import LONGEST_DELAY
from anticip_ros.core.default.numerics import (
    Floats,
    Indices,
    coin_evidence,
    coin_likelihood,
    spread_indices,
)
from anticip_ros.core.sequences import Sequence

OCTAVES = 14
SHORTEST_WINDOW = 1 / 16
WINDOWS = np.array(
    [(0, stop) for stop in range(1, OCTAVES + 1)]
    + [(start, start + size) for size in (1, 2) for start in range(1, OCTAVES - 1)]
).T
PRICE_FROM_ZERO, PRICE_LATER = math.log(6), math.log(120)
"""The nats that the choice of a window costs. Most sequences are "a, and then soon b"."""
MOST_TRIALS = 256


class Split(NamedTuple):
    evidence: float
    sequence: Sequence
    other: str
    helps: bool
    """Whether the cause works more often inside the sequence."""


class Contrast:
    """Some finished trials of a cause, all of them part of the context `parent`."""

    def __init__(self, history: History, trials: Trials, parent: str, contexts: list[int]) -> None:
        self._history, self._parent = history, parent
        member = np.isin(trials.context, contexts) & (trials.elapsed > 0.95)
        self.members: Indices = np.flatnonzero(member & ~np.isnan(trials.ends[parent]))
        self._moments = trials.ends[parent][self.members]
        every = trials.ends[parent][~np.isnan(trials.ends[parent])]
        self._gaps = np.diff(every, prepend=-np.inf)[every.searchsorted(self._moments)]
        ratios = trials.ratios[self.members]
        chance = trials.chances[trials.context[self.members]].mean() if len(ratios) else 0.5
        self.outcomes: Floats = chance * ratios / (1 - chance + chance * ratios)
        # A later event must come before the effect could, or it might be following the effect.
        taken = (self._moments - trials.times[self.members]).max(initial=0.0)
        self._time_left = trials.delays.quantile(0.05) - taken

    @property
    def is_mixed(self) -> bool:
        return bool(1.5 < self.outcomes.sum() < len(self.outcomes) - 1.5)

    def evidence(self, inside: Indices, sequence: Sequence) -> float:
        """The log Bayes factor for the given members working at a rate of their own."""
        price = PRICE_LATER if sequence.earliest else PRICE_FROM_ZERO
        return float(self._split_evidence(self.outcomes[inside].sum(), len(inside))) - price

    def change_evidence(self) -> float:
        """How much of any split a change of the world at some moment would explain as well."""
        count = len(self.outcomes)
        scores = self._split_evidence(self.outcomes.cumsum(), np.arange(count) + 1)
        return max(float(scores.max(initial=0.0)) - math.log(count + 1) / 2, 0.0)

    def best_splits(self, rows: range) -> list[Split]:
        """The most promising sequences with an event of these types."""
        recent = slice(-MOST_TRIALS, None)
        outcomes = self.outcomes[recent]
        lags = np.concatenate([self._lags(rows, recent, after) for after in (False, True)])
        bins = (np.log2(np.maximum(lags / SHORTEST_WINDOW, 0.6)) + 1).clip(0, OCTAVES)
        cells = (bins.astype(np.intp) + (OCTAVES + 1) * np.arange(len(lags))[:, None]).ravel()
        hits, count = (
            _in_windows(np.bincount(cells, weights, len(lags) * (OCTAVES + 1)))
            for weights in (np.tile(outcomes, len(lags)), None)
        )
        scores = coin_likelihood(hits, count) - (WINDOWS[0] > 0) * (PRICE_LATER - PRICE_FROM_ZERO)
        scores += coin_likelihood(outcomes.sum() - hits, len(outcomes) - count)
        gains = scores.max(axis=1) - coin_likelihood(outcomes.sum(), len(outcomes))
        splits = []
        for index in np.argsort(-gains, kind="stable")[:4]:
            after, row = index >= len(rows), rows[index % len(rows)]
            name = self._history.names[row]
            if gains[index] > 3 and not (after and name == self._parent):
                splits.append(self.best_window(row, bool(after)))
        return sorted(splits, key=lambda split: -split.evidence)

    def best_window(self, row: int, after: bool) -> Split:
        """The best sequence with this event, coming `after` the parent or before it."""
        lags = self._lags(range(row, row + 1), slice(None), after)[0]
        order = lags.argsort(kind="stable")
        lags, running = lags[order], np.append(0.0, self.outcomes[order].cumsum())
        near = int(lags.searchsorted(LONGEST_DELAY))
        # A cut lies between two lags that differ, and best where the outcome changes too.
        padded = np.concatenate([[-np.inf], lags[:near], [np.inf]])
        cuts = np.flatnonzero(np.diff(padded) > 1e-3)
        flips = np.abs(np.diff(self.outcomes[order][:near], prepend=9, append=9))[cuts] > 0.3
        cuts = cuts[flips] if flips.sum() > 3 else cuts
        cuts = cuts[spread_indices(len(cuts), 48)]
        count = np.maximum(cuts - cuts[:, None], 0)
        scores = self._split_evidence(np.maximum(running[cuts] - running[cuts, None], 0), count)
        scores -= np.where(cuts > 0, PRICE_LATER, PRICE_FROM_ZERO)[:, None]
        # A late window with no end is only the absence of an early one.
        bounded = (cuts[:, None] == 0) | (padded[cuts] <= 4 * padded[cuts + 1, None])
        scores = np.where((count > 0) & bounded, scores, -np.inf)
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        earliest = latest = 0.0
        if scores[first, last] > -np.inf:
            before, start = padded[cuts[first] : cuts[first] + 2]
            earliest = 0.0 if cuts[first] == 0 else max((before + start) / 2, 0.8 * start)
            end, beyond = padded[cuts[last] : cuts[last] + 2]
            latest = min((end + beyond) / 2, 2 * end + 1, self._time_left if after else np.inf)
        name = self._history.names[row]
        events = (self._parent, name) if after else (name, self._parent)
        inside = self.outcomes[order][cuts[first] : cuts[last]]
        helps = bool(inside.sum() > len(inside) * self.outcomes.sum() / max(len(lags), 1))
        sequence = Sequence(*events, float(earliest), float(latest))
        return Split(float(scores[first, last]), sequence, name, helps)

    def _lags(self, rows: range, members: slice, after: bool) -> Floats:
        history, moments = self._history, self._moments[members]
        if not after:
            lags = history.lags(rows, moments, history.counts_before(rows, moments))[0]
            # A sequence happens once for each first event, so an earlier member may have used it.
            return np.where(self._gaps[members] < 0.75 * lags, np.inf, lags)
        waits = history.waits(rows, moments)
        return np.where(waits <= self._time_left, waits, np.inf)

    def _split_evidence(self, hits: Floats | float, count: Indices | int) -> Floats:
        total, trials = self.outcomes.sum(), len(self.outcomes)
        apart = coin_evidence(hits, count) + coin_evidence(
            np.maximum(total - hits, 0), trials - count
        )
        return np.asarray(apart - coin_evidence(total, trials))


def _in_windows(counts: Floats | Indices) -> Floats:
    per_octave = counts.reshape(-1, OCTAVES + 1)
    running = np.zeros(per_octave.shape)
    running[:, 1:] = per_octave[:, :-1].cumsum(axis=1)
    return np.asarray(running[:, WINDOWS[1]] - running[:, WINDOWS[0]])
