"""A quick look at every type and every delay, for the few pairs that deserve a real test."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from anticip_ros.core.default.history import RANKS, History
from anticip_ros.core.default.lattice import LONGEST_DELAY, SHORTEST_DELAY
from anticip_ros.core.default.numerics import Floats, Indices, crowding

# A float32's exponent and first three mantissa bits are a logarithmic bin, eight to the octave.
SHIFT = 20
FIRST_BIN = int(np.float32(1 / 256).view(np.int32)) >> SHIFT
BINS = 18 * 8
NUDGE = 2e-4
"""Keeps the delays of a sampling grid, which are round numbers, off the bins' edges."""
EDGES = ((FIRST_BIN + np.arange(BINS + 1, dtype=np.int32)) << SHIFT).view(np.float32) + NUDGE
WINDOWS = np.array(
    [
        (start, min(start + size, BINS))
        for size, stride, first in (
            (1, 1, 56),
            (2, 1, 16),
            (4, 2, 0),
            (8, 3, 0),
            (16, 4, 0),
            (32, 8, 0),
        )
        for start in range(first, BINS, stride)
    ]
    + [(0, stop) for stop in range(40, BINS, 4)]
).T
FEWEST_PAIRS = 5
PAIRS_PER_TYPE = 512
"""With many effects, fewer earlier occurrences of each type are looked at for each."""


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
    rate = np.float32((weights.sum() + 0.5) / max(history.lived_since(since), SHORTEST_DELAY))
    effects, weights = effects[weights > 0.05], weights[weights > 0.05]
    if len(effects) < 2:
        return []
    moments = np.concatenate([[since], effects - SHORTEST_DELAY, [history.now]])
    before = history.counts_before(rows, moments)
    ranks = min(max(PAIRS_PER_TYPE // len(effects), 2), RANKS) if len(rows) > 16 else RANKS
    lags = history.lags(rows, effects - NUDGE, before[:, 1:-1], ranks).astype(np.float32)
    cells = np.minimum(lags.view(np.int32) >> SHIFT, FIRST_BIN + BINS) * len(rows)
    cells += (np.arange(len(rows), dtype=np.int32) - FIRST_BIN * len(rows))[:, None]
    weighted = None if weights.min() == 1 else np.broadcast_to(weights, cells.shape).ravel()
    counts = np.bincount(cells.ravel(), weighted, (BINS + 1) * len(rows)).reshape(BINS + 1, -1)

    running = np.zeros((BINS + 1, len(rows)), dtype=np.float32)
    np.cumsum(counts[:BINS].astype(np.float32), axis=0, out=running[1:])
    trials = np.maximum(before[:, -1] - before[:, 0], 1).astype(np.float32)
    starts, stops, widths = _windows(history.lattice.step)
    # A window that is hit every time by chance cannot stand out.
    useful = widths.searchsorted(1 / rate)
    hits = running.take(stops[:useful], axis=0) - running.take(starts[:useful], axis=0)
    expected = widths[:useful, None] * (trials * rate)
    # No window can reach the score without passing this cheap test, and few pass it.
    enough = np.maximum(expected + np.sqrt(expected * np.float32(max(0.7 * least, 0))), 1.5)
    window, index = np.divmod(np.flatnonzero(hits > enough), len(rows))
    hits = np.minimum(hits[window, index], trials[index])
    scores = crowding(hits, expected[window, index], trials[index])
    leads: dict[int, Lead] = {}
    passed = np.flatnonzero(scores >= least)
    for best in passed[np.argsort(-scores[passed], kind="stable")].tolist():
        if (row := rows[index[best]]) not in leads:
            start, stop = starts[window[best]], stops[window[best]]
            shortest, longest = EDGES[[max(start - 3, 0), min(stop + 3, BINS)]].tolist()
            leads[row] = Lead(float(scores[best]), row, shortest, longest, float(hits[best]))
    return list(leads.values())


def partners(history: History, rows: range, effects: Floats) -> list[tuple[int, float]]:
    """The types that come once before each effect, with the mean delay, the shortest first."""
    if len(effects) < FEWEST_PAIRS:
        return []
    ahead = history.counts_before(rows, effects - SHORTEST_DELAY) - np.arange(len(effects))
    least = ahead.min(axis=1)
    # The counts of unrelated types drift apart by about twice the root of their number.
    in_step = (least > 0) & (ahead.max(axis=1) - least <= 0.8 * len(effects) ** 0.5)
    found = []
    for index in np.flatnonzero(in_step).tolist():
        causes = history.occurrences(rows[index])[least[index] - 1 :][: len(effects)]
        if (delay := float((effects - causes).mean())) < LONGEST_DELAY / 2:
            found.append((rows[index], delay))
    return sorted(found, key=lambda each: each[1])


@lru_cache(maxsize=4)
def _windows(step: float) -> tuple[Indices, Indices, Floats]:
    """Each window's first bin, end and seconds, the narrowest first. A grid point is a step."""
    points = np.floor(EDGES.astype(float) / step)
    widths = np.maximum(points[WINDOWS[1]] - points[WINDOWS[0]], 1) * step
    order = widths.argsort(kind="stable")
    return WINDOWS[0, order], WINDOWS[1, order], widths[order].astype(np.float32)
