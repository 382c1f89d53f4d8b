"""The evidence that an effect comes more often in some window after a cause than by chance."""

import math
from typing import Any, NamedTuple

import numpy as np

from anticip_ros.core.links.censoring import Occurrences
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.history import History
from anticip_ros.core.links.numerics import (
    TINY,
    Floats,
    clamp,
    crowding,
    gaps_before,
    pairs_within,
    running_sum,
    spread_indices,
)
from anticip_ros.core.links.time_grid import FINEST_STEP, ROUNDING, SHORTEST_DELAY

WINDOWS_PER_WIDTH = 25
"""With the window's sharpness, how many windows a search over all delays has in effect tried."""
CONTROLS = 1600
NARROW = 0.15
"""The seconds under which a window may fit between the samples of a sensor."""
BURST = 0.1
"""Occurrences closer than this share of their mean gap are one occasion."""
MOST_PER_OCCASION = 4.5


class Finding(NamedTuple):
    evidence: float
    """In nats, less the penalty for the choice of the window."""
    shortest: float = 0.0
    longest: float = 0.0
    chance: float = 0.0


NOTHING = Finding(-math.inf)


class Baseline:
    """An effect's occurrences, each weighted by how far other causes leave it unexplained."""

    def __init__(self, history: History, effects: Floats, unexplained: Floats, rate: float) -> None:
        self._history, self._effects, self._unexplained = history, effects, unexplained
        self._rate = rate
        self._running = running_sum(unexplained)

    def scaled(self, factor: float) -> "Baseline":
        return Baseline(self._history, self._effects, self._unexplained, self._rate * factor)

    def weigh(
        self, occurrences: Occurrences, shortest: float, longest: float, enough: float
    ) -> Finding:
        """The best window within these delays. Evidence under `enough` is an upper bound."""
        if occurrences.is_censored:
            occurrences = occurrences.only(self._could_be_hit(occurrences, shortest, longest))
        causes, window = occurrences.times, self._best_window(occurrences, shortest, longest)
        if window is None:
            return NOTHING
        start, end, width = window
        if occurrences.is_command:
            width = max(width, NARROW)
        hits = self.hits(occurrences, start, end)
        # A window that is still open counts once it has been hit, and else for the part seen.
        seen = np.maximum(_seen(occurrences, start, end), hits)
        # Occurrences in a burst share their window, and count as one trial between them.
        weights = np.minimum(gaps_before(causes) / width, 1)
        count, trials = float(weights @ hits), float(weights @ seen)
        penalty = search_penalty(width, end)
        by_chance = -math.expm1(-self._rate * width)
        if _excess(count, trials, by_chance) - penalty >= enough and not occurrences.is_command:
            control = self._control(occurrences, start, end) * width / (end - start)
            by_chance = max(by_chance, control)
            if width < NARROW:
                # Sharpness that the controls share gives no evidence, so it is not penalised.
                penalty = search_penalty(by_chance / self._rate, end)
        chance = (count / max(trials, TINY) - by_chance) / max(1 - by_chance, TINY)
        # One burst that happens to meet another is a single occasion, however many hits it makes.
        pause = BURST * self._history.lived_since(causes[0]) / len(causes)
        occasions = max(int(np.count_nonzero(gaps_before(causes[hits > 0.1]) > pause)), 1)
        evidence = min(_excess(count, trials, by_chance) - penalty, MOST_PER_OCCASION * occasions)
        return Finding(evidence, start, end, chance)

    def hits(self, occurrences: Occurrences, start: float, end: float) -> Floats:
        """For each occurrence of a cause, how much of an effect it has in this window."""
        moments, reach = occurrences.times, occurrences.reach
        start = max(start, SHORTEST_DELAY)
        before, through = (
            self._running[self._effects.searchsorted(moments + (delay + ROUNDING))]
            for delay in (start, end if reach is None else clamp(reach, start, end))
        )
        return np.asarray(np.minimum(through - before, 1))

    def _could_be_hit(self, occurrences: Occurrences, start: float, end: float) -> Any:
        return _seen(occurrences, start, end) + self.hits(occurrences, start, end) > 1e-6

    def _best_window(
        self, occurrences: Occurrences, shortest: float, longest: float
    ) -> tuple[float, float, float] | None:
        """Start, end, and the width allowing for the edges having been fitted to the delays."""
        causes, step = occurrences.times, self._history.grid.step
        cause, effect = pairs_within(
            causes, self._effects, max(shortest, SHORTEST_DELAY), longest + ROUNDING, 12
        )
        if occurrences.reach is not None:
            kept = occurrences.can_reach(cause, self._effects[effect] - causes[cause])
            cause, effect = cause[kept], effect[kept]
        if len(cause) < 2:
            return None
        ticks = np.ceil((self._effects[effect] - causes[cause] - ROUNDING) / step)
        order = ticks.argsort()
        ticks, running = ticks[order], running_sum(self._unexplained[effect][order])
        # Edges go where the weight is, and not where occurrences are explained already.
        marks = ticks[running[1:-1].searchsorted(running[-1] * _EDGE_SHARES)]
        counts = (
            running[ticks.searchsorted(marks, "right")] - running[ticks.searchsorted(marks), None]
        )
        counts = np.maximum(counts * (marks >= marks[:, None]), 1 + 1e-3)
        widths = (np.abs(marks - marks[:, None]) * (counts + 1) / (counts - 1) + 1) * step
        expected = len(causes) * self._rate * widths
        scores = crowding(np.minimum(counts, len(causes)), expected, len(causes))
        scores = np.where(scores > 0, scores + np.log(widths), -np.inf)
        first, last = divmod(int(scores.argmax()), len(marks))
        if scores[first, last] == -np.inf:
            return None
        return (marks[first] - 1) * step, marks[last] * step, widths[first, last]

    def _control(self, occurrences: Occurrences, start: float, end: float) -> float:
        """How often the window is hit from moments like the cause's, at which it did not occur.

        They lie a gap of either event away from real ones, so they share whatever sampling grid,
        drift or pauses the two have.
        """
        causes = occurrences.times
        anchors = causes[spread_indices(len(causes), CONTROLS // 8)]
        width, step = end - start, self._history.grid.step
        if width < NARROW:
            gaps = np.concatenate([np.diff(causes), np.diff(self._effects)])
            # A gap carries the jitter of two more samples.
            blur = width / 2 if step == FINEST_STEP else 0.0
            start, end = start - blur, end + blur
        else:
            # Whole gaps would keep the phase of a rhythm, and take it for chance.
            gaps = np.abs(np.concatenate([np.diff(causes, 2), np.diff(self._effects, 2)]))
            gaps *= np.arange(len(gaps)) % 2 + 1
        gaps = gaps[gaps > end - start]
        gaps = gaps[spread_indices(len(gaps), CONTROLS // (2 * len(anchors)))]
        moments = (np.concatenate([gaps, -gaps])[:, None] + anchors).ravel()
        moments = moments[(moments >= causes[0]) & (self._history.room(moments) >= end)]
        reach = min(end - start, NARROW) - ROUNDING
        moments = moments[
            causes.searchsorted(moments - reach) == causes.searchsorted(moments + reach)
        ]
        if occurrences.exposure:
            moments = moments[occurrences.exposure.is_at_risk(moments + start)]
        hits = float(self.hits(Occurrences(moments, moments), start, end).sum())
        # Biased upwards, and smoothed so that a few controls cannot give 0 or 1.
        return (hits + math.sqrt(hits) / 2 + 0.5) / (len(moments) + 40)


_EDGE_SHARES = np.array([0.001, 0.02, *np.linspace(0.05, 0.95, 16), 0.98, 0.999])


def _seen(occurrences: Occurrences, start: float, end: float) -> Floats:
    if occurrences.exposure:
        return occurrences.seen(Delays.uniform(start, end))
    return np.asarray(clamp((occurrences.room - start) / (end - start), 0, 1))


def search_penalty(width: float, longest: float) -> float:
    """The penalty, in nats, for having searched for a window this sharp."""
    return math.log(WINDOWS_PER_WIDTH * max(longest / width, 1))


def _excess(hits: float, trials: float, by_chance: float) -> float:
    """The log-likelihood ratio of the hit rate seen against the one by chance, if it is higher."""
    if hits <= trials * min(by_chance, 1):
        return 0.0
    misses = max(trials - hits, TINY)
    return hits * math.log(hits / (trials * by_chance)) + misses * math.log(
        misses / (trials * (1 - by_chance))
    )
