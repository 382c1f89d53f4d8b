"""A quick look at every type and every delay, for the few pairs that deserve a real test."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from anticip_ros.core.default.history import RANKS, History
from anticip_ros.core.default.lattice import LONGEST_DELAY, SHORTEST_DELAY
from anticip_ros.core.default.numerics import Floats, crowding

BINS_PER_OCTAVE = 8
BINS = math.ceil(BINS_PER_OCTAVE * math.log2(LONGEST_DELAY / SHORTEST_DELAY))
EDGES = SHORTEST_DELAY * 1.001 * 2 ** (np.arange(BINS + 1) / BINS_PER_OCTAVE)
"""Just off round numbers, on which the delays of a sampling grid would lie."""
WINDOWS = np.array(
    [
        (start, min(start + size, BINS))
        for size in (1, 2, 4, 8, 16, 32)
        for start in range(0, BINS, max(1, size // 3))
    ]
    + [(0, stop) for stop in range(40, BINS, 4)]
).T


class Lead(NamedTuple):
    score: float
    row: int
    shortest: float
    longest: float
    hits: float


def screen(
    history: History, rows: range, effects: Floats, weights: Floats, since: float, least: float
) -> list[Lead]:
    """Each type's most crowded window before the weighted effects, if it scores `least` nats."""
    moments = np.concatenate([[since], effects - SHORTEST_DELAY, [history.now]])
    before = history.counts_before(rows, moments)
    trials = np.maximum(before[:, -1:] - before[:, :1], 1).astype(np.float32)
    lags = history.lags(rows, effects, before[:, 1:-1], RANKS).astype(np.float32)
    bins = np.log2(lags * np.float32(1 / EDGES[0])) * np.float32(BINS_PER_OCTAVE)
    cells = bins.clip(0, BINS).astype(np.intp) + (BINS + 1) * np.arange(len(rows))[:, None]
    weighted = np.broadcast_to(weights, cells.shape).ravel()
    counts = np.bincount(cells.ravel(), weighted, len(rows) * (BINS + 1)).reshape(len(rows), -1)

    running = np.zeros((BINS + 1, len(rows)), dtype=np.float32)
    running[1:] = counts[:, :BINS].cumsum(axis=1).T
    hits = np.minimum(running[WINDOWS[1]] - running[WINDOWS[0]], trials.T)
    rate = np.float32((weights.sum() + 0.5) / max(history.lived_since(since), SHORTEST_DELAY))
    expected = _widths(history.lattice.step) * (trials.T * rate)
    scores = crowding(hits, expected, trials.T)
    best = scores.argmax(axis=0)
    leads = [
        Lead(
            float(scores[best[index], index]),
            rows[index],
            float(EDGES[max(WINDOWS[0, best[index]] - 3, 0)]),
            float(EDGES[min(WINDOWS[1, best[index]] + 3, BINS)]),
            float(hits[best[index], index]),
        )
        for index in np.flatnonzero(scores.max(axis=0) >= least)
    ]
    return sorted(leads, reverse=True)


@lru_cache(maxsize=4)
def _widths(step: float) -> Any:
    """The seconds that each window stands for: on a grid, a step for each point in it."""
    points = np.floor(EDGES / step)
    widths = np.maximum(points[WINDOWS[1]] - points[WINDOWS[0]], 1) * step
    return widths.astype(np.float32)[:, None]
