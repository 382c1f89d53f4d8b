"""The one way from observations to a model, its agent and its watchdog.

A live robot, a replay, `anticip learn` and `anticip check` differ only in who calls it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.variables import Declaration, Observation, Samples, State
from anticip_ros.decision.agent import Agent
from anticip_ros.errors import InputError
from anticip_ros.perception.conventions import conventional_variables, starting_values
from anticip_ros.runtime.fault_manager import FaultManager
from anticip_ros.runtime.reorder_buffer import BREAK
from anticip_ros.runtime.sample_queue import SampleQueue
from anticip_ros.storage.event_log import Episode

OBSERVATIONS_PER_UPDATE = 1000


class Pipeline:
    def __init__(
        self, model: Anticipator, agent: Agent | None = None, faults: FaultManager | None = None
    ) -> None:
        self.model, self.faults = model, faults
        self.learning = True
        self.learn_faults = False
        self.echoes_until = -math.inf
        """A command that is perceived up to this time is our own, and teaches nothing."""
        self.observed = 0
        self.refused: Counter[str] = Counter()
        self._learner = agent or model
        self._samples = SampleQueue()
        self._unsaved = False

    @property
    def paused(self) -> bool:
        is_held_back = self.faults and self.faults.held_back
        return bool(self.learning and is_held_back and not self.learn_faults)

    def take(self, observation: Observation) -> tuple[Event, ...]:
        """Returns the events that the model derives. What it has no room for is counted."""
        try:
            return self._take(observation)
        except InputError:
            self.refused["the model holds no more event types"] += 1
            return ()

    def add_samples(self, samples: Samples) -> None:
        """They may be ahead of the observations. Each reaches the model when its time has come."""
        self._samples.add(samples)

    def advance(self, time: float) -> tuple[Event, ...]:
        if time <= self.model.now:
            return ()
        self._set_learning()
        derived = self._measure_until(time) + self._learner.advance(time)
        if self.faults:
            self.faults.pass_time(time)
        return derived

    def new_episode(self) -> None:
        self._learner.new_episode()
        self._samples.clear()
        if self.faults:
            self.faults.new_episode()

    def play(self, episode: Episode, progress: Callable[[int], None] = lambda count: None) -> None:
        """Take in a whole recording, on its own clock. `progress` is told how far it has got."""
        self.new_episode()
        self.add_samples(episode.samples or {})
        # A name that does not fit would be lost to learning, but is of no interest to a check.
        take = self._take if self.learning else self.take
        try:
            for count, observation in enumerate(episode.observations or self._of_log(episode)):
                take(observation)
                if not count % OBSERVATIONS_PER_UPDATE:
                    progress(count)
            self.advance(episode.end)
        except InputError as error:
            raise InputError(f"{episode.name!r}: {error}") from error
        self.new_episode()  # Whoever comes next has another clock.

    def update_watchdog(self) -> None:
        if self.faults and self.learning and not self.paused:
            self.faults.update()

    def snapshot(self, always: bool) -> dict[str, Any] | None:
        """The state to save, or None if nothing has been learned since the last one."""
        if not (always or self._unsaved):
            return None
        self._unsaved = False
        learning, self.model.learning = self.model.learning, True  # A pause is this run's alone.
        state = self.model.state()
        self.model.learning = learning
        return state

    def _take(self, observation: Observation) -> tuple[Event, ...]:
        if isinstance(observation, Declaration):
            self.model.declare(variables=[observation.variable])
            return ()
        name, time = observation.name, observation.time
        if name == BREAK:
            self._break_off(time)
            return ()
        # With nobody to test what falls due first, the model lets time pass by itself.
        derived = self.advance(time) if self.faults or self._samples else ()
        self._set_learning()
        if isinstance(observation, State):
            return derived + self._learner.set_state(name, observation.value, time, quietly=True)
        if action := self.model.setup.taught.get(name):
            variable, value = self.model.world.meaning(name)
            if value:
                self._learner.set_state(variable.name, value, time, quietly=True)
            if time <= self.echoes_until:
                return derived
            name = action
        if self.faults:  # It sees the event first, so that what raises an alarm is not learned.
            self.faults.see(Event(name, time))
            self._set_learning()
        derived += self._learner.observe(name, time)
        self.observed += 1
        return derived

    def _break_off(self, time: float) -> None:
        """A new episode on the same clock. Perception goes on, so the states still hold."""
        states = dict(self.model.world.states)
        self.new_episode()
        for name, value in states.items():
            self._learner.set_state(name, value, time, quietly=True)

    def _measure_until(self, time: float) -> tuple[Event, ...]:
        derived: tuple[Event, ...] = ()
        for sampled, name, value in self._samples.latest(time):
            if name in self.model.world.signals:
                derived += self._learner.measure(name, value, max(sampled, self.model.now))
        return derived

    def _of_log(self, episode: Episode) -> Iterator[Observation]:
        """An event log declares nothing. What a bag has told the model is not second-guessed."""
        if not episode.events:
            return
        world, start = self.model.world, episode.events[0].time
        names = dict.fromkeys(name for name, _ in episode.events)
        for variable in conventional_variables([*self.model.counts, *names]):
            if world.meanings.keys().isdisjoint(variable.events):
                yield Declaration(variable.name, start, variable)
        for name, value in starting_values(world, episode.events).items():
            yield State(name, start, value)
        yield from episode.events

    def _set_learning(self) -> None:
        if self.faults:
            self.faults.keeps_faults = not self.learn_faults
        self.model.learning = self.learning and not self.paused
        self._unsaved |= self.model.learning
