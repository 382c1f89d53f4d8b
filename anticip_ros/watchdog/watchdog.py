"""The watchdog for Python programs: a monitor on a frozen copy of a model."""

from collections.abc import Collection

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import check_name, checked_time
from anticip_ros.core.outcomes import Prediction, Window
from anticip_ros.errors import InputError
from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.monitor import Monitor
from anticip_ros.watchdog.watched_links import Pair


class Watchdog(Monitor):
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
        super().__init__()
        self._snapshots: list[Snapshot] = []
        """The latest last. An earlier one stays while it has pairs or trials of its own."""
        self._alarms: list[Alarm] = []
        self.refresh(model)

    def refresh(
        self, model: Anticipator, keep: Collection[Pair] = (), most_events: int | None = None
    ) -> None:
        """Take the links that a model has now. What is pending is judged as before.

        The (cause, effect) pairs in `keep` stay as they were. `most_events` bounds the work, by
        reading each tolerance from only so many of its effect's latest occurrences.
        """
        self.watch(model, keep, most_events)
        new = Snapshot(model, self)
        if self._snapshots:
            new.take_over_from(self._snapshots[-1].model)
        for old in self._snapshots:
            old.pairs.intersection_update(keep)
            new.pairs -= old.pairs
        self._snapshots = [each for each in self._snapshots if each.is_needed] + [new]

    def observe(self, event: str, time: float) -> list[Alarm]:
        """Take in an event. Returns the alarms up to its time."""
        check_name(event)
        alarms = self.advance(time)
        self.check_liveness(self._snapshots[-1].model, event, time)
        for model in self._models():
            if event in model.counts or event in model.world.meanings:  # No other name matters.
                model.observe(event, time)
        return alarms + self._take_alarms()

    def set_state(
        self, name: str, value: str, time: float, *, quietly: bool = False
    ) -> list[Alarm]:
        """As `Anticipator.set_state`. Returns the alarms up to that time."""
        latest = self._snapshots[-1].model
        event = latest.event_of_change(name, value)
        alarms = self.advance(time)
        if not quietly:
            self.check_liveness(latest, event, time)
        for model in self._models():
            model.set_state(name, value, time, quietly=quietly)
        return alarms + self._take_alarms()

    def measure(self, name: str, value: float, time: float) -> list[Alarm]:
        for model in self._models():
            model.measure(name, value, time)
        return self._take_alarms()

    def advance(self, time: float) -> list[Alarm]:
        """Let time pass. Returns the alarms for what has not come."""
        time = checked_time(time, self._snapshots[-1].model.now)
        for model in self._models():
            model.advance(time)
        return self._take_alarms()

    def new_episode(self) -> None:
        """Forget what is pending. Time may start anywhere again."""
        super().new_episode()
        for model in self._models():
            model.new_episode()

    def on_alarm(self, alarm: Alarm, prediction: Prediction | None) -> None:
        self._alarms.append(alarm)

    def _models(self) -> list[Anticipator]:
        return [each.model for each in self._snapshots]

    def _take_alarms(self) -> list[Alarm]:
        alarms, self._alarms = self._alarms, []
        return sorted(alarms, key=lambda alarm: alarm.time)


class Snapshot:
    """A copy of a model that learns nothing, and hands on the outcomes of some of its links."""

    def __init__(self, model: Anticipator, monitor: Monitor) -> None:
        self.model = Anticipator.from_state(model.state())
        self.model.learning = False
        self.model.new_episode()
        self.model.method.outcomes.listener = self
        self.pairs = set(monitor.links)
        self._monitor = monitor
        self.on_arrival, self.on_miss = monitor.on_arrival, monitor.on_miss
        self.on_blind = monitor.on_blind

    @property
    def is_needed(self) -> bool:
        return bool(self.pairs or self.model.method.outcomes.deadlines)

    def take_over_from(self, other: Anticipator) -> None:
        if other.now > self.model.now:
            self.model.advance(other.now)
        for name, value in other.world.states.items():
            self.model.set_state(name, value, other.now, quietly=True)

    def window(self, cause: str, effect: str, before: str) -> Window | None:
        return (
            self._monitor.window(cause, effect, before) if (cause, effect) in self.pairs else None
        )
