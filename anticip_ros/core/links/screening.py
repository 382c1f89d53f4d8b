"""A quick look at every type and every delay, for the few pairs that deserve a real test."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from anticip_ros.core.links.history import RANKS, History
from anticip_ros.core.links.numerics import Floats, Indices, crowding
from anticip_ros.core.links.time_grid import LONGEST_DELAY, SHORTEST_DELAY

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


class Candidate(NamedTuple):
    score: float
    row: int
    shortest: float
    longest: float
    hits: float


def screen(
    history: History, rows: range, effects: Floats, weights: Floats, since: float, least: float
) -> list[Candidate]:
    """Each type's most crowded window before the weighted effects, if it scores `least` nats."""
    rate = (float(weights.sum()) + 0.5) / max(history.lived_since(since), SHORTEST_DELAY)
    counted = weights > 0.05
    effects, weights = effects[counted], weights[counted]
    if len(effects) < 2:
        return []
    moments = np.concatenate([[since], effects - SHORTEST_DELAY, [history.now]])
    before = history.counts_before(rows, moments)
    trials = np.maximum(before[:, -1] - before[:, 0], 1).astype(np.float32)
    running = _running_counts(history, rows, effects, weights, before[:, 1:-1])

    starts, stops, widths = _windows(history.grid.step)
    # A window that is hit every time by chance cannot stand out.
    useful = widths[:, 0].searchsorted(np.float32(1 / rate))
    hits = running.take(stops[:useful], axis=0)
    hits -= running.take(starts[:useful], axis=0)
    # No window can reach the score without beating its mean by so many roots of it. Few do.
    per_second = trials * np.float32(rate)
    enough = widths[:useful] @ np.array([per_second, np.sqrt(per_second * max(0.7 * least, 0.0))])
    window, index = np.divmod(((hits > enough) & (hits > 1.5)).ravel().nonzero()[0], len(rows))
    hits = np.minimum(hits[window, index], trials[index])
    scores = crowding(hits, widths[window, 0] * per_second[index], trials[index])

    candidates: dict[int, Candidate] = {}
    passed = (scores >= least).nonzero()[0]
    passed = passed[(-scores[passed]).argsort(kind="stable")]
    for best, row in zip(passed.tolist(), (index[passed] + rows.start).tolist(), strict=True):
        if row not in candidates:
            start, stop = starts[window[best]], stops[window[best]]
            shortest, longest = EDGES[[max(start - 3, 0), min(stop + 3, BINS)]].tolist()
            candidates[row] = Candidate(
                float(scores[best]), row, shortest, longest, float(hits[best])
            )
    return list(candidates.values())


def _running_counts(
    history: History, rows: range, effects: Floats, weights: Floats, before: Indices
) -> Floats:
    """[edge, type]: the weight of the delays under each edge, plus a constant for each type."""
    ranks = min(max(PAIRS_PER_TYPE // len(effects), 2), RANKS) if len(rows) > 16 else RANKS
    # In place and a rank at a time: large temporaries cost more in page faults than in sums.
    lags, ends = np.empty((ranks, *before.shape), dtype=np.float32), effects - NUDGE
    for rank, times in enumerate(history.backwards(rows, before, ranks)):
        lags[rank] = np.subtract(ends, times, out=times)
    cells = np.minimum(lags, EDGES[-1], out=lags).view(np.int32)
    cells >>= SHIFT
    cells += (np.arange(len(rows), dtype=np.int32) * (BINS + 2) + 1 - FIRST_BIN)[:, None]
    weighted = None if weights.min() == 1 else np.full(cells.shape, weights).ravel()
    counts = np.bincount(cells.ravel(), weighted, (BINS + 2) * len(rows))
    return np.asarray(counts.cumsum().reshape(len(rows), -1).T.astype(np.float32, order="C"))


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
    """Each window's first bin, its end, and its seconds beside their root, the narrowest first.

    A grid point counts as a step.
    """
    points = np.floor(EDGES.astype(float) / step)
    widths = np.maximum(points[WINDOWS[1]] - points[WINDOWS[0]], 1) * step
    order = widths.argsort(kind="stable")
    with_roots = np.column_stack([widths, np.sqrt(widths)]).astype(np.float32)
    return WINDOWS[0, order], WINDOWS[1, order], with_roots[order]
