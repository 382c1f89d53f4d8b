"""How each trial of a link has ended, read from the kept history."""

from collections.abc import Iterator

import numpy as np

from anticip_ros.core.links.fitting import Trials
from anticip_ros.core.links.history import DEPTH
from anticip_ros.core.links.numerics import Floats
from anticip_ros.core.links.refit import Refit
from anticip_ros.core.links.time_grid import SHORTEST_DELAY
from anticip_ros.core.results import TrackRecord


class TrackRecords(Refit):
    span = DEPTH

    def read(self, patience: float) -> Iterator[TrackRecord]:
        """An effect that nothing explains, up to `patience` after a miss was due, came late."""
        self._fit.solve(2)
        variable = self._meaning.variable
        log = self._history.states.get(variable.name) if self._meaning.is_state else None
        for trials in self._fit.trials:
            delays = self._delays_of(trials, patience)
            has_ended = ~np.isnan(delays) | (trials.ratios < 0.1)
            if self._exposure:
                has_ended &= self._exposure.is_at_risk(trials.times)
            before = np.array(log.values_at(trials.times) if log else [""] * len(delays))
            for index, context in enumerate(trials.cause.contexts):
                counted = has_ended & (trials.context == index)
                for value in dict.fromkeys(before[counted].tolist()):
                    own = delays[counted & (before == value)]
                    came = tuple(own[~np.isnan(own)].round(6).tolist())
                    name, misses = self._effect.name, len(own) - len(came)
                    yield TrackRecord(context.name, name, value, came, misses, not self._is_partial)

    def _delays_of(self, trials: Trials, patience: float) -> Floats:
        """NaN for a trial that brought nothing."""
        delays = np.full(len(trials.times), np.nan)
        order = trials.shares.argsort(kind="stable")  # The likeliest pair is written last.
        order = order[trials.shares[order] > 0.2]
        delays[trials.trial[order]] = trials.lags[order]
        typical = trials.delays.typical
        following = self._effects.searchsorted(trials.times + typical)
        waits = np.append(self._effects, np.inf)[following] - trials.times
        is_free = np.append(self._fit.unexplained, 0.0)[following] > 0.5
        is_late = (
            np.isnan(delays) & is_free & (waits <= typical + patience) & (waits <= trials.room)
        )
        delays = np.where(is_late, waits, delays)
        if self._exposure:  # A state that begins early has answered its trial all the same.
            following = self._effects.searchsorted(trials.times + SHORTEST_DELAY)
            waits = np.append(self._effects, np.inf)[following] - trials.times
            delays = np.where(waits <= np.minimum(typical, trials.room), waits, delays)
        return delays
