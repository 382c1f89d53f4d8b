"""Keeps the watchdog's alarms standing until the robot is well again. It knows nothing of ROS."""

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.runtime.reports import Health
from anticip_ros.storage.checkpoint import perception_of
from anticip_ros.watchdog import Alarm, Key, Watchdog

TRIALS_TO_RECOVER = 3
SURE = 0.98
"""A link with less confidence may only have been lucky so far, and must learn from a lone miss."""
SHOWN_FOR = 10.0
"""Seconds for which an alarm is shown, if nothing will tell us that its fault is over."""
REPLAYED_AT_ONCE = 500
"""Events of the model's journal, in one update: some milliseconds of the robot's thread."""


class FaultManager(Watchdog):
    def __init__(self, model: Anticipator) -> None:
        self._model = model
        self._endings = {rule.name: rule.options.get("ends") for rule in perception_of(model).rules}
        self.faults: dict[str, Alarm] = {}
        """The latest alarm for each event that has not recovered."""
        self.held_back: set[str] = set()
        """The events whose failures are not to be learned."""
        self.alarms = 0
        self._accepted: set[str] = set()
        self._fleeting: set[str] = set()
        self._missing: dict[tuple[str, str], int] = {}
        self._on_time: dict[str, int] = {}
        self._ended: dict[str, None] = {}
        super().__init__(model)

    def new_episode(self) -> None:
        """Perception may have started afresh, and then never says that a sensor is back."""
        super().new_episode()
        for name in [name for name, alarm in self.faults.items() if alarm.kind == "silent"]:
            self._end(name)

    def see(self, event: Event) -> None:
        self._raise(self.observe(*event))
        if self._on_time.get(event.name, 0) >= TRIALS_TO_RECOVER:
            self._end(event.name)
        for name in list(self._on_time):
            if self._ending(name) == event.name:
                self._end(name)

    def wait_until(self, time: float, keep_faults: bool) -> None:
        self._raise(self.advance(max(time, self.now)))
        if not keep_faults:
            self.held_back.clear()
            self._missing.clear()
            self._fleeting.update(self.faults)
        for name, alarm in list(self.faults.items()):
            endless = alarm.kind == "silent" and not self._ending(name)
            if (endless or name in self._fleeting) and abs(time - alarm.time) > SHOWN_FOR:
                self._end(name)

    def update(self) -> None:
        """Take up what the model has learned, but not the run of misses that may be a fault."""
        suspect = [pair for pair in self._missing if pair[1] not in self._accepted]
        self.refresh(self._model, keep=suspect, most_events=REPLAYED_AT_ONCE)

    def on_outcome(self, key: Key, delay: float | None) -> None:
        cause, effect, _ = key
        run = self._missing.pop((cause, effect), 0) + 1
        if delay is None:
            self._missing[cause, effect] = run
            # The model would give a link up sooner than its run of misses makes an alarm.
            if effect not in self._accepted and run >= max(2, self.misses_to_alarm(key) / 2):
                self.held_back.add(effect)
                self._on_time[effect] = 0
        if effect in self._on_time:
            self._on_time[effect] = 0 if delay is None else self._on_time[effect] + 1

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

    def _ending(self, name: str) -> str | None:
        """The event that says that a silent sensor is back."""
        if name.endswith("/silent") and name not in self._endings:
            return f"{name.removesuffix('silent')}back"
        alarm = self.faults.get(name)
        return self._endings.get(name) if alarm and alarm.kind == "silent" else None

    def _raise(self, alarms: list[Alarm]) -> None:
        for alarm in alarms:
            self._on_time[alarm.event] = 0
            if alarm.event not in self._accepted:
                if alarm.confidence >= SURE or alarm.kind == "silent" or alarm.event in self.faults:
                    self.held_back.add(alarm.event)
                self.faults[alarm.event] = alarm
                self._fleeting.discard(alarm.event)
                self._ended.pop(alarm.event, None)
                self.alarms += 1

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
