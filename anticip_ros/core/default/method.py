"""The default method, as the pipeline sees it."""

import math
from typing import Any

import numpy as np

from anticip_ros.core.default.agenda import Agenda
from anticip_ros.core.default.causes import Cause, Context
from anticip_ros.core.default.confidence import Confidences
from anticip_ros.core.default.effects import Effect
from anticip_ros.core.default.forecast import background_hazard, chance_within
from anticip_ros.core.default.network import Network
from anticip_ros.core.default.pending import Trial
from anticip_ros.core.default.settings import DefaultSettings
from anticip_ros.core.events import missed, missed_event
from anticip_ros.core.method import Method
from anticip_ros.core.results import (
    CalibrationBin,
    DelayDistribution,
    Expectation,
    Link,
    Relation,
    Rule,
)

STEPS_PER_EVENT = 2
STEPS_BETWEEN_EPISODES = 64
FAINTEST_EXPECTATION = 0.01
MOMENT = 0.1
"""Surprise is about an event coming in these seconds, or in a step of a coarser grid."""


class DefaultMethod(Method):
    settings_type = DefaultSettings

    def __init__(self, settings: DefaultSettings) -> None:
        super().__init__(settings)
        self.network = Network(self)
        self._agenda = Agenda(self, self.network)
        self._now = -math.inf

    def is_salient(self, event: str) -> bool:
        """Every event is kept. Saliency sets how often its causes are looked for: see `Agenda`."""
        return True

    def learn(self, event: str, time: float) -> None:
        network = self.network
        effect = network.effects.get(event)
        if effect is None:
            if self.sequences.get(event) or not self.learning:
                return network.trigger(event, time)
            effect = network.add_effect(event)
        unexplained = network.explain(effect, time) if effect.pending.trials else 1.0
        network.trigger(event, time)
        if not self.learning:
            return None
        is_omission = missed_event(event) is not None
        network.history.record(effect.row, time, sampled=not is_omission)
        effect.count += 1
        effect.unexplained += unexplained
        # An occurrence out of the blue is bigger news the more of them are usually foreseen.
        effect.news += 1 + 3 * unexplained * max(1 - 8 * effect.unexplained / effect.count, 0)
        if effect.news >= effect.review_at and not is_omission:
            self._agenda.consider(effect)
        return None

    def reflect(self) -> None:
        if self.learning:
            self._agenda.work(self._now, STEPS_PER_EVENT)

    def pass_time(self, now: float) -> None:
        self._now = now
        if self.learning:
            self.network.history.pass_time(now)
        else:
            self.network.history.end_episode()
        for effect in self.network.expire(now):
            if effect.news >= effect.review_at:
                self._agenda.consider(effect)

    def anchor(self, began: float, ended: float) -> float:
        return ended

    def new_episode(self) -> None:
        if self.learning:
            self._agenda.work(self._now, STEPS_BETWEEN_EPISODES)
        self.network.end_episode(self._now)

    def probability(self, event: str, now: float, within: float) -> float:
        if effect := self.network.effects.get(event):
            return chance_within(self.network, effect, now, within)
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
            hazard = background_hazard(effect, history.lattice.step)
            hazard += sum(each for each, _ in effect.pending.hazards(time).values())
        return -math.log2(-math.expm1(-hazard * max(history.lattice.step, MOMENT))) + 0.0

    def expectations(self, now: float) -> list[Expectation]:
        return [
            expectation
            for effect in self.network.awaited.values()
            for trial, elapsed, factor in effect.pending.outlook(now)
            if (expectation := self._expectation(effect, trial, elapsed, factor))
        ]

    def _expectation(
        self, effect: Effect, trial: Trial, elapsed: float, factor: float
    ) -> Expectation | None:
        cause, context, delays = trial.cause, trial.context, trial.cause.delays
        left = delays.beyond(elapsed)
        chance = factor * left
        if len(cause.contexts) > 1:
            chance *= self._chance_foreseen(cause, context, elapsed) / context.reliability.chance
        if chance < FAINTEST_EXPECTATION or elapsed >= delays.latest:
            return None
        if not effect.is_announced_by(cause, context) or not self._is_alive(cause, context):
            return None
        on_lattice = self.network.history.lattice.ceil
        latest = on_lattice(delays.latest)
        earliest = max(on_lattice(delays.earliest), self._now - trial.time)
        due = min(max(on_lattice(delays.quantile(1 - left / 2)), earliest), latest)
        # The effect may also come into the window for no reason.
        chance = 1 - (1 - min(chance, 1)) * math.exp(-effect.background() * (latest - earliest))
        named = context if context.established else cause.plain
        time = trial.time
        return Expectation(
            effect.name, named.name, chance, time + earliest, time + due, time + latest, time
        )

    def _chance_foreseen(self, cause: Cause, context: Context, elapsed: float) -> float:
        """Allows for the later events that may yet change the chance, but not for our actions."""
        undecided = []
        for child in cause.contexts:
            sequence = child.sequence
            foreseen = child.comes_after and child.added_event not in self.actions
            if sequence and foreseen and child.parent == context.name:
                span = max(sequence.latest - sequence.earliest, 1e-9)
                left = min(max((sequence.latest - elapsed) / span, 0), 1)
                undecided.append(
                    (child, child.share * left / (1 - child.share * (1 - left) + 1e-9))
                )
        return cause.blended_chance(context, undecided)

    @staticmethod
    def _is_alive(cause: Cause, context: Context) -> bool:
        return (
            context.parent is not None
            or len(cause.contexts) > 1
            or (not context.reliability.has_stopped)
        )

    def links(self) -> list[Link]:
        confidences = Confidences(self.network.history)
        on_lattice = self.network.history.lattice.ceil
        links = []
        for effect, cause in self.network.causes():
            if cause.name == effect.name:
                continue
            for context, chance, prevents in cause.listed():
                relation = confidences.relation(cause.row, effect.row, cause.delays)
                delays, lead = cause.delays, context.lead
                links.append(
                    Link(
                        cause=context.name,
                        effect=missed(effect.name) if prevents else effect.name,
                        delay=round(on_lattice(delays.typical) - lead, 6),
                        probability=float(chance),
                        earliest=round(
                            max(on_lattice(delays.earliest) - context.longest_lead, 0), 6
                        ),
                        latest=round(on_lattice(delays.latest), 6),
                        tau=relation.tau,
                        kappa=relation.kappa,
                        evidence=float(context.evidence) / math.log(2),
                        trials=context.reliability.trials,
                    )
                )
        return links

    def rules(self) -> list[Rule]:
        rules = []
        for effect, cause in self.network.causes():
            for context in cause.contexts if cause.name != effect.name else ():
                parent = cause.context(context.parent)
                chance = cause.lean * context.reliability.chance
                otherwise = cause.lean * parent.reliability.chance if parent else 0.0
                timing = cause.name, cause.delays.typical, cause.delays.latest
                trials = context.reliability.trials
                rules.append(
                    Rule(
                        context.name,
                        effect.name,
                        chance,
                        otherwise,
                        *timing,
                        trials,
                        context.sequence,
                    )
                )
        return rules

    def relation(self, cause: str, effect: str) -> Relation:
        effects = self.network.effects
        if found := self._find(cause, effect):
            cause, effect, delays = found[1].name, found[0].name, found[1].delays
        elif cause in effects and effect in effects:
            delays = None
        else:
            return Relation(0.0, 0.0)
        confidences = Confidences(self.network.history)
        return confidences.relation(effects[cause].row, effects[effect].row, delays)

    def delay_distribution(self, cause: str, effect: str) -> DelayDistribution | None:
        if not (found := self._find(cause, effect)):
            return None
        _, anchor, context = found
        edges = np.maximum(anchor.delays.edges - context.lead, 0)
        masses = np.diff(anchor.delays.cumulative)
        return DelayDistribution(tuple(edges.tolist()), tuple(masses.tolist()))

    def _find(self, cause: str, effect: str) -> tuple[Effect, Cause, Context] | None:
        target = self.network.effects.get(missed_event(effect) or effect)
        for anchor in target.causes.values() if target else ():
            for context, _, prevents in anchor.listed():
                if target and context.name == cause and prevents == (effect != target.name):
                    return target, anchor, context
        return None

    def calibration(self) -> list[CalibrationBin]:
        return self.network.calibration.bins()

    def state(self) -> dict[str, Any]:
        return {"now": self._now, "network": self.network.state(), "agenda": self._agenda.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._now = state["now"]
        self.network.restore(state["network"])
        self._agenda.restore(state["agenda"])
