"""The chance of an event soon: from what is pending, and from causes that are yet to come."""

import math
from functools import cached_property

import numpy as np

from anticip_ros.core.events import missed, missed_event
from anticip_ros.core.links.effects import Effect
from anticip_ros.core.links.network import Network
from anticip_ros.core.links.numerics import TINY, Floats
from anticip_ros.core.world import World

LINKS_FOLLOWED = 3
POINTS = 32
NEGLIGIBLE = 1e-6
_SHARES_AHEAD = np.linspace(0, 1, POINTS + 1)
_SHARES_BETWEEN = (np.arange(POINTS + 1) - 0.5) / POINTS
_BETWEEN = np.maximum(np.arange(POINTS + 1) - np.arange(POINTS)[:, None], 0)
"""[interval, point]: an index into `_SHARES_BETWEEN`, for the time from its middle to the point."""


def chance_within(projection: "Projection", effect: Effect) -> float:
    now, within, grid = projection.now, projection.within, projection.grid
    if any(
        cause.delays.earliest + grid.step < within and cause.name != effect.name
        for cause in effect.causes.values()
    ):
        curves = projection.curves(effect, LINKS_FOLLOWED)
        return _at_least_one(curves)
    silence = math.exp(-effect.unprompted(now, within))
    for trial, elapsed, factor in effect.association.outlook(now):
        delays = trial.cause.delays
        until = grid.floor(now - trial.time + within)
        chance = factor * (delays.beyond(elapsed) - delays.beyond(until))
        silence *= max(1 - chance, 0) ** effect.weight(trial.cause)
    return min(max(1 - silence, 0.0), 1.0)


def omission_within(projection: "Projection", absent: Effect) -> float:
    return _at_least_one(projection.omissions(absent))


def _at_least_one(curves: Floats) -> float:
    return float(1 - np.prod(1 - curves[1:, -1].clip(0, 1)) * np.exp(-curves[0, -1]))


class Projection:
    """What lies within some seconds of one moment. It is shared by the questions about them."""

    def __init__(self, network: Network, world: World, now: float, within: float) -> None:
        self._world = world
        self._network, self.grid = network, network.history.grid
        self.now, self.within = now, within
        self._known: dict[tuple[str, int], Floats] = {}
        self._own: dict[str, Floats] = {}

    @cached_property
    def _ahead(self) -> Floats:
        return _SHARES_AHEAD * self.within

    def availability(self, effect: Effect) -> float:
        """A state that holds has to end before it can begin: the chance that it ends in time."""
        if not self._world.holds(effect.name):
            return 1.0
        background = effect.background
        mean_duration = max(1 - background.at_risk_share, TINY) / background.mean_rate()
        return -math.expm1(-self.within / (2 * mean_duration))

    def curves(self, effect: Effect, depth: int) -> Floats:
        """Rows over the time ahead. The first is the expected count from independent sources, and
        each other is the chance that one pending trial has led to the effect."""
        if (effect.name, depth) not in self._known:
            curves = self._curves(effect, depth)
            is_source = depth < LINKS_FOLLOWED and not self._world.can_happen(effect.name)
            self._known[effect.name, depth] = (
                curves * self.availability(effect) if is_source else curves
            )
        return self._known[effect.name, depth]

    def _curves(self, effect: Effect, depth: int) -> Floats:
        if depth == 0:
            # An event that keeps to its causes is not due at just any moment.
            soonest = min((cause.delays.earliest for cause in effect.causes.values()), default=0)
            background = effect.background
            extra = (background.mean_rate() - background.usual_rate()) * (soonest < self.within)
            return np.asarray(self._direct(effect).sum(axis=0)[None] + extra * self._ahead)
        if absent := self._network.effects.get(missed_event(effect.name) or ""):
            return self.omissions(absent)
        rows = list(self._direct(effect))
        for cause in effect.causes.values():
            # The first occurrence of the event that is asked about cannot come from a later one.
            is_asked = cause.name == effect.name and depth == LINKS_FOLLOWED
            if cause.delays.earliest < self.within and not is_asked:
                sources = self.curves(self._network.effects[cause.name], depth - 1)
                arrived = cause.delays.up_to(_SHARES_BETWEEN * self.within)[_BETWEEN]
                chance = cause.inclusion * cause.overall_chance() * effect.weight(cause)
                brought = (sources[:, 1:] - sources[:, :-1]) @ arrived * chance
                rows[0] = rows[0] + brought[0]
                rows.extend(brought[1:])
        return np.array(rows)

    def _direct(self, effect: Effect) -> Floats:
        """The rows for the background and for what is pending."""
        if effect.name not in self._own:
            rows: list[Floats] = [effect.unprompted(self.now, self.within) * _SHARES_AHEAD]
            for trial, elapsed, factor in effect.association.outlook(self.now):
                until = self.grid.floor(self.now - trial.time + self.within)
                arrived = trial.cause.delays.up_to(elapsed + (until - elapsed) * _SHARES_AHEAD)
                if factor * (arrived[-1] - arrived[0]) > NEGLIGIBLE:
                    chances, weight = factor * (arrived - arrived[0]), effect.weight(trial.cause)
                    rows.append(chances if weight == 1 else 1 - np.abs(1 - chances) ** weight)
            self._own[effect.name] = np.array(rows)
        return self._own[effect.name]

    def omissions(self, absent: Effect) -> Floats:
        """As `curves`, for the event that says that `absent` did not come."""
        omission = self._network.effects.get(missed(absent.name))
        rate = omission.background.mean_rate() if omission else 0.0
        soonest = min((cause.delays.latest for cause in absent.causes.values()), default=0.0)
        rows: list[Floats] = [rate * np.maximum(self._ahead - soonest, 0)]
        for trial, elapsed, factor in absent.association.outlook(self.now):
            if trial.deadline is not None and trial.deadline >= self.now:
                failure = 1 - factor * trial.cause.delays.beyond(elapsed)
                rows.append(failure * (self.now + self._ahead >= trial.deadline))
        return np.array(rows)
