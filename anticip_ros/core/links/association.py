"""The occurrences of causes that may still bring one effect.

A pending cause has a hazard, not a rate: it rises while the effect is awaited and is gone once
it came. When several could have brought the same occurrence, it stays shared between them until
later events tell which did.
"""

from dataclasses import dataclass, field

from anticip_ros.codec import stored
from anticip_ros.core.links.causes import Cause, Context
from anticip_ros.core.links.reliability import Reliability
from anticip_ros.core.links.time_grid import ROUNDING, SHORTEST_DELAY, TimeGrid

MOST_OPEN_TRIALS = 64
MOST_SHARED = 4
SLIGHT_CLAIM = 0.01


@stored("trial", but="reliability_before")
@dataclass(slots=True, eq=False)
class Trial:
    """An occurrence of a cause whose outcome is open."""

    cause: Cause
    context: Context
    time: float
    expiry: float
    fired: float = 0.0
    """The likelihood that it has brought the effect, against 1 for that it never will."""
    deadline: float | None = None
    """When the effect will count as missed, if it is expected firmly enough for that."""
    joined: list[str] = field(default_factory=list)
    """The sequences that it is part of."""
    masked: float = 0.0
    """The share of its delays at which the effect could not have been seen. `fired` includes it."""
    reliability_before: Reliability | None = None
    """That of its context before it was learned from, in case a fault turns out to be to blame."""

    def rebuild(self) -> None:
        self.reliability_before = None


@stored("shared occurrence")
@dataclass(slots=True)
class Shared:
    """An occurrence of the effect that several trials claim, each with its delay's density."""

    background: float
    claims: dict[Trial, float]


@stored("association", "trials _shared _grid")
class Association:
    def __init__(self, grid: TimeGrid) -> None:
        self.trials: list[Trial] = []
        self._shared: list[Shared] = []
        self._grid = grid

    def outlook(self, now: float) -> list[tuple[Trial, float, float]]:
        """Each trial, the time since it began, and a factor that turns a share of its delays
        after that time into the chance that it brings the effect then."""
        fired = self._resolve(now)[0] if self._shared else None
        outlook = []
        for trial in self.trials:
            elapsed = self._grid.floor(now - trial.time)
            chance, silence = _odds(trial, elapsed)
            total = silence + chance * (fired[trial] if fired else trial.fired)
            outlook.append((trial, elapsed, chance / total))
        return outlook

    def hazards(self, time: float) -> dict[Trial, tuple[float, float]]:
        """The hazard and the delay's density of each trial that could bring the effect now."""
        hazards = {}
        for trial, _, factor in self.outlook(time - self._grid.step / 2):
            delay = time - trial.time
            if delay >= SHORTEST_DELAY and (density := trial.cause.delays.density(delay)):
                hazards[trial] = (factor * density, density)
        return hazards

    def share_out(self, time: float, background: float) -> dict[Trial, float]:
        """The effect has come. Returns the share of it that each trial takes."""
        hazards = self.hazards(time)
        total = background
        for hazard, _ in hazards.values():
            total += hazard
        shares, claims, rest = {}, {}, background
        for trial, (hazard, density) in hazards.items():
            shares[trial] = hazard / total
            if hazard > SLIGHT_CLAIM * total:
                claims[trial] = density
            else:
                trial.fired += density / (total - hazard)
                rest += hazard
        self._keep(Shared(rest, claims))
        if len(self._shared) > MOST_SHARED:
            for trial, likelihood in self._resolve(time)[1][0].items():
                trial.fired += likelihood
            del self._shared[0]
        return shares

    def close(self, trial: Trial, time: float) -> float:
        """Stop following a trial. Returns its likelihood ratio of having worked."""
        fired = trial.fired
        elapsed = self._grid.floor(time - trial.time)
        if self._shared and any(trial in shared.claims for shared in self._shared):
            totals, parts = self._resolve(time)
            fired = totals[trial]
            chance, silence = _odds(trial, elapsed)
            earlier, self._shared = self._shared, []
            for shared, part in zip(earlier, parts, strict=True):
                if trial in shared.claims:
                    others = max(fired - part[trial], 0)
                    shared.background += (
                        chance * shared.claims.pop(trial) / (silence + chance * others)
                    )
                self._keep(shared)
        self.trials.remove(trial)
        return fired + trial.cause.delays.beyond(elapsed)

    def _keep(self, shared: Shared) -> None:
        """Follow an occurrence while several trials claim it. A lone claim is settled at once."""
        if len(shared.claims) > 1:
            self._shared.append(shared)
        elif shared.claims:
            trial, density = shared.claims.popitem()
            trial.fired += density / shared.background

    def _resolve(self, now: float) -> tuple[dict[Trial, float], list[dict[Trial, float]]]:
        """Each trial's `fired` with the shared occurrences, and what each of those adds to it."""
        fired = {trial: trial.fired for trial in self.trials}
        parts = [dict.fromkeys(shared.claims, 0.0) for shared in self._shared]
        claimants = {trial for part in parts for trial in part}
        odds = {trial: _odds(trial, self._grid.floor(now - trial.time)) for trial in claimants}
        for _ in range(1 if len(parts) == 1 else 3):
            for shared, part in zip(self._shared, parts, strict=True):
                offers, total = [], 0.0
                for trial, density in shared.claims.items():
                    chance, silence = odds[trial]
                    # Rounding must not take it under zero, and `max` would double this loop's cost.
                    others = abs(fired[trial] - part[trial])
                    total += (offer := chance * density / (silence + chance * others))
                    offers.append((trial, density, others, offer))
                for trial, density, others, offer in offers:
                    part[trial] = own = density / (shared.background + (total - offer))
                    fired[trial] = others + own
        return fired, parts


def _odds(trial: Trial, elapsed: float) -> tuple[float, float]:
    """The trial's chance of working, and the chance that it would not have done so yet."""
    chance = min(trial.cause.inclusion * trial.context.reliability.chance, 1 - ROUNDING)
    return chance, 1 - chance + chance * trial.cause.delays.beyond(elapsed)
