"""What every step of revising an effect's causes starts from: its recent history, fitted."""

import math
from collections.abc import Iterable

import numpy as np

from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.effects import Effect
from anticip_ros.core.links.fitting import Fit, Trials
from anticip_ros.core.links.network import Network
from anticip_ros.core.links.reliability import Reliability
from anticip_ros.core.links.time_grid import ROUNDING, SHORTEST_DELAY
from anticip_ros.core.method import Method

ENOUGH_TRIALS = 10
"""Once history has been dropped, what is known outweighs fewer trials than this."""


class Refit:
    span = 256
    """How many of an effect's latest occurrences are fitted."""

    def __init__(self, method: Method, network: Network, effect: Effect, now: float) -> None:
        self._method, self._network, self._effect, self._now = method, network, effect, now
        self._history = history = network.history
        contexts = (context for cause in effect.causes.values() for context in cause.contexts)
        rows = [effect.row, *map(self._added_row, contexts)]
        self._since = max(effect.changed_at, *map(history.complete_since, rows))
        self._effects = history.occurrences(effect.row, self._since)
        if len(self._effects) > self.span:
            self._since, self._effects = self._effects[-self.span - 1], self._effects[-self.span :]
        self._is_partial = self._since > 0
        self._lived = max(history.lived_since(self._since), SHORTEST_DELAY)
        self._trials = {name: self._trials_of(cause) for name, cause in effect.causes.items()}
        self._fit = self._fit_of(self._trials.values())

        types = max(len(history.names), 4)
        self._admit = math.log(types) + 0.5
        """The evidence at which one of so many candidates is more likely real than not."""
        looks = 4 + 2 * effect.refits
        self._establish = math.log(types**2 * looks / method.settings.false_link_rate)
        """The evidence that chance is unlikely to reach for any pair, however long the run."""

    def _added_row(self, context: Context) -> int:
        return self._network.effects[context.added_event].row

    def _trials_of(self, cause: Cause, delays: Delays | None = None) -> Trials:
        trials = Trials(cause, delays or cause.delays, self._history, self._since, self._effects)
        for index, context in enumerate(cause.contexts[1:], start=1):
            trials.join(index, self._history.occurrences(self._added_row(context)))
        return trials

    def _fit_of(self, trials: Iterable[Trials]) -> Fit:
        return Fit(self._effects, self._lived, list(trials), self._history.grid.step)

    def _fit_with(self, new: Trials, instead_of: list[Cause]) -> Fit:
        return self._fit_of([new, *(t for t in self._fit.trials if t.cause not in instead_of)])

    def _adopt(self, trials: Trials) -> None:
        """Make the fitted figures the ones that forecasts use."""
        cause = trials.cause
        cause.delays, cause.skew = trials.delays, 0.0
        # Under new delays, the old hits would count as misses and as effects out of the blue.
        self._effect.changed_at = max(self._effect.changed_at, trials.changed_at)
        # Open trials are counted when they close.
        began = (each.time for each in self._effect.association.trials if each.cause is cause)
        age = self._now - min(began, default=math.inf) + ROUNDING
        closed = ~self._history.in_open_episode(trials.times) | (trials.room > age)
        for index, context in enumerate(cause.contexts):
            ratios = trials.ratios[(trials.context == index) & closed]
            known = min(context.reliability.trials, 3 * ENOUGH_TRIALS)
            if not self._is_partial or len(ratios) >= known:
                context.reliability = Reliability.after(ratios, self._method.settings.change_rate)
            context.fitted = float(trials.chances[index])
            if context.parent:
                ends, parents = trials.ends[context.name], trials.ends[context.parent]
                joined, of = (int(np.isfinite(each[-64:]).sum()) for each in (ends, parents))
                context.share = joined / max(of, 1)
                if len(leads := np.sort((ends - trials.times)[np.isfinite(ends)])):
                    context.lead, context.longest_lead = leads[[len(leads) // 2, -1]].tolist()
