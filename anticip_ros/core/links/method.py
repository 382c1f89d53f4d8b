"""The default method, as the pipeline sees it."""

import math
from typing import Any

from anticip_ros.core.events import MAX_TIME, missed_event
from anticip_ros.core.links import readout
from anticip_ros.core.links.forecast import Projection, chance_within, omission_within
from anticip_ros.core.links.network import Network
from anticip_ros.core.links.scheduler import Scheduler
from anticip_ros.core.links.settings import DefaultSettings
from anticip_ros.core.method import Method
from anticip_ros.core.results import (
    CalibrationBin,
    DelayDistribution,
    Expectation,
    Link,
    Relation,
    Rule,
)

WORK_PER_EVENT, WORK_BETWEEN_EPISODES = 2.2, 80.0
"""In the agenda's prices. The first is that of the dearest step."""
MOMENT = 0.1
"""Surprise is about an event coming in these seconds, or in a step of a coarser grid."""


class DefaultMethod(Method):
    settings_type = DefaultSettings

    def __init__(self, settings: DefaultSettings) -> None:
        super().__init__(settings)
        self.network = Network(self)
        self._scheduler = Scheduler(self, self.network)
        self._now = -math.inf
        self._projection: Projection | None = None

    def is_salient(self, event: str) -> bool:
        """Every event is kept. `Attention` sets how often its causes are looked for."""
        return True

    def learn(self, event: str, time: float) -> None:
        network, self._projection = self.network, None
        effect = network.effects.get(event)
        if effect is None:
            if self.sequences.get(event) or not self.learning:
                network.trigger(event, time)
                return
            effect = network.add_effect(event)
        is_foreseen = effect.association.trials or effect.mixture
        unexplained = network.explain(effect, time) if is_foreseen else 1.0
        network.trigger(event, time)
        background = effect.background
        background.note(time, unexplained, self.learning)
        if self.learning:
            network.history.record(effect.row, time, sampled=not effect.is_omission)
            # An occurrence out of the blue is bigger news where nearly all are foreseen.
            is_usually_foreseen = 8 * background.unexplained < background.count
            effect.unfitted += 1 + 3 * unexplained if is_usually_foreseen else 1
            rate_has_risen = effect.cusum.note(network.history.now, unexplained)
            if rate_has_risen or effect.unfitted >= effect.refit_at:
                self._scheduler.consider(effect)

    def reflect(self) -> None:
        if self.learning:
            self._scheduler.work(self._now, WORK_PER_EVENT)

    def pass_time(self, now: float) -> None:
        self._now, self._projection = now, None
        if self.learning:
            self.network.history.pass_time(now)
        else:
            self.network.history.end_episode()
        for effect in self.network.expire(now):
            if effect.unfitted >= effect.refit_at:
                self._scheduler.consider(effect)

    def anchor(self, began: float, ended: float) -> float:
        return ended

    def new_episode(self) -> None:
        if self.learning:
            self._scheduler.work(self._now, WORK_BETWEEN_EPISODES)
        self.network.end_episode(self._now)
        self._now, self._projection = -math.inf, None

    def probability(self, event: str, now: float, within: float) -> float:
        within = min(within, MAX_TIME)
        if self._projection is None or self._projection.within != within:
            self._projection = Projection(self.network, now, within)
        effect = self.network.effects.get(event)
        if effect and not effect.is_omission:
            return chance_within(self._projection, effect)
        if absent := self.network.effects.get(missed_event(event) or ""):
            return omission_within(self._projection, absent)
        sequence = self.sequences.get(event)
        if sequence is None or not self.memory.is_first_since(event, sequence.first):
            return 0.0
        elapsed = now - self.memory.traces[sequence.first].time
        window = min(within, sequence.latest - elapsed) - max(sequence.earliest - elapsed, 0)
        return self.probability(sequence.second, now, max(window, 0))

    def surprise(self, event: str, time: float) -> float:
        history, effect = self.network.history, self.network.effects.get(event)
        hazard = 0.5 / (history.lived + 1)
        if effect:
            hazard = effect.background.rate(time)
            hazard += sum(each for each, _ in effect.association.hazards(time).values())
        return -math.log2(-math.expm1(-hazard * max(history.grid.step, MOMENT))) + 0.0

    def expectations(self, now: float) -> list[Expectation]:
        return list(readout.expectations(self.network, now, self.actions))

    def links(self) -> list[Link]:
        return list(readout.links(self.network))

    def rules(self) -> list[Rule]:
        return list(readout.rules(self.network))

    def relation(self, cause: str, effect: str) -> Relation:
        return readout.relation(self.network, cause, effect)

    def delay_distribution(self, cause: str, effect: str) -> DelayDistribution | None:
        return readout.delay_distribution(self.network, cause, effect)

    def calibration(self) -> list[CalibrationBin]:
        return self.network.calibration.bins()

    def state(self) -> dict[str, Any]:
        return {
            "now": self._now,
            "network": self.network.state(),
            "agenda": self._scheduler.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._now = state["now"]
        self.network.restore(state["network"])
        self._scheduler.restore(state["agenda"])
