"""The default method, as the `Anticipator` sees it."""

import math

from anticip_ros.codec import stored
from anticip_ros.core.events import MAX_TIME, missed_event
from anticip_ros.core.links import readout
from anticip_ros.core.links.association import Trial
from anticip_ros.core.links.forecast import Projection, chance_within, omission_within
from anticip_ros.core.links.history import DEPTH
from anticip_ros.core.links.network import Network
from anticip_ros.core.links.scheduler import Scheduler
from anticip_ros.core.links.settings import DefaultSettings
from anticip_ros.core.links.track_record import TrackRecords
from anticip_ros.core.method import SHARED, Method
from anticip_ros.core.outcomes import Prediction
from anticip_ros.core.results import (
    CalibrationBin,
    DelayDistribution,
    Expectation,
    Link,
    Relation,
    Rule,
    TrackRecord,
)
from anticip_ros.core.variables import Variable

WORK_PER_EVENT, WORK_BETWEEN_EPISODES = 2.2, 80.0
"""In the units of the scheduler's `COSTS`. The first is that of the costliest step."""
MOMENT = 0.1
"""Surprise is about an event coming in these seconds, or in a step of a coarser grid."""


@stored("default method", f"{SHARED} network _now")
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
            if not network.history.is_open:
                self._open_episode(time)
            is_state = event in self.world.meanings and self.world.meanings[event].is_state
            network.history.record(effect.row, time, not effect.is_omission, is_state)
            # Where nearly all are explained, an unexplained occurrence brings the refit nearer.
            is_usually_foreseen = 8 * background.unexplained < background.count
            effect.unfitted += 1 + 3 * unexplained if is_usually_foreseen else 1
            rate_has_risen = effect.cusum.note(network.history.now, unexplained)
            is_due = (
                rate_has_risen and not network.history.is_pooling
            ) or effect.unfitted >= effect.refit_at
            if is_state:
                self._scheduler.changed.append((effect, is_due))
            elif is_due:
                self._scheduler.consider(effect)

    def change_state(self, variable: Variable, before: str, time: float) -> None:
        self._projection = None
        if self.learning and self.network.history.is_open:
            self.network.history.record_state(variable, self.world.states[variable.name], time)
        self.network.change_state(variable, before, time)

    def end_instant(self) -> None:
        self.network.withdraw(self._now)
        if self._scheduler.changed and self.learning:
            self._scheduler.end_instant(self._now, WORK_PER_EVENT)

    def _open_episode(self, time: float) -> None:
        """The history's episode begins with its first event, when states have values already."""
        states = ((self.world.variables[name], value) for name, value in self.world.states.items())
        self.network.history.open_episode(time, states)

    def set_pooling(self, is_pooling: bool) -> None:
        self.network.history.is_pooling = is_pooling
        if not is_pooling:
            self.network.history.set_depth(DEPTH)
            self.restart_work()

    def fit_pooled(self) -> None:
        if self.learning:
            self._scheduler.fit_everything(self._now)

    def restart_work(self) -> None:
        self._scheduler, self._projection = Scheduler(self, self.network), None

    def withhold(self, prediction: Prediction) -> None:
        if isinstance(prediction.trial, Trial) and self.learning:
            self.network.withhold(self.network.effects[prediction.effect], prediction.trial)

    def forget_trials(self, effect: str) -> None:
        if effect in self.network.effects:
            self.network.effects[effect].changed_at = self.network.history.now

    def track_records(self, patience: float, most_trials: int | None) -> list[TrackRecord]:
        linked = [effect for effect in self.network.effects.values() if effect.causes]
        fits = (TrackRecords(self, self.network, each, self._now, most_trials) for each in linked)
        return [record for fit in fits for record in fit.read(patience)]

    def reflect(self) -> None:
        if self.learning and not self._scheduler.changed:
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
            self._projection = Projection(self.network, self.world, now, within)
        effect = self.network.effects.get(event)
        if effect and not effect.is_omission:
            return chance_within(self._projection, effect) * self._projection.availability(effect)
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
        return list(readout.expectations(self.network, self.world, now, self.actions))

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
