"""A delay distribution of any shape, and its estimate from weighted delays."""

from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.core.links.numerics import (
    TINY,
    Floats,
    clamp,
    distinct,
    log_gamma,
    running_sum,
    x_log_x,
)
from anticip_ros.core.links.time_grid import LONGEST_DELAY, ROUNDING, SHORTEST_DELAY

CELLS = 16
STEP_COST = 1.0
"""The prior's penalty, in nats, for each step in the density."""
PRIOR_SHAPE = 0.5
STRAY_WEIGHT = 0.4
"""So much weight at either end is left to the tails."""
WIDE_REACH, WIDE_MARGIN = 2.0, 0.5
TAIL_SHARES = np.array([0.7, 0.25, 0.05])
TAIL_REACH = np.array([1.0, 3.0, 8.0])
TAIL_REACH_OF_DELAY = np.array([0.0, 0.01, 0.1])


@stored("delays", "edges cumulative support")
class Delays:
    """A density that is constant on each (edge, next edge]."""

    def __init__(self, edges: Floats, cumulative: Floats, support: float = 0.0) -> None:
        self.edges, self.cumulative = edges, cumulative
        self.support = support
        """The number of delays that it rests on."""
        self.rebuild()

    def rebuild(self) -> None:
        edges, cumulative = self.edges, self.cumulative
        self.densities = np.zeros(len(edges) + 1)
        self.densities[1:-1] = (cumulative[1:] - cumulative[:-1]) / (edges[1:] - edges[:-1])
        # Lists are several times quicker than arrays for one value at a time.
        self._edges: list[float] = edges.tolist()
        self._cumulative: list[float] = cumulative.tolist()
        self._densities: list[float] = self.densities.tolist()
        self.start, self.end = self._edges[0], self._edges[-1]
        self.earliest, self.typical, self.latest = (self.quantile(q) for q in (0.005, 0.5, 0.995))

    @cached_property
    def is_sharp(self) -> bool:
        """Whether nine delays in ten lie within about a tenth of the typical one."""
        return self.quantile(0.95) - self.quantile(0.05) < 0.2 * self.typical

    @property
    def interquartile_range(self) -> float:
        return self.quantile(0.75) - self.quantile(0.25)

    def density(self, delay: float) -> float:
        return self._densities[bisect_left(self._edges, delay - ROUNDING)]

    def densities_at(self, delays: Floats) -> Floats:
        return self.densities[self.edges.searchsorted(delays - ROUNDING)]

    def beyond(self, delay: float) -> float:
        """The share of delays that are longer."""
        if delay <= self.start:
            return 1.0
        if delay >= self.end:
            return 0.0
        cell = bisect_left(self._edges, delay)
        return 1 - self._cumulative[cell] + self._densities[cell] * (self._edges[cell] - delay)

    def up_to(self, delays: Any) -> Floats:
        """The share of delays that are no longer than each of these."""
        return np.asarray(np.interp(delays, self.edges, self.cumulative))

    def quantile(self, share: float) -> float:
        cell = min(max(bisect_left(self._cumulative, share), 1), len(self._edges) - 1)
        return self._edges[cell] - (self._cumulative[cell] - share) / self._densities[cell]

    def mixed(self, other: "Delays", share: float) -> "Delays":
        edges = distinct(np.concatenate([self.edges, other.edges]).round(7))
        cumulative = (1 - share) * self.up_to(edges) + share * other.up_to(edges)
        return Delays(edges, cumulative + TINY * np.arange(len(edges)), self.support)

    @classmethod
    def uniform(cls, shortest: float, longest: float) -> "Delays":
        return cls(np.array([shortest, longest]), np.array([0.0, 1.0]))


