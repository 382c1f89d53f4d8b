"""Shares an effect's recent occurrences among its causes and the background.

Each occurrence of a cause brings at most one effect, so this is a matching. Belief propagation
solves it (Williams and Lau, "Approximate evaluation of marginal association probabilities with
belief propagation"), in turn with new estimates of each cause's chance and delays.
"""

import math
from collections.abc import Sequence as Many
from itertools import accumulate
from typing import Any

import numpy as np

from anticip_ros.core.links.causes import Cause
from anticip_ros.core.links.censoring import SURE_HIT, Occurrences
from anticip_ros.core.links.delays import Delays, estimate_delays, with_wide_tails
from anticip_ros.core.links.numerics import (
    TINY,
    Floats,
    Indices,
    coin_likelihood,
    gaps_before,
    pairs_within,
)
from anticip_ros.core.links.time_grid import ROUNDING, SHORTEST_DELAY
from anticip_ros.core.sequences import Sequence

CANDIDATES_PER_OCCURRENCE = 12
SHARP = 10
"""A sharp cause makes its effect so many times likelier than on average."""
FAINT = 0.15
"""Of a cause's usual hazard."""
NEAR = 2.2
"""Within so many interquartile ranges of the typical delay, no tail is too faint."""
ECHO = 0.3
"""An echo's own timing scatters by less than this share of its delays' and the effect's gaps."""
DELAY_CHANGE = 10.0
"""The nats at which older delays are taken to belong to a world that has gone."""


