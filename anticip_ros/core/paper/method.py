"""The published method, behind the interface that both methods share."""

import math
from collections import Counter
from collections.abc import Iterator
from random import Random

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.core.information import entropy, self_information
from anticip_ros.core.method import SHARED, Method
from anticip_ros.core.paper.generator import EventGenerator
from anticip_ros.core.paper.relationships import ROUNDING, Relationships
from anticip_ros.core.paper.settings import PaperSettings
from anticip_ros.core.results import DelayDistribution, Expectation, Link, Relation


@stored(
    "paper method",
    f"{SHARED} random relationships generator perceptions _age _now _last_perception",
)
class PaperMethod(Method):
    """Capdepuy, Polani and Nehaniv, "An Information Theory Based Anticipation Architecture".

    >>> from anticip_ros import Anticipator
    >>> from anticip_ros.experiments.skinner import skinner_box
    >>> model = Anticipator(method="paper", step=1.0, saliency=False)
    >>> for event in skinner_box(3000, seed=0):
    ...     _ = model.observe(*event)
    >>> [round(link.delay) for link in model.links() if link.cause + link.effect == "L1Food"]
    [14]
    """

    settings_type = PaperSettings
    settings: PaperSettings
    max_event_types = 200
    """Every pair of them has a histogram of some kilobytes."""

    def __init__(self, settings: PaperSettings) -> None:
        super().__init__(settings)
        self.random = Random(settings.seed)
        self.relationships = Relationships(settings, self.random)
        self.generator = EventGenerator(self, self.relationships, self.random)
        self.perceptions: Counter[str] = Counter()
        """E of equation 12."""
        self._age = 0.0
        """The steps that have been learned from, over all episodes."""
        self._now = -math.inf
        self._last_perception: float | None = None

    def is_salient(self, event: str) -> bool:
        exempt = not self.settings.saliency or event in self.actions or event in self.rewarded
        salient = exempt or self._is_unusual(event)
        self.generator.arrived(event)  # An event that is filtered out is still not missing.
        if self.learning:
            self.perceptions[event] += 1
            self._grow_older()
        self._last_perception = self._now
        return salient

    def _is_unusual(self, event: str) -> bool:
        """Equation 12."""
        seen = self.perceptions
        return self_information(seen[event], seen.total()) > entropy([*seen.values()]) + ROUNDING

    def _grow_older(self) -> None:
        if self._last_perception is not None:
            since = self._age
            self._age += (self._now - self._last_perception) / self.settings.step
            self.generator.review_sequences(since, self._age)

    def learn(self, event: str, time: float) -> None:
        if self.learning:
            self.relationships.learn(event, dict(self._awaiting(event, time)))
            self.generator.propose_sequence(event, self._age)
        self.generator.await_effects(event, time)

    def _awaiting(self, event: str, time: float) -> Iterator[tuple[str, float]]:
        """The remembered events that `event` has not followed yet, and how many steps old."""
        for cause, trace in self.memory.traces.items():
            if self.memory.is_first_since(event, cause):
                yield cause, (time - trace.time) / self.settings.step

    def pass_time(self, now: float) -> None:
        self._now = now

    def anchor(self, began: float, ended: float) -> float:
        return (began + ended) / 2

    def new_episode(self) -> None:
        self._last_perception = None
        self.generator.new_episode()

    def probability(self, event: str, now: float, within: float) -> float:
        """The mean of what each expectation says, in which reliable causes count most."""
        model, steps = self.relationships, within / self.settings.step
        seen = self.perceptions[event] or model.record(event).occurrences
        if not seen:
            return 0.0
        # The event's own rate answers when nothing is expected, and has a small say otherwise.
        total = 1 / (1 + seen)
        weighted = total * -math.expm1(-steps * seen / max(1.0, self._age))
        for cause, elapsed in self._awaiting(event, now):
            if self._expects(cause, event, elapsed):
                weight = model.reliability(cause, event) ** 2
                weighted += weight * self._chance(cause, event, elapsed, steps)
                total += weight
        return weighted / total

    def _expects(self, cause: str, effect: str, elapsed: float) -> bool:
        model = self.relationships
        return model.holds(cause, effect) and elapsed <= model.delays(cause, effect).timing.latest

    def _chance(self, cause: str, effect: str, elapsed: float, steps: float) -> float:
        """Of the effect in the next `steps`, when neither it nor its cause has come since."""
        model = self.relationships
        reliability, timing = model.reliability(cause, effect), model.delays(cause, effect).timing
        to_come = reliability * timing.share_after(elapsed)
        # One more trial that the effect did not follow keeps the last bin from being certain.
        doubt = 1 / (model.record(cause).occurrences + 1)
        not_coming = (1 - reliability) * model.delays(cause, cause).timing.share_after(elapsed)
        later = reliability * timing.share_after(elapsed + steps)
        return max(0.0, to_come - later) / (to_come + not_coming + doubt)

    def surprise(self, event: str, time: float) -> float:
        """Equation 2, on the chances of every perception in the step around `time`."""
        step = self.settings.step
        start = max(self._now, time - step / 2)
        chances = {name: self.probability(name, start, step) for name in self.perceptions}
        unseen = 1 / (self._age + 2)
        return self_information(chances.get(event, unseen), sum(chances.values()) + unseen)

    def expectations(self, now: float) -> list[Expectation]:
        model, step, expected = self.relationships, self.settings.step, []
        for effect in model.records:
            for cause, elapsed in self._awaiting(effect, now):
                if self._expects(cause, effect, elapsed):
                    timing, time = (
                        model.delays(cause, effect).timing,
                        self.memory.traces[cause].time,
                    )
                    chance = self._chance(cause, effect, elapsed, timing.latest - elapsed)
                    delays = timing.earliest, timing.mean, timing.latest
                    earliest, due, latest = (time + delay * step for delay in delays)
                    expected.append(Expectation(effect, cause, chance, earliest, due, latest, time))
        return expected

    def links(self) -> list[Link]:
        model = self.relationships
        return [
            self._link(cause, effect) for cause in model.records for effect in model.effects(cause)
        ]

    def _link(self, cause: str, effect: str) -> Link:
        model, step = self.relationships, self.settings.step
        timing = model.delays(cause, effect).timing
        bits = max(model.time_delay_bits(cause, effect), model.contingency_bits(cause, effect))
        return Link(
            cause=cause,
            effect=effect,
            delay=timing.mean * step,
            probability=model.reliability(cause, effect),
            earliest=timing.earliest * step,
            latest=timing.latest * step,
            tau=model.tau(cause, effect),
            kappa=model.kappa(cause, effect),
            evidence=bits * model.record(cause).followed[effect],
            trials=round(model.record(cause).occurrences),
        )

    def relation(self, cause: str, effect: str) -> Relation:
        model = self.relationships
        return Relation(model.tau(cause, effect), model.kappa(cause, effect))

    def delay_distribution(self, cause: str, effect: str) -> DelayDistribution | None:
        if not self.relationships.holds(cause, effect):
            return None
        masses = self.relationships.delays(cause, effect).timing.masses
        first, last = np.flatnonzero(masses)[[0, -1]]
        edges = np.maximum(np.arange(first, last + 2) - 0.5, 0) * self.settings.step
        return DelayDistribution(tuple(edges.tolist()), tuple(masses[first : last + 1].tolist()))
