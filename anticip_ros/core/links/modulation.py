"""A modulator: an event that multiplies another's background rate, by the time since it came.

A link brings one effect. This covers what a link cannot: none for a while, or many.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.core.links.delays import average_over_steps
from anticip_ros.core.links.history import History
from anticip_ros.core.links.numerics import (
    TINY,
    Floats,
    coin_likelihood,
    distinct,
    running_sum,
    spread_indices,
    x_log_x,
)
from anticip_ros.core.links.quadrature import Quadrature
from anticip_ros.core.links.time_grid import FINEST_STEP, ROUNDING, SHORTEST_DELAY

OCTAVES = 0.0625 * 2.0 ** np.arange(15)
PROBES = 256
PROMISING = 7
"""The screening score, in nats beyond the penalty for its choice, from which a type is fitted."""
CELLS = 28
HELD_BACK = 0.5
"""Under this share of its usual rate, an event counts as prevented."""


@stored("modulator")
class Modulator(NamedTuple):
    name: str
    edges: list[float]
    """Seconds since its last occurrence, from zero."""
    areas: list[float]
    """Up to each edge, the integral of the effect's rate as a multiple of its usual one."""
    beyond: float
    """That multiple after the last edge."""
    gain: float
    """In nats."""
    quiet_for: float = 0.0
    """For how long it holds the effect back, if it does."""
    quiet_evidence: float = 0.0
    trials: int = 0

    def area(self, lag: float) -> float:
        if lag >= self.edges[-1]:
            return self.areas[-1] + self.beyond * (lag - self.edges[-1])
        cell = max(bisect_left(self.edges, lag), 1)
        share = (self.edges[cell] - lag) / (self.edges[cell] - self.edges[cell - 1])
        return self.areas[cell] - share * (self.areas[cell] - self.areas[cell - 1])

    def profile(self, quadrature: Quadrature, row: int) -> Floats:
        """The multiple at each occurrence, and its mean over each piece."""
        lags, count = quadrature.lags(row), len(quadrature.times)
        steps = np.append(np.diff(self.areas) / np.diff(self.edges), self.beyond)
        widths = np.maximum(quadrature.widths, FINEST_STEP)
        starts = (lags[count:] - widths / 2).clip(0, self.edges[-1])
        ends = starts + widths
        passed = np.interp(ends, self.edges, self.areas) - np.interp(starts, self.edges, self.areas)
        passed += self.beyond * np.maximum(ends - self.edges[-1], 0)
        at = steps[np.searchsorted(self.edges[1:], lags[:count] - ROUNDING)]
        return np.concatenate([at, passed / widths])


def promising_rows(
    quadrature: Quadrature, profile: Floats, weights: Floats, rows: range
) -> dict[int, float]:
    """The types whose last occurrence may tell where weighted occurrences leave the profile."""
    history, sample = quadrature.history, spread_indices(len(weights), PROBES)
    seen = _per_octave(history, rows, quadrature.times[sample], weights[sample])
    usual = _per_octave(history, rows, quadrature.sample(profile, PROBES), np.ones(PROBES))
    scores = coin_likelihood(seen, seen + usual).sum(axis=1)
    scores -= coin_likelihood(seen[0].sum(), seen[0].sum() + PROBES)
    least = PROMISING + math.log(len(rows))
    return {rows[i]: float(scores[i]) for i in np.flatnonzero(scores > least)}


def _per_octave(history: History, rows: range, moments: Floats, weights: Floats) -> Floats:
    lags = history.lags(rows, moments, SHORTEST_DELAY)
    bins = len(OCTAVES) + 1
    cells = OCTAVES.searchsorted(lags) + bins * np.arange(len(rows))[:, None]
    counts = np.bincount(cells.ravel(), np.tile(weights, len(rows)), bins * len(rows))
    return np.asarray(counts.reshape(-1, bins))


def fit_modulator(
    quadrature: Quadrature, profile: Floats, row: int, weights: Floats
) -> Modulator | None:
    """How the weighted occurrences depart from the profile, by the time since this type."""
    history, times, since = quadrature.history, quadrature.times, quadrature.since
    causes = history.occurrences(row, since)
    if len(causes) < 5 or history.complete_since(row) > since:
        return None
    spans = np.minimum(np.diff(causes, append=np.inf), history.room(causes))
    step = history.grid.step
    rows = range(row, row + 1)
    lags = history.lags(rows, times, SHORTEST_DELAY)[0]
    edges = _edges(spans, lags[weights > 0.3], step)
    if len(edges) < 3:
        return None
    reached = quadrature.share_before(profile, causes + np.minimum(spans, edges[:, None])).sum(
        axis=1
    )
    exposure = np.append(reached - reached[0], 1) * quadrature.lived / step + np.arange(
        len(edges) + 1
    )

    def up_to_edges(lags: Floats) -> Floats:
        cells = (edges + ROUNDING).searchsorted(lags).clip(1, None)
        return np.asarray(np.bincount(cells, weights, len(edges) + 1).cumsum())

    after = up_to_edges(lags)
    masses, optimism = average_over_steps(exposure, after)
    rates = masses / np.diff(exposure) * exposure[-1]
    gain = float(np.diff(after) @ np.log(rates)) - optimism
    areas = running_sum(rates[:-1] * np.diff(edges))
    found = Modulator(history.names[row], edges.tolist(), areas.tolist(), float(rates[-1]), gain)

    # To be listed as preventing, it must leave fewer occurrences after it than just before it,
    # which no drift or grid can fake.
    quiet = int(np.argmax(np.append(rates[:-1], np.inf) > HELD_BACK))
    before = quiet and up_to_edges(history.waits(rows, times + SHORTEST_DELAY)[0])[quiet]
    if before <= after[quiet]:
        return found
    both = after[quiet] + before
    lopsided = coin_likelihood(after[quiet], both) + both * math.log(2)
    usual = after[-1] * exposure[quiet] / exposure[-1]
    scarce = x_log_x(after[quiet]) - after[quiet] * (math.log(usual + TINY) + 1) + usual
    evidence = float(min(lopsided, scarce)) - math.log(CELLS)
    return found._replace(
        quiet_for=float(edges[quiet]), quiet_evidence=evidence, trials=len(causes)
    )


def _edges(spans: Floats, lags: Floats, step: float) -> Floats:
    """Cells over most of the spans between causes, halved for as long as a few lags are shorter."""
    coarse = np.linspace(0, 1, CELLS) ** 1.5 * np.sort(spans)[len(spans) * 9 // 10]
    fine = coarse[2] / 2.0 ** np.arange(1, 16)
    fine = fine[fine > np.sort(lags)[:5].max(initial=step)]
    return np.asarray(distinct(np.rint(np.append(coarse, fine) / step)) * step)
