"""The architecture of Capdepuy, Polani and Nehaniv's figure 3, around either learning method."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from numbers import Real
from os import PathLike
from types import MappingProxyType
from typing import Any

from anticip_ros.checks import checked_names
from anticip_ros.codec import decode, encode, stored
from anticip_ros.core.events import MAX_EVENT_TYPES, MAX_TIME, Event, check_name, checked_time
from anticip_ros.core.method import Method
from anticip_ros.core.results import CalibrationBin, DelayDistribution, Expectation, Link, Relation
from anticip_ros.core.setup import Setup, Tries
from anticip_ros.core.variables import UNKNOWN, Variable
from anticip_ros.core.world import World
from anticip_ros.errors import InputError, not_found
from anticip_ros.storage.model_file import read_model, write_model

METHODS = {"default": ("links", "DefaultMethod"), "paper": ("paper", "PaperMethod")}


@stored("anticipator", "method_name method metadata setup tries _now _counts _has_changed")
class Anticipator:
    """Learns online which events bring which, and when.

    >>> model = Anticipator()
    >>> for trial in range(20):
    ...     start = 30.0 * trial + trial**2 % 11
    ...     _ = model.observe("light", start), model.observe("food", start + 2.0)
    >>> [(link.cause, link.effect, round(link.delay, 1)) for link in model.links()][0]
    ('light', 'food', 2.0)
    """

    def __init__(self, method: str = "default", **settings: Any) -> None:
        kind = _method_class(method)
        known = [field.name for field in dataclasses.fields(kind.settings_type)]
        for name in settings:
            if name not in known:
                raise not_found("setting", name, known, where=f"method {method!r}")
        self.method_name = method
        self.method: Method = kind(kind.settings_type(**settings))
        self.metadata: dict[str, Any] = {}
        """Your own JSON values, which are saved with the model."""
        self.setup, self.tries = Setup(), Tries()
        self._now = -math.inf
        self._counts: dict[str, int] = {}
        self._has_changed = False
        """Whether a state has changed at the present time."""

    def observe(self, event: str, time: float) -> tuple[Event, ...]:
        """Take in an event. Returns the omissions that fell due before it, and what it derives."""
        if not isinstance(event, str) or event not in self._counts:
            self._check_room([event])
        derived = self.advance(time)
        method, now = self.method, self._now
        self._counts[event] = self._counts.get(event, 0) + method.learning
        if (meaning := method.world.meanings.get(event)) and meaning.value:
            self._change_state(*meaning, is_event=True)
        if method.outcomes.deadlines:
            method.outcomes.arrive(event, now)
        if method.is_salient(event):
            derived += self._process(event, now, now)
        method.reflect()
        return derived

    def set_state(
        self, name: str, value: str, time: float, *, quietly: bool = False
    ) -> tuple[Event, ...]:
        """Let a state hold this value until its next. Returns what `observe` does.

        A change is the event `name/value`. The first value of an episode is none, nor is
        "unknown", nor a return from that to the same value, nor one that is set `quietly`.

        >>> model = Anticipator()
        >>> for time, room in enumerate(["lobby", "hall", "unknown", "hall"]):
        ...     _ = model.set_state("room", room, time)
        >>> dict(model.counts)
        {'room/hall': 1}
        """
        checked_time(time, self._now)
        variable = self._state_with(name, value)
        event = "" if quietly else self.event_of_change(name, value)
        if event and event not in self._counts:
            self._check_room([event])
        if variable is not self.world.variables.get(name):
            self.declare(variables=[variable])
        if event:
            return self.observe(event, time)
        derived = self.advance(time)
        self._change_state(variable, value, is_event=False)
        return derived

    def measure(self, name: str, value: float, time: float) -> tuple[Event, ...]:
        """Take in one sample of a signal; NaN is unknown. Returns the omissions that fell due."""
        if not isinstance(value, (float, Real)):
            raise InputError(f"A signal's value is a number, not {value!r:.60}.")
        checked_time(time, self._now)
        if not isinstance(name, str) or name not in self.world.signals:
            self.declare(variables=[Variable(name, "signal")])
        derived = self.advance(time)
        self.world.readings[name] = float(value)
        return derived

    def event_of_change(self, name: str, value: str) -> str:
        """The event that it would be if the state took this value now. Empty if none."""
        variable = self._state_with(name, value)
        is_change = value not in (UNKNOWN, self.world.last_known.get(name, value))
        return variable.events[variable.values.index(value)] if is_change else ""

    def _state_with(self, name: str, value: str) -> Variable:
        """The state of this name, as it is once it has had this value."""
        check_name(name)
        if not isinstance(value, str) or not value:
            raise InputError(f"A state's value is text, not {value!r:.60}.")
        variable = self.world.variables.get(name)
        if variable is None or variable.kind != "state":
            variable = Variable(name, "state")
        if value == UNKNOWN or value in variable.values:
            return variable
        check_name(event := f"{name}/{value}")
        events = (*variable.events, event)
        return dataclasses.replace(variable, values=(*variable.values, value), events=events)

    def _change_state(self, variable: Variable, value: str, is_event: bool) -> None:
        before = self.world.states.get(variable.name, "")
        if value != before or is_event:
            self.world.set(variable.name, value)
            self._has_changed = True
            self.method.change_state(variable, before, self._now)
            for event in variable.events if self.method.outcomes.deadlines and not is_event else ():
                if not self.world.can_happen(event):
                    self.method.outcomes.cancel(event)

    def _end_instant(self) -> None:
        self._has_changed = False
        self.method.end_instant()

    def advance(self, time: float) -> tuple[Event, ...]:
        """Let time pass. Returns the omissions that fell due, and the sequences that they end."""
        if type(time) is not float or time < self._now or not -MAX_TIME <= time <= MAX_TIME:
            time = checked_time(time, self._now)  # The usual time is spared the call.
        derived: tuple[Event, ...] = ()
        if self._has_changed and time > self._now:
            self._end_instant()
        while omission := self.method.omissions.pop_due(time):
            self.method.pass_time(omission.time)
            derived += (omission, *self._process(omission.name, omission.time, omission.time))
        self._now = time
        self.method.pass_time(time)
        if self.method.outcomes.deadlines:
            self.method.outcomes.pass_time(time)
        return derived

    def _process(self, event: str, time: float, remembered_at: float) -> tuple[Event, ...]:
        method = self.method
        method.learn(event, time)
        completed = method.sequences.completed_by(event, time)
        method.memory.store(event, remembered_at)
        derived: tuple[Event, ...] = ()
        for name, began in completed:
            if method.sequences.get(name):  # Learning from an earlier one may have pruned it.
                anchor = method.anchor(began, remembered_at)
                derived += (Event(name, time), *self._process(name, time, anchor))
        return derived

    def new_episode(self) -> None:
        """Forget what is pending and keep what is learned. Time may start anywhere again."""
        if self._has_changed:
            self._end_instant()
        self.method.new_episode()
        self.method.memory.clear()
        self.world.new_episode()
        self.method.omissions.clear()
        self.method.outcomes.clear()
        self._now = -math.inf

    @contextmanager
    def pooling(self) -> Iterator[None]:
        """Learn the episodes that are given within as samples of one world, which count alike.

        Outside it, recent trials count most, so that the model follows a world that changes.
        """
        self.method.set_pooling(True)
        try:
            yield
            self.new_episode()
            self.method.fit_pooled()
        finally:
            self.method.set_pooling(False)

    def probability(self, event: str, within: float) -> float:
        """The chance of at least one `event` in (now, now + within]; 0 for a name never seen."""
        if not isinstance(within, (float, Real)) or not float(within) >= 0:
            raise InputError(f"`within` must be zero or more seconds, not {within!r}.")
        return self.method.probability(_text(event), self._now, within)

    def surprise(self, event: str, time: float) -> float:
        """The bits that `event` would carry as the next event, at `time`. Ask, then observe."""
        return self.method.surprise(_text(event), checked_time(time, self._now))

    def expectations(self) -> list[Expectation]:
        """What is still to come because of what has happened, the soonest first."""
        expected = self.method.expectations(self._now)
        return sorted(expected, key=lambda each: (each.due, each.event, each.cause))

    def links(self) -> list[Link]:
        """Every relationship that the method stands by, the best founded first."""
        found = self.method.links()
        return sorted(found, key=lambda link: (-link.evidence, link.cause, link.effect))

    def relation(self, cause: str, effect: str) -> Relation:
        """Tau and kappa of any pair, linked or not."""
        return self.method.relation(_text(cause), _text(effect))

    def delay_distribution(self, cause: str, effect: str) -> DelayDistribution:
        """The whole distribution of a link's delay."""
        distribution = self.method.delay_distribution(_text(cause), _text(effect))
        if distribution is None:
            pairs = (f"{link.cause} -> {link.effect}" for link in self.links())
            raise not_found("link", f"{cause} -> {effect}", pairs)
        return distribution

    def calibration(self) -> list[CalibrationBin]:
        """How the chances that causes were given, before their outcome, have turned out."""
        return self.method.calibration()

    def declare(
        self,
        actions: Iterable[str] = (),
        rewarded: Iterable[str] = (),
        variables: Iterable[Variable] = (),
    ) -> None:
        """Name the events that are actions or carry a reward, and say what variables there are."""
        actions, rewarded = checked_names("actions", actions), checked_names("rewarded", rewarded)
        self._check_room(actions)
        for variable in variables:
            self._check_variable(variable)
            self.world.declare(variable)
        self.method.actions.update(actions)
        self.method.rewarded.update(rewarded)

    @property
    def world(self) -> World:
        """The declared variables, and the value that each state and signal has now."""
        return self.method.world

    @property
    def now(self) -> float:
        """The latest time of this episode, or minus infinity before its first."""
        return self._now

    @property
    def counts(self) -> Mapping[str, int]:
        """How many times each observed event has been learned from."""
        return MappingProxyType(self._counts)

    @property
    def learning(self) -> bool:
        """Set it to false to go on expecting without changing what is learned."""
        return self.method.learning

    @learning.setter
    def learning(self, enabled: bool) -> None:
        self.method.learning = bool(enabled)

    def save(self, path: str | PathLike[str]) -> None:
        write_model(path, "anticipator", self.state())
        self.method.restart_work()  # As the loaded model will, so that both go on alike.

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Anticipator":
        """The saved model, which goes on exactly as it would have."""
        return read_model(path, "anticipator", cls.from_state)

    def state(self) -> dict[str, Any]:
        """A snapshot that another thread can write while this model goes on learning."""
        return dict(encode(self))

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Anticipator":
        _method_class(state["method_name"])  # Its parts are known once it has been imported.
        model: Anticipator = decode(state)
        return model

    def _check_variable(self, variable: Variable) -> None:
        if not isinstance(variable, Variable):
            raise InputError(f"`variables` is a list of Variable, not of {variable!r:.60}.")
        variable.check()
        table = self.world.signals if variable.kind == "signal" else self.world.variables
        if len(variable.values) > MAX_EVENT_TYPES or (
            len(table) >= MAX_EVENT_TYPES and variable.name not in table
        ):
            raise InputError(
                f"{variable.name!r} does not fit: a model holds {MAX_EVENT_TYPES} states, as many"
                " signals, and as many values of one state. Keep ids out of names and values."
            )

    def _check_room(self, new: Iterable[str]) -> None:
        """Refuse bad names, and more than a model holds. A declared action has its place."""
        actions = self.method.actions
        taken = len(self._counts) + sum(action not in self._counts for action in actions)
        for event in new:
            check_name(event)
            if event not in self._counts and event not in actions:
                if taken >= (most := self.method.max_event_types):
                    raise InputError(
                        f"{event!r} is one more than the {most} event types that a model holds."
                        " Keep values such as counters and ids out of event names."
                    )
                taken += 1


def _method_class(name: str) -> Any:
    if not isinstance(name, str) or name not in METHODS:
        raise not_found("method", name, METHODS)
    folder, class_name = METHODS[name]
    return getattr(import_module(f"anticip_ros.core.{folder}.method"), class_name)


def _text(name: str) -> str:
    if not isinstance(name, str):
        raise InputError(f"An event's name is text, not {name!r:.60}.")
    return name
