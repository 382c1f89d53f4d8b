"""The chance of an event soon: from what is pending, and from causes that are yet to come."""

import math

import numpy as np

from anticip_ros.core.default.effects import Effect
from anticip_ros.core.default.lattice import FINEST_STEP, LONGEST_DELAY
from anticip_ros.core.default.network import Network
from anticip_ros.core.default.numerics import Floats
from anticip_ros.core.events import missed_event

LINKS_FOLLOWED = 3
POINTS = 48


def chance_within(network: Network, effect: Effect, now: float, within: float) -> float:
    lattice = network.history.lattice
    within = min(within, 1e6 * LONGEST_DELAY)
    if missed_event(effect.name) or any(
        cause.delays.earliest + lattice.step < within and cause.name != effect.name
        for cause in effect.causes.values()
    ):
        curves = _Projection(network, now, within).curves(effect, LINKS_FOLLOWED, first_only=True)
        return float(1 - np.prod(1 - curves[1:, -1].clip(0, 1)) * np.exp(-curves[0, -1]))
    silence = math.exp(-background_hazard(effect, lattice.step) * within)
    for trial, elapsed, factor in effect.pending.outlook(now):
        delays = trial.cause.delays
        until = lattice.floor(now - trial.time + within)
        silence *= 1 - factor * (delays.beyond(elapsed) - delays.beyond(until))
    return min(max(1 - silence, 0.0), 1.0)


def background_hazard(effect: Effect, step: float) -> float:
    """On a grid an event comes at most once a step, which leaves fewer steps without it."""
    rate = effect.background()
    return rate if step == FINEST_STEP else -math.log1p(-min(rate * step, 0.99)) / step


class _Projection:
    def __init__(self, network: Network, now: float, within: float) -> None:
        self._network, self._now = network, now
        self._ahead = np.linspace(0, within, POINTS + 1)
        self._known: dict[tuple[str, int], Floats] = {}

    def curves(self, effect: Effect, depth: int, first_only: bool = False) -> Floats:
        """Rows over the time ahead. The first is the expected count from independent sources, and
        each other is the chance that one pending trial has led to the effect."""
        if (effect.name, depth) in self._known:
            return self._known[effect.name, depth]
        if depth == 0:
            return np.asarray(effect.mean_rate() * self._ahead[None])
        if absent := self._network.effects.get(missed_event(effect.name) or ""):
            return self._omissions(effect, absent)
        step = self._network.history.lattice.step
        rows = [background_hazard(effect, step) * self._ahead]
        for trial, elapsed, factor in effect.pending.outlook(self._now):
            arrived = trial.cause.delays.up_to(elapsed + self._ahead)
            rows.append(factor * (arrived - arrived[0]))
        for cause in effect.causes.values():
            if cause.delays.earliest >= self._ahead[-1] or (
                first_only and cause.name == effect.name
            ):
                continue
            sources = np.diff(self.curves(self._network.effects[cause.name], depth - 1))
            delays = self._ahead[:, None] - (self._ahead[1:] + self._ahead[:-1]) / 2
            brought = sources @ cause.delays.up_to(delays).T * (cause.lean * cause.overall_chance())
            rows[0] = rows[0] + brought[0]
            rows.extend(brought[1:])
        self._known[effect.name, depth] = np.array(rows)
        return self._known[effect.name, depth]

    def _omissions(self, omission: Effect, absent: Effect) -> Floats:
        soonest = min((cause.delays.latest for cause in absent.causes.values()), default=0.0)
        rows = [omission.mean_rate() * np.maximum(self._ahead - soonest, 0)]
        for trial, elapsed, factor in absent.pending.outlook(self._now):
            if trial.deadline is not None and trial.deadline >= self._now:
                failure = 1 - factor * trial.cause.delays.beyond(elapsed)
                rows.append(failure * (self._now + self._ahead >= trial.deadline))
        return np.array(rows)
