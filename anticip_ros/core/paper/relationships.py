"""The internal model: time-delay and contingency relationships (sections 2.2, 2.3 and 3.1)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from anticip_ros.codec import stored
from anticip_ros.core.information import confidence
from anticip_ros.core.paper.histogram import DelayHistogram, EventHistogram, realizations
from anticip_ros.core.paper.settings import PaperSettings

ROUNDING = 1e-9
"""Bits. Equal quantities must fail the strict criteria, whatever order they were summed in."""


@stored("paper record")
@dataclass(slots=True)
class Record:
    """What is known of one event."""

    future: EventHistogram
    """CF."""
    past: EventHistogram
    """CP."""
    delays: dict[str, DelayHistogram] = field(default_factory=dict)
    """D, by the event that follows."""
    occurrences: float = 0.0
    followed: dict[str, float] = field(default_factory=dict)
    """How many of the occurrences went into each D."""


@stored("relationships", "_settings _random records")
class Relationships:
    def __init__(self, settings: PaperSettings, random: Random) -> None:
        self._settings = settings
        self._random = random
        self.records: dict[str, Record] = {}
        self.rebuild()

    def rebuild(self) -> None:
        self._untouched = self.new_record()
        self._initial_noise = DelayHistogram(self._settings)

    def learn(self, event: str, earlier: dict[str, float]) -> None:
        """Take in `event`, the first since each of `earlier`, which came so many steps ago."""
        if event not in self.records:
            self.records[event] = self.new_record()
        own = self.records[event]
        own_interval = self.delays(event, event).mean
        for cause, distance in earlier.items():
            if record := self.records.get(cause):
                interval = self.delays(cause, cause).mean
                self._associate(record.future, event, distance, interval, own_interval)
                self._associate(own.past, cause, distance, own_interval, interval)
                self._realize(record, event, int(distance + 0.5))
        own.occurrences += 1
        if own.occurrences > self._settings.bound:
            own.occurrences /= 2
            own.followed = {effect: times / 2 for effect, times in own.followed.items()}

    def _realize(self, cause: Record, effect: str, delay: int) -> None:
        if delay < self._settings.horizon:
            if effect not in cause.delays:
                cause.delays[effect] = DelayHistogram(self._settings)
            cause.delays[effect].realize(delay, self._random)
            cause.followed[effect] = cause.followed.get(effect, 0) + 1

    def _associate(
        self, into: EventHistogram, added: str, distance: float, owner_gap: float, added_gap: float
    ) -> None:
        """Equations 10 and 11. A gap is the mean delay between an event's own occurrences."""
        settings = self._settings
        stretch = 1 + settings.range_adaptation * owner_gap
        sigma = settings.sigma * stretch
        beta = settings.beta * (stretch + settings.intensity_adaptation * added_gap)
        if number := realizations(distance, sigma, beta):
            into.add(((added, number),), self._random)

    def record(self, event: str) -> Record:
        return self.records.get(event, self._untouched)

    def delays(self, cause: str, effect: str) -> DelayHistogram:
        return self.record(cause).delays.get(effect, self._initial_noise)

    def tau(self, cause: str, effect: str) -> float:
        """Equation 5, or 0 where it is negative."""
        own, after_cause = self.delays(effect, effect), self.delays(cause, effect)
        return max(0.0, confidence(own.entropy, after_cause.entropy))

    def kappa(self, cause: str, effect: str) -> float:
        """Equation 9, or 0 where it is negative: it has no lower limit as a bin empties."""
        future, past = self.record(cause).future, self.record(effect).past
        if not (future.counts[effect] and past.counts[cause]):
            return 0.0
        ahead = confidence(future.entropy, future.information(effect))
        return max(0.0, ahead + confidence(past.entropy, past.information(cause))) / 2

    def time_delay_bits(self, cause: str, effect: str) -> float:
        """Above zero where equation 3 holds."""
        return self.delays(effect, effect).entropy - self.delays(cause, effect).entropy

    def contingency_bits(self, cause: str, effect: str) -> float:
        """Above zero where equations 7 and 8 both hold."""
        future, past = self.record(cause).future, self.record(effect).past
        return min(
            future.entropy - future.information(effect), past.entropy - past.information(cause)
        )

    def holds(self, cause: str, effect: str) -> bool:
        """Whether the two have a relationship of either kind."""
        if cause == effect or effect not in self.record(cause).delays:
            return False
        return (
            self.time_delay_bits(cause, effect) > ROUNDING
            or self.contingency_bits(cause, effect) > ROUNDING
        )

    def effects(self, cause: str) -> Iterator[str]:
        return (effect for effect in self.record(cause).delays if self.holds(cause, effect))

    def reliability(self, cause: str, effect: str) -> float:
        """The share of the cause's occurrences that the effect followed before the next."""
        record = self.record(cause)
        return min(1.0, record.followed.get(effect, 0) / max(1.0, record.occurrences))

    def discard(self, event: str) -> None:
        self.records.pop(event, None)
        for record in self.records.values():
            record.delays.pop(event, None)
            record.followed.pop(event, None)
            record.future.discard(event)
            record.past.discard(event)

    def new_record(self) -> Record:
        return Record(EventHistogram(self._settings), EventHistogram(self._settings))
