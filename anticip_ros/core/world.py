"""The declared variables, and the value that each has now."""

from dataclasses import replace

from anticip_ros.codec import stored
from anticip_ros.core.variables import UNDECLARED, UNKNOWN, Meaning, Variable


@stored("world", "variables signals states last_known readings")
class World:
    """
    >>> world = World()
    >>> world.declare(Variable("door", "state", values=("shut", "open"), events=("", "opened")))
    >>> world.set("door", "open")
    >>> world.holds("opened"), world.can_happen("opened")
    (True, False)
    """

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        """Events and states. Signals are apart, since one may share its name with an event."""
        self.signals: dict[str, Variable] = {}
        self.states: dict[str, str] = {}
        """The value of each state that has had one in this episode."""
        self.last_known: dict[str, str] = {}
        self.readings: dict[str, float] = {}
        """The latest sample of each signal in this episode."""
        self.meanings: dict[str, Meaning] = {}
        """By the name of an event."""

    def rebuild(self) -> None:
        self.meanings = {}
        for variable in self.variables.values():
            self._index(variable)

    def declare(self, variable: Variable) -> None:
        """A variable keeps the values that it had before, and the longer of two periods."""
        table = self.signals if variable.kind == "signal" else self.variables
        if (old := table.pop(variable.name, None)) and old.kind == variable.kind:
            events = dict(zip(variable.values, variable.events, strict=True))
            events |= {v: e for v, e in zip(old.values, old.events, strict=True) if v not in events}
            period = max(old.period, variable.period)
            variable = replace(
                variable, values=tuple(events), events=tuple(events.values()), period=period
            )
        table[variable.name] = variable
        self._index(variable)

    def _index(self, variable: Variable) -> None:
        if variable.kind == "event":
            self.meanings[variable.name] = Meaning(variable)
        for value, event in zip(variable.values, variable.events, strict=True):
            if event:
                self.meanings[event] = Meaning(variable, value)

    def meaning(self, event: str) -> Meaning:
        return self.meanings.get(event, UNDECLARED)

    def set(self, name: str, value: str) -> None:
        self.states[name] = value
        if value != UNKNOWN:
            self.last_known[name] = value

    def holds(self, event: str) -> bool | None:
        """Whether the state that this event begins holds now. None if that is not known."""
        variable, value = self.meaning(event)
        now = self.states.get(variable.name, UNKNOWN) if value else UNKNOWN
        return None if now == UNKNOWN else now == value

    def can_happen(self, event: str) -> bool:
        """A state cannot begin while it holds, nor be seen to while it is unknown.

        One that has had no value yet is taken to be at rest.
        """
        variable, value = self.meaning(event)
        return not value or self.states.get(variable.name, variable.rest) not in (value, UNKNOWN)

    def new_episode(self) -> None:
        self.states.clear()
        self.last_known.clear()
        self.readings.clear()
