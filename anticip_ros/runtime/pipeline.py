"""The model with its agent and its watchdog, fed by one stream of events. No ROS here."""

from collections import Counter
from typing import Any

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.decision.agent import Agent
from anticip_ros.errors import InputError
from anticip_ros.runtime.fault_manager import FaultManager
from anticip_ros.runtime.reorder_buffer import BREAK


class Pipeline:
    """The watchdog sees each event first, so that what raises an alarm is not learned."""

    def __init__(
        self, model: Anticipator, agent: Agent | None, fault_manager: FaultManager | None
    ) -> None:
        self.model, self.fault_manager = model, fault_manager
        self.learning = True
        self.learn_faults = False
        self.observed = 0
        self.refused: Counter[str] = Counter()
        self._learner = agent or model
        self._unsaved = False

    @property
    def paused(self) -> bool:
        return bool(
            self.learning
            and self.fault_manager
            and self.fault_manager.held_back
            and not self.learn_faults
        )

    def observe(self, event: Event) -> tuple[Event, ...]:
        """Returns the events that the model derives."""
        if event.name == BREAK:
            self.new_episode()
            return ()
        try:
            if self.fault_manager:
                self.fault_manager.see(event)
            self._set_learning()
            derived = self._learner.observe(*event)
        except InputError:
            self.refused["the model holds no more event types"] += 1
            return ()
        self.observed += 1
        return derived

    def advance(self, time: float) -> tuple[Event, ...]:
        if time <= self.model.now:
            return ()
        if (
            self.fault_manager and time >= self.fault_manager.now
        ):  # It also sees what the model has no room for.
            self.fault_manager.wait_until(time, keep_faults=not self.learn_faults)
        self._set_learning()
        return self._learner.advance(time)

    def new_episode(self) -> None:
        self._learner.new_episode()
        if self.fault_manager:
            self.fault_manager.new_episode()

    def update_watchdog(self) -> None:
        if self.fault_manager and self.learning and not self.paused:
            self.fault_manager.update()

    def snapshot(self, always: bool) -> dict[str, Any] | None:
        """The state to save, or None if nothing has been learned since the last one."""
        if not (always or self._unsaved):
            return None
        self._unsaved = False
        return self.model.state() | {"learning": True}  # A pause belongs to this run alone.

    def _set_learning(self) -> None:
        self.model.learning = self.learning and not self.paused
        self._unsaved |= self.model.learning
