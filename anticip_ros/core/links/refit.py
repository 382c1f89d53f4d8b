"""What every step of revising an effect's causes starts from: its recent history, fitted."""

import math
from collections.abc import Iterable

import numpy as np

from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.censoring import Occurrences
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.effects import Effect
from anticip_ros.core.links.fitting import Fit, Trials
from anticip_ros.core.links.network import Network
from anticip_ros.core.links.numerics import Floats
from anticip_ros.core.links.priors import Prior, Priors
from anticip_ros.core.links.reliability import COMMAND_PRIOR, PRIOR, Reliability
from anticip_ros.core.links.time_grid import ROUNDING, SHORTEST_DELAY
from anticip_ros.core.method import Method

ENOUGH_TRIALS = 10
"""Once history has been dropped, what is known outweighs fewer trials than this."""
DOUBT = 3.0
"""So many trials of a doubtful link are worth one independent trial."""
WHOLE_HISTORY = 2**31
"""A span that no history reaches."""


class Refit:
    span = 256
    """How many of an effect's latest occurrences are fitted."""

    def __init__(
        self, method: Method, network: Network, effect: Effect, now: float, span: int | None = None
    ) -> None:
        self._method, self._network, self._effect, self._now = method, network, effect, now
        self._history = history = network.history
        contexts = (context for cause in effect.causes.values() for context in cause.contexts)
        rows = [effect.row, *map(self._added_row, contexts)]
        self._since = max(effect.changed_at, *map(history.complete_since, rows))
        self._meaning, self._priors = (
            method.world.meaning(effect.name),
            Priors(method.world, history.names),
        )
        self._exposure = history.exposure(self._meaning)
        if self._exposure:
            self._since = max(self._since, history.states[self._meaning.variable.name].moments[0])
        self._effects = history.occurrences(effect.row, self._since)
        if (span := span or self.span) < len(self._effects):
            self._since, self._effects = self._effects[-span - 1], self._effects[-span:]
        self._is_partial = self._since > 0
        self._lived = max(history.lived_since(self._since), SHORTEST_DELAY)
        at_risk = self._exposure.seconds_at_risk(self._since) if self._exposure else self._lived
        self._at_risk = max(at_risk, SHORTEST_DELAY)
        self._trials = {name: self._trials_of(cause) for name, cause in effect.causes.items()}
        self._fit = self._fit_of(self._trials.values())

        types = max(len(history.names), 4)
        self._admit = math.log(types) + 0.5
        """The evidence at which one of so many candidates is more likely real than not."""
        self._is_final = span == WHOLE_HISTORY
        """Whether this is the one look that decides, whatever the earlier ones have found."""
        looks = 4 if self._is_final else 4 + 2 * effect.refits
        self._establish = math.log(types**2 * looks / method.settings.false_link_rate)
        """The evidence that chance is unlikely to reach for any pair, however long the run."""

    def _prior(self, cause: str) -> Prior:
        return self._priors.of(cause, self._effect.name)

    def _tie_break(self, row: int) -> str:
        return self._method.world.meaning(self._history.names[row]).tie_break

    def _is_own_state(self, name: str) -> bool:
        return (
            self._meaning.is_state
            and self._method.world.meaning(name).variable is self._meaning.variable
        )

    def _bars(self, cause: str) -> tuple[float, float]:
        """The evidence to admit this cause, and to establish it."""
        if (prior := self._prior(cause)) is not Prior.EXPECTED:
            return self._admit, self._establish * (DOUBT if prior is Prior.DOUBTFUL else 1)
        # It was not picked from among all types, but from the few commands for this motion.
        saved = math.log(max(len(self._history.names), 4) / 3)
        return self._admit - saved, self._establish - 2 * saved

    def _occurrences(self, name: str, since: float, must_last: bool) -> Occurrences:
        times = self._history.occurrences(self._network.effects[name].row, since)
        # An event's own rhythm runs on while its state holds.
        exposure = None if name == self._effect.name else self._exposure
        occurrences = Occurrences(
            times, self._history.room(times), None, exposure, self._prior(name).has_first_claim
        )
        if must_last and (durations := self._durations(name, times)) is not None:
            occurrences = occurrences.withdrawn_after(durations, self._meaning.variable.period)
        cause = self._effect.causes.get(name)
        if cause and cause.withheld:
            is_sound = np.abs(times - np.array(cause.withheld)[:, None]).min(axis=0) > ROUNDING
            occurrences = occurrences.withdrawn_after(np.where(is_sound, np.inf, 0.0), 0.0)
        return occurrences

    def _durations(self, name: str, times: Floats) -> Floats | None:
        """For how long a state held after each of these beginnings."""
        world, logs = self._method.world, self._history.states
        meaning = world.meaning(name)
        if not meaning.is_state or meaning.variable.name not in logs:
            return None
        durations = logs[meaning.variable.name].durations(times)
        for axis in self._priors.other_axes(name, self._effect.name):
            if log := logs.get(axis.name):
                is_alone = np.array(log.values_at(times), dtype=str) == axis.rest
                durations = np.minimum(durations, np.where(is_alone, log.durations(times), 0.0))
        return durations

    def _added_row(self, context: Context) -> int:
        return self._network.effects[context.added_event].row

    def _trials_of(self, cause: Cause, delays: Delays | None = None) -> Trials:
        delays = delays or cause.delays
        occurrences = self._occurrences(cause.name, self._since - delays.typical, cause.must_last)
        trials = Trials(cause, delays, occurrences, self._effects, cause.name == self._effect.name)
        trials.may_shift = not self._history.is_pooling
        for index, context in enumerate(cause.contexts[1:], start=1):
            trials.join(index, self._history.occurrences(self._added_row(context)))
        return trials

    def _fit_of(self, trials: Iterable[Trials]) -> Fit:
        return Fit(self._effects, self._at_risk, list(trials), self._history.grid.step)

    def _fit_with(self, new: Trials, instead_of: list[Cause]) -> Fit:
        return self._fit_of([new, *(t for t in self._fit.trials if t.cause not in instead_of)])

    def _adopt(self, trials: Trials) -> None:
        """Make the fitted figures the ones that forecasts use."""
        cause = trials.cause
        cause.delays, cause.skew = trials.delays, 0.0
        # Under new delays, the old hits would count as misses and as unexplained effects.
        self._effect.changed_at = max(self._effect.changed_at, trials.changed_at)
        # Open trials are counted when they close.
        began = (each.time for each in self._effect.association.trials if each.cause is cause)
        age = self._now - min(began, default=math.inf) + ROUNDING
        closed = ~self._history.in_open_episode(trials.times) | (
            self._history.now - trials.times > age
        )
        closed &= trials.is_counted()
        prior = COMMAND_PRIOR if self._prior(cause.name) is Prior.EXPECTED else PRIOR
        for index, context in enumerate(cause.contexts):
            ratios = trials.ratios[(trials.context == index) & closed]
            known = min(context.reliability.trials, 3 * ENOUGH_TRIALS)
            if not self._is_partial or len(ratios) >= known:
                context.reliability = Reliability.after(ratios, self._network.change_rate, prior)
            context.fitted = float(trials.chances[index])
            if context.parent:
                ends, parents = trials.ends[context.name], trials.ends[context.parent]
                joined, of = (int(np.isfinite(each[-64:]).sum()) for each in (ends, parents))
                context.share = joined / max(of, 1)
                if len(leads := np.sort((ends - trials.times)[np.isfinite(ends)])):
                    context.lead, context.longest_lead = leads[[len(leads) // 2, -1]].tolist()