class Trials:
    """The occurrences of one cause, with a working copy of its figures."""

    def __init__(
        self, cause: Cause, delays: Delays, occurrences: Occurrences, effects: Floats, is_own: bool
    ) -> None:
        self.cause, self.delays, self.optimism = cause, delays, 0.0
        self.occurrences, self.times, self.room = occurrences, occurrences.times, occurrences.room
        self.ends = {cause.name: self.times}
        """For each context, when each occurrence became part of it, or NaN."""
        self.context: Indices = np.zeros(len(self.times), dtype=np.intp)
        self.chances = np.array([context.fitted for context in cause.contexts])
        self.shares = self.ratios = self.offers = np.zeros(0)
        self.may_shift = True
        self.has_shifted = False
        """Whether its delays were fitted to the latest occurrences alone."""
        self.changed_at = 0.0
        """The first occurrence with new delays, if it explained most of those before."""
        self._effects = effects
        self._is_own = is_own
        self._pair()

    def join(self, index: int, other: Floats) -> None:
        """Find the occurrences of context `index`; `other` are the times of its added event."""
        context = self.cause.contexts[index]
        sequence = context.sequence
        if sequence is None or context.parent is None:
            return
        parent = self.ends[context.parent]
        members = np.flatnonzero(~np.isnan(parent))
        ends = np.full(len(parent), np.nan)
        if context.comes_after:
            firsts, seconds = _completions(parent[members], other, sequence)
            ends[members[firsts]] = other[seconds]
        else:
            _, seconds = _completions(other, parent[members], sequence)
            ends[members[seconds]] = parent[members[seconds]]
        self.ends[sequence.name] = ends
        self.context[~np.isnan(ends)] = index

    def hazards(self) -> Floats:
        return np.asarray(self.chances[self.context[self.trial]] * self.densities)

    def is_counted(self) -> Any:
        """For each occurrence, whether enough of its outcome was seen for it to be a trial."""
        return (self.elapsed > 0.5) | (self.ratios > SURE_HIT) | (not self.occurrences.is_censored)

    def is_finished(self) -> Any:
        """A state's own arrival masks the rest of a trial that brought it."""
        is_hit = (self.ratios > SURE_HIT) & self.occurrences.is_censored
        return (self.elapsed > 0.95) | is_hit

    def is_echo(self, step: float) -> bool:
        """Whether it follows the effect's last occurrence so steadily that it only marks the
        effect's own rhythm, as food does between one trial's cue and the next."""
        before = self._effects.searchsorted(self.times) - 1
        spread = self.delays.interquartile_range
        if spread < 4 * step or self._is_own or np.count_nonzero(before >= 0) < 4:
            return False
        waits = np.sort((self.times - self._effects[before])[before >= 0])
        gaps = np.sort(gaps_before(self._effects))
        scatter = waits[-1 - len(waits) // 4] - waits[len(waits) // 4]
        return bool(scatter < ECHO * min(spread, gaps[len(gaps) // 2]))

    def refit_delays(self, step: float, background: float) -> None:
        if self.shares.sum() < 1:
            return
        # A far tail that is fainter than the background would only grow by absorbing it. That
        # does no harm to an event's own bursts, which fade into the background anyway.
        hazards, delays = self.hazards(), self.delays
        faint = min(background, FAINT * float(self.shares @ hazards / self.shares.sum()))
        reach = NEAR * delays.interquartile_range
        counted = (hazards >= faint) | (np.abs(self.lags - delays.typical) < reach)
        counted |= self._is_own or self.occurrences.is_command
        if self.occurrences.exposure:  # Early arrivals leave the later delays fewer trials.
            counted |= self.lags < delays.typical
        weights = self.shares * counted * (self._since_last_change() if self.may_shift else 1)
        if weights.sum() > 0.5:
            self.delays, self.optimism = estimate_delays(self.lags, weights, step)
            if self.occurrences.is_command:
                self.delays = with_wide_tails(self.delays)
            self._pair()

    def _since_last_change(self) -> Floats:
        """1 for the pairs since delays last moved from one side of the median to the other."""
        trials = self.shares.cumsum()
        longer = (self.shares * (self.lags > self.delays.typical + ROUNDING)).cumsum()
        split = coin_likelihood(longer, trials)
        split += coin_likelihood(longer[-1] - longer, trials[-1] - trials)
        change = int(split.argmax())
        changed = split[change] - split[-1] > DELAY_CHANGE and trials[-1] - trials[change] > 3
        self.has_shifted |= changed
        if changed and not self._is_own and trials[change] > (self.effect[change] + 1) / 2:
            self.changed_at = float(self._effects[self.effect[change + 1]])
        return np.asarray(np.arange(len(trials)) > (change if changed else -1), dtype=float)

    def _pair(self) -> None:
        shortest = max(self.delays.start + ROUNDING, SHORTEST_DELAY)
        self.trial, self.effect = pairs_within(
            self.times,
            self._effects,
            shortest,
            self.delays.end + ROUNDING,
            CANDIDATES_PER_OCCURRENCE,
        )
        self.lags = self._effects[self.effect] - self.times[self.trial]
        if self.occurrences.reach is not None:
            kept = self.occurrences.can_reach(self.trial, self.lags)
            self.trial, self.effect, self.lags = (
                self.trial[kept],
                self.effect[kept],
                self.lags[kept],
            )
        self.densities = self.delays.densities_at(self.lags)
        self.elapsed = self.occurrences.seen(self.delays)
        """How much of each occurrence's delay distribution has been seen."""

    def explained(self, values: Floats) -> Floats:
        """Values of pairs, summed for each occurrence of the effect."""
        return np.bincount(self.effect, values, len(self._effects)).astype(float)


class Fit:
    def __init__(self, effects: Floats, lived: float, trials: Many[Trials], step: float) -> None:
        self.effects, self.lived, self.trials, self.step = effects, lived, list(trials), step
        claimed = sum(float(each.chances[each.context] @ each.elapsed) for each in trials)
        self.rate = (max(len(effects) - claimed, 0.05 * len(effects)) + 0.5) / lived
        """Of the occurrences that no cause explains."""
        self.unexplained: Floats = np.ones(len(effects))
        self.likelihood = 0.0

    def improve(self, reshaped: Trials, rounds: int) -> None:
        """Alternate between sharing out the occurrences and reshaping one cause's delays."""
        for _ in range(rounds):
            self.solve()
            reshaped.refit_delays(self.step, self.rate)
        self.solve()

    def solve(self, iterations: int = 4) -> None:
        count = len(self.effects)
        if not self.trials:
            self.rate = (count + 0.5) / self.lived
            self.likelihood = count * math.log(self.rate) - self.rate * self.lived
            return
        first_trial = [0, *accumulate(len(each.times) for each in self.trials)]
        first_chance = [0, *accumulate(len(each.chances) for each in self.trials)]
        parts = [
            (t.trial + i, t.context + j, t.effect, t.densities, t.elapsed, t.chances)
            for t, i, j in zip(self.trials, first_trial, first_chance, strict=False)
        ]
        trial, group, effect, density, elapsed, chances = (
            map(np.concatenate, zip(*parts, strict=True)) if len(parts) > 1 else parts[0]
        )
        vacancy = None
        for iteration in range(iterations + 1):
            chance = chances[group]
            weight, silent = chance[trial] * density, 1 - chance * elapsed
            if vacancy is None:
                vacancy = 1 / (self.rate + (np.bincount(effect, weight, count)[effect] - weight))
            silence = silent[trial]
            for _ in range(2):
                bid = weight * vacancy
                offer = weight / (silence + (np.bincount(trial, bid, len(group))[trial] - bid))
                offers = np.bincount(effect, offer, count)
                vacancy = 1 / (self.rate + (offers[effect] - offer))
            rates = self.rate + offers
            self.unexplained, share = self.rate / rates, offer / rates[effect]
            if iteration < iterations:
                hits = np.minimum(np.bincount(trial, share, len(group)), 1)
                misses = (1 - hits) * elapsed * (1 - chance) / silent
                worked = np.bincount(group, hits, len(chances))
                chances = (worked + 0.3) / (worked + np.bincount(group, misses, len(chances)) + 0.6)
                self.rate = (float(self.unexplained.sum()) + 0.5) / self.lived

        self.likelihood = float(
            np.log(silent + np.bincount(trial, weight * vacancy, len(group))).sum()
            + np.log(rates).sum()
            - np.log1p(offer * vacancy).sum()
            - self.rate * self.lived
        )
        ratios = np.bincount(trial, density * vacancy, len(group)) + (1 - elapsed) + TINY
        pair = 0
        for index, each in enumerate(self.trials):
            pairs = slice(pair, pair := pair + len(each.trial))
            each.shares, each.offers = share[pairs], offer[pairs]
            each.ratios = ratios[first_trial[index] : first_trial[index + 1]]
            each.chances = chances[first_chance[index] : first_chance[index + 1]]

    def without(self, left_out: Many[Trials]) -> tuple[Floats, float]:
        """How unexplained each occurrence would be without these causes, and their rate."""
        others, unexplained = np.zeros(len(self.effects)), self.unexplained
        for each in self.trials:
            if each in left_out:
                unexplained = unexplained + each.explained(each.shares)
            else:
                others += each.explained(each.offers)
        rate = self.rate
        for _ in range(3 if left_out else 0):
            rate = float(unexplained.sum() + 0.5) / self.lived
            unexplained = rate / (rate + others)
        return unexplained, rate

    def vague(self) -> list[Trials]:
        """The causes that claim occurrences without making them much likelier than on average."""
        bar = math.log(SHARP * (len(self.effects) + 0.5) / self.lived)
        return [
            each for each in self.trials if each.shares @ (np.log(each.hazards() + TINY) - bar) < 0
        ]


def _completions(firsts: Floats, seconds: Floats, sequence: Sequence) -> tuple[Indices, Indices]:
    """The index of both events for each time that the sequence happened."""
    first = firsts.searchsorted(seconds) - 1
    lags = seconds - np.append(firsts, -np.inf)[first]
    second = np.flatnonzero((lags >= sequence.earliest) & (lags <= sequence.latest))
    once = np.diff(first[second], prepend=-1) > 0
    return first[second][once], second[once]
