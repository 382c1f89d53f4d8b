"""Watches a running model, and keeps each alarm standing until the robot is well again."""

from collections.abc import Callable

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.outcomes import Prediction
from anticip_ros.runtime.reports import Health
from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.monitor import Monitor, tolerance_of
from anticip_ros.watchdog.watched_links import Pair

TRIALS_TO_RECOVER = 3
SURE = 0.98
"""A link with less confidence may only have been lucky so far, and must learn from a lone miss."""
SHOWN_FOR = 10.0
"""Seconds for which an alarm is shown, if nothing will tell us that its fault is over."""
MOST_TRIALS = 256
"""Of each link, in one update: it runs between two events of a live robot."""


class FaultManager(Monitor):
    def __init__(
        self, model: Anticipator, report: Callable[[Alarm], None] = lambda _: None
    ) -> None:
        super().__init__()
        self.faults: dict[str, Alarm] = {}
        """The latest alarm for each event that has not recovered."""
        self.held_back: set[str] = set()
        """The events whose failures are not to be learned."""
        self.keeps_faults = True
        """False while the robot breaks expectations on purpose, and must learn from that."""
        self.alarms = 0
        self._model, self._report = model, report
        self._accepted: set[str] = set()
        self._fleeting: set[str] = set()
        self._missing: dict[Pair, int] = {}
        self._on_time: dict[str, int] = {}
        self._ended: dict[str, None] = {}
        self.watch(model)
        model.method.outcomes.listener = self

    def new_episode(self) -> None:
        """Perception may have started afresh, and then never says that a sensor is back."""
        super().new_episode()
        for name in [name for name, alarm in self.faults.items() if alarm.kind == "silent"]:
            self._end(name)

    def see(self, event: Event) -> None:
        """Call it before the model takes the event in."""
        self.check_liveness(self._model, *event)
        meaning = self._model.world.meaning(event.name)
        if meaning.variable.role == "liveness" and meaning.is_rest:
            for name in self._on_time.keys() & meaning.variable.events:
                self._end(name)

    def pass_time(self, time: float) -> None:
        if not self.keeps_faults:
            self.held_back.clear()
            self._missing.clear()
            self._fleeting.update(self.faults)
        for name, alarm in list(self.faults.items()):
            has_no_end = alarm.kind == "silent" and not all(
                self._model.world.meaning(name).variable.events
            )
            if (has_no_end or name in self._fleeting) and abs(time - alarm.time) > SHOWN_FOR:
                self._end(name)

    def update(self) -> None:
        """Take up what the model has learned, but not the run of misses that may be a fault."""
        suspect = [pair for pair in self._missing if pair[1] not in self._accepted]
        self.watch(self._model, suspect, MOST_TRIALS)

    def on_arrival(self, answered: list[Prediction], time: float) -> None:
        effect = answered[0].effect
        for prediction in answered:
            if not prediction.is_overdue:
                self._missing.pop((prediction.cause, effect), None)
        if effect in self._on_time and not answered[0].is_overdue:
            self._on_time[effect] += 1
        super().on_arrival(answered, time)
        if self._on_time.get(effect, 0) >= TRIALS_TO_RECOVER:
            self._end(effect)

    def on_miss(self, prediction: Prediction, time: float) -> None:
        pair = prediction.cause, prediction.effect
        self._missing[pair] = run = self._missing.get(pair, 0) + 1
        # The model would give a link up sooner than its run of misses makes an alarm.
        is_halfway = run >= max(2, tolerance_of(prediction).misses_to_alarm / 2)
        if is_halfway and prediction.effect not in self._accepted:
            self._hold_back(prediction.effect, prediction)
        if prediction.effect in self._on_time:
            self._on_time[prediction.effect] = 0
        super().on_miss(prediction, time)

    def on_alarm(self, alarm: Alarm, prediction: Prediction | None) -> None:
        self._on_time[alarm.event] = 0
        if alarm.event not in self._accepted:
            if alarm.confidence >= SURE or alarm.kind == "silent" or alarm.event in self.faults:
                self._hold_back(alarm.event, prediction)
            self.faults[alarm.event] = alarm
            self._fleeting.discard(alarm.event)
            self._ended.pop(alarm.event, None)
            self.alarms += 1
            self._report(alarm)

    def accept(self) -> None:
        """Let the model learn what raised the alarms, and raise no more of them meanwhile."""
        changed = self.held_back | self.faults.keys()
        self.accept_change(self._model, sorted(changed))
        self._accepted |= changed
        self._ended |= dict.fromkeys(self.faults)
        self.faults.clear()
        self.held_back.clear()

    def health(self) -> list[Health]:
        """A fault that has ended is said to be over once, for those who keep the last status."""
        over = [Health(f"expected {name}", "ok", "over") for name in self._ended]
        self._ended.clear()
        summary = f"broken: {', '.join(self.faults)}" if self.faults else "all as expected"
        level = "error" if self.faults else "ok"
        return [
            Health("watchdog", level, summary, (("alarms", self.alarms),)),
            *over,
            *(_line(alarm) for alarm in self.faults.values()),
        ]

    def _hold_back(self, effect: str, prediction: Prediction | None) -> None:
        self.held_back.add(effect)
        self._on_time[effect] = 0
        if prediction and self.keeps_faults:
            self._model.method.withhold(prediction)

    def _end(self, name: str) -> None:
        del self._on_time[name]
        self._accepted.discard(name)
        self.held_back.discard(name)
        if self.faults.pop(name, None):
            self._ended[name] = None


def _line(alarm: Alarm) -> Health:
    values = {"kind": alarm.kind, "cause": alarm.cause, "confidence": alarm.confidence}
    return Health(
        f"expected {alarm.event}", "error", alarm.reason, (*values.items(), ("time_s", alarm.time))
    )
