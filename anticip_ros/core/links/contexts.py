"""The directed search for sequences: which nearby event tells a cause's hits from its misses?"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from anticip_ros.core.links.fitting import Trials
from anticip_ros.core.links.history import History
from anticip_ros.core.links.numerics import (
    Floats,
    Indices,
    clamp,
    coin_evidence,
    coin_likelihood,
    gaps_before,
    spread_indices,
)
from anticip_ros.core.links.time_grid import LONGEST_DELAY, SHORTEST_DELAY
from anticip_ros.core.sequences import Sequence

OCTAVES = 14
SHORTEST_WINDOW = 1 / 16
_ONE_OCTAVE = np.eye(OCTAVES + 1)
FROM_ZERO = _ONE_OCTAVE.cumsum(axis=1)[:, :-1]
LATER = np.hstack([_ONE_OCTAVE[:, 1:-2], _ONE_OCTAVE[:, 1:-2] + _ONE_OCTAVE[:, 2:-1]])
"""[octave, window]: 1 where the octave is part of the window."""
NEVER = 10 * LONGEST_DELAY
SPLITS_REFINED = 3
PENALTY_FROM_ZERO, PENALTY_LATER = math.log(6), math.log(120)
"""The penalty, in nats, for choosing a window. Most sequences are "a, and then soon b"."""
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
        member = (trials.context[:, None] == contexts).any(axis=1) & trials.is_finished()
        self.members: Indices = np.flatnonzero(member & ~np.isnan(trials.ends[parent]))
        self._moments = trials.ends[parent][self.members]
        every = trials.ends[parent][~np.isnan(trials.ends[parent])]
        self._gaps = gaps_before(every)[every.searchsorted(self._moments)]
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
        penalty = PENALTY_LATER if sequence.earliest > SHORTEST_DELAY else PENALTY_FROM_ZERO
        return float(self._split_evidence(self.outcomes[inside].sum(), len(inside))) - penalty

    def change_evidence(self) -> float:
        """How much of any split a change of the world at some moment would explain as well."""
        count = len(self.outcomes)
        scores = self._split_evidence(self.outcomes.cumsum(), np.arange(count) + 1)
        return max(float(scores.max(initial=0.0)) - math.log(count + 1) / 2, 0.0)

    def best_splits(self, rows: range, least: Callable[[str], float]) -> list[Split]:
        """The most promising sequences with one of these types, if a rough score passes `least`."""
        recent = slice(-MOST_TRIALS, None)
        outcomes = self.outcomes[recent]
        worked, trials = float(outcomes.sum()), len(outcomes)
        unsplit = float(coin_likelihood(worked, trials))
        bars = [least(self._history.names[row]) for row in rows]
        if -unsplit <= min(bars):
            return []  # Even a perfect split of so few would not do.
        before, after = self._lags(rows, recent)
        lags = np.concatenate([before, after])
        # A sequence happens once for each first event, so an earlier member may have used it up.
        earlier = np.concatenate([before - self._gaps[recent], np.full_like(after, -1.0)])
        cells = _octaves(lags) + (OCTAVES + 1) * np.arange(len(lags))[:, None]
        gains, size = np.zeros(len(lags)), len(lags) * (OCTAVES + 1)
        for windows, counted, penalty in (
            (FROM_ZERO, earlier < 0, 0.0),
            (LATER, earlier < 0.7 * lags, PENALTY_LATER - PENALTY_FROM_ZERO),
        ):
            hits, count = (
                np.bincount(cells.ravel(), each.ravel(), size).reshape(len(lags), -1) @ windows
                for each in (counted * outcomes, counted)
            )
            scores = coin_likelihood(hits, count) + coin_likelihood(worked - hits, trials - count)
            gains = np.maximum(gains, scores.max(axis=1) - unsplit - penalty)
        splits = []
        for index in np.argsort(-gains, kind="stable")[:SPLITS_REFINED]:
            later, row = bool(index >= len(rows)), rows[index % len(rows)]
            name = self._history.names[row]
            if gains[index] > bars[index % len(rows)] and not (later and name == self._parent):
                splits.append(self.best_window(row, later))
        return splits

    def best_window(self, row: int, after: bool) -> Split:
        """The best sequence with this event, coming `after` the parent or before it."""
        name = self._history.names[row]
        events = (self._parent, name) if after else (name, self._parent)
        lags = self._lags(range(row, row + 1), slice(None))[after][0]
        order = lags.argsort(kind="stable")[: np.count_nonzero(lags < LONGEST_DELAY)]
        if not len(order):
            return Split(-math.inf, Sequence(*events, 0.0, 0.0), name, False)
        lags, outcomes = lags[order], self.outcomes[order]
        earlier = np.full(len(lags), -1.0) if after else lags - self._gaps[order]

        # A window opens and closes between two lags that differ.
        stops = np.flatnonzero(np.diff(lags, append=np.inf) > 1e-3)
        openings = np.flatnonzero(np.diff(lags, prepend=lags[0]) > 1e-3)
        flips = np.abs(outcomes[openings] - outcomes[openings - 1]) > 0.3
        openings = openings[flips][spread_indices(int(flips.sum()), 16)]
        starts = np.append(
            0.0, np.maximum((lags[openings - 1] + lags[openings]) / 2, 0.8 * lags[openings])
        )
        inside = (earlier < starts[:, None]) & (lags >= starts[:, None])
        hits, count = ((each.cumsum(axis=1))[:, stops] for each in (inside * outcomes, inside))
        scores = self._split_evidence(hits, count) - PENALTY_LATER
        scores[0] += PENALTY_LATER - PENALTY_FROM_ZERO
        # A late window with no end is only the absence of an early one.
        scores[1:][lags[stops] > 4 * starts[1:, None]] = -np.inf
        scores[count == 0] = -np.inf
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        end, beyond = np.append(lags, np.inf)[stops[last] : stops[last] + 2]
        latest = min((end + beyond) / 2, 2 * end + 1, self._time_left if after else np.inf)
        helps = bool(hits[first, last] > count[first, last] * self.outcomes.mean())
        sequence = Sequence(*events, float(starts[first]), float(latest))
        return Split(float(scores[first, last]), sequence, name, helps)

    def _lags(self, rows: range, members: slice) -> tuple[Floats, Floats]:
        """[type, member]: the time since the last occurrence, and to the next that is in time."""
        lags, waits = self._history.around(rows, self._moments[members])
        return np.minimum(lags, NEVER), np.where(waits <= self._time_left, waits, NEVER)

    def _split_evidence(self, hits: Floats | float, count: Indices | int) -> Floats:
        total, trials = self.outcomes.sum(), len(self.outcomes)
        apart = coin_evidence(hits, count) + coin_evidence(
            np.maximum(total - hits, 0), trials - count
        )
        return np.asarray(apart - coin_evidence(total, trials))


def _octaves(lags: Floats) -> Indices:
    return np.asarray(np.frexp(clamp(lags / SHORTEST_WINDOW, 0.5, 2 ** (OCTAVES - 1)))[1])