def estimate_delays(delays: Floats, weights: Floats, step: float) -> tuple[Delays, float]:
    """The distribution, and its optimism: by how many nats it overfits these delays.

    It is the posterior mean over all step functions on a few cells, so it is flat where the
    delays allow that and detailed where they demand it. Tails hold the next delay's chance of
    lying outside all of these.
    """
    order = delays.argsort()
    ticks = np.ceil((delays[order] - ROUNDING) / step)
    ranks = running_sum(weights[order])
    count = float(ranks[-1])

    def ticks_at(rank: Any) -> Any:
        return ticks[ranks[1:-1].searchsorted(rank)]

    stray, near = min(STRAY_WEIGHT, count / 4), min(2.5, count / 2)
    first, inner_first, inner_last, last = ticks_at([stray, near, count - near, count - stray])
    by_mass = ticks_at(np.arange(1, CELLS) * max(count / CELLS, 3.0))
    by_length = np.rint(first - 1 + (last - first + 1) / CELLS * np.arange(CELLS + 1))
    cuts = distinct(np.concatenate([by_length, clamp(by_mass, first, last)]))
    counts = ranks[ticks.searchsorted(cuts, side="right")]
    masses, optimism = average_over_steps(cuts, counts - counts[0])

    spacing = (last - first) / (count + 1)
    below = first - 1 - _tail_reach(max(inner_first - first, min(spacing, 0.02 * first)), first)
    above = last + _tail_reach(max(last - inner_last, min(spacing, 0.02 * last)), last)
    tail = TAIL_SHARES * 0.7 / (count + 1)
    cumulative = np.concatenate([[0], tail[::-1], masses, tail]).cumsum()
    edges = np.concatenate([below[::-1], cuts, above])
    edges = clamp(edges, SHORTEST_DELAY // step, max(LONGEST_DELAY // step, last))
    # Of edges that the limits pushed together, the innermost stays.
    kept = slice(edges.searchsorted(edges[0], side="right") - 1, edges.searchsorted(edges[-1]) + 1)
    cumulative = cumulative[kept] - cumulative[kept][0]
    return Delays(edges[kept] * step, cumulative / cumulative[-1], count), optimism


def with_wide_tails(delays: Delays) -> Delays:
    """The next of n delays lies outside them all 2 times in n + 1, and for a body, often far.

    It starts from another speed, or a radio link stalls.
    """
    wide = Delays.uniform(SHORTEST_DELAY, WIDE_REACH * delays.typical + WIDE_MARGIN)
    return delays.mixed(wide, 1 / (delays.support + 2))


def _tail_reach(spacing: float, delay: float) -> Floats:
    reach = np.maximum(TAIL_REACH * max(spacing, 1), TAIL_REACH_OF_DELAY * delay)
    return np.asarray(np.ceil(reach))


def average_over_steps(cuts: Floats, counts: Floats) -> tuple[Floats, float]:
    """Each cell's share, and the fit's optimism, from the running count at each cut."""
    total = counts[-1]
    in_cell, widths = counts[1:] - counts[:-1], cuts[1:] - cuts[:-1]
    is_block = cuts > cuts[:, None]
    inside = np.maximum(counts - counts[:, None], 0)
    length = np.maximum(cuts - cuts[:, None], 1)
    rate = PRIOR_SHAPE / max(total / 2, 1)
    shape = inside + PRIOR_SHAPE
    score = log_gamma(shape) - shape * np.log1p(rate) - inside * np.log(length)
    score += PRIOR_SHAPE * np.log(rate) - log_gamma(PRIOR_SHAPE) - STEP_COST
    # No block beats its cells fitted one by one, so measuring against those cannot overflow.
    best = running_sum(x_log_x(in_cell) - in_cell * (np.log(widths) + 1))
    block = np.exp(np.where(is_block, score - (best - best[:, None]), -np.inf))
    # The sum over chains of any number of blocks, by squaring: several times quicker than `inv`.
    paths = np.eye(len(cuts)) + block
    power = block
    for _ in range(len(widths).bit_length() - 1):
        power = power @ power
        paths += paths @ power
    density = paths[0][:, None] * block * paths[:, -1] / paths[0, -1] * shape / length
    masses = np.maximum((density.sum(axis=1) - density.sum(axis=0)).cumsum()[:-1] * widths, TINY)
    masses /= masses.sum()
    fitted = in_cell @ np.log(masses * total / widths) - total
    return masses, float(fitted - np.log(paths[0, -1]) - best[-1])
