"""The watchdog as users and nodes see it: a judge that takes its rules from a model."""

import math
from collections.abc import Collection

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import check_name, checked_time
from anticip_ros.errors import InputError
from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.calibration import Calibration, note_change
from anticip_ros.watchdog.judge import Judge
from anticip_ros.watchdog.promises import Pair, Promises
from anticip_ros.watchdog.rulebook import Key, Rulebook


class Watchdog(Judge):
    """Holds a robot to the links that its model had when given. Watching changes no model.

    >>> model = Anticipator()
    >>> for trial in range(30):
    ...     start = 30.0 * trial + trial**2 % 17
    ...     _ = model.observe("light", start), model.observe("food", start + 2.0)
    >>> watchdog = Watchdog(model)
    >>> watchdog.observe("light", 100.0)
    []
    >>> [(alarm.kind, alarm.event, round(alarm.time)) for alarm in watchdog.advance(110.0)]
    [('missing', 'food', 103)]
    """

    def __init__(self, model: Anticipator) -> None:
        if not isinstance(model, Anticipator):
            raise InputError(f"Give an Anticipator, not {model!r:.60}. See Anticipator.load.")
        super().__init__(Promises(Anticipator()), Rulebook({}, {}))
        self._calibration: Calibration | None = None
        self.refresh(model)

    def refresh(
        self, model: Anticipator, keep: Collection[Pair] = (), most_events: int | None = None
    ) -> None:
        """Take the links that a model has now. What is pending is judged as before.

        The (cause, effect) pairs in `keep` stay as they were. With `most_events`, a call replays
        only so many events of the model's journal, and the old records serve until all are done.
        """
        promises, old = Promises(model), self._rulebook
        if most_events is None or self._calibration is None:
            self._calibration = Calibration(model, promises)
        self._calibration.work(most_events)
        if (records := self._calibration.records) is None:
            records = old.records
        else:
            self._calibration = None
        records = {key: record for key, record in records.items() if key[:2] not in keep}
        records |= {key: record for key, record in old.records.items() if key[:2] in keep}
        pairs = {key[:2]: promises.echoes[key[:2]] for key in records if key[:2] in promises.echoes}
        pairs |= promises.linked | {pair: old.pairs[pair] for pair in keep if pair in old.pairs}
        self._follow(promises, Rulebook(pairs, records))

    def accept_change(self, model: Anticipator, effects: Collection[str]) -> None:
        """These events now come otherwise: judge them by what the model learns from here on."""
        note_change(model, effects)
        old, self._calibration = self._rulebook, None
        records = {key: record for key, record in old.records.items() if key[1] not in effects}
        self._rulebook = Rulebook(old.pairs, records)

    def misses_to_alarm(self, key: Key) -> float:
        """How many misses in a row make an alarm; infinity for a pair that is not watched."""
        is_watched = key[:2] in self._rulebook.pairs
        return self._rulebook.norm(key).misses_to_alarm if is_watched else math.inf

    def new_episode(self) -> None:
        super().new_episode()
        self.now = -math.inf
        """The latest time of this episode."""

    def observe(self, event: str, time: float) -> list[Alarm]:
        check_name(event)
        return super().observe(event, checked_time(time, self.now))

    def advance(self, time: float) -> list[Alarm]:
        self.now = checked_time(time, self.now)
        return super().advance(self.now)
