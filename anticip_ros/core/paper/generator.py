"""The internal event generator of section 3.2: random sequences, and non-occurrence events."""

from random import Random

from anticip_ros.codec import stored
from anticip_ros.core.events import is_derived, missed_event
from anticip_ros.core.method import Method
from anticip_ros.core.paper.relationships import Relationships
from anticip_ros.core.paper.settings import PaperSettings
from anticip_ros.core.sequences import Sequence

LONGEST_SEQUENCE = 2000
"""Characters of its name, which would double each time that two sequences are joined."""


@stored("event generator", "_method _relationships _random _born _deadlines")
class EventGenerator:
    """Decides which sequences and deadlines there are. The model derives their events."""

    def __init__(self, method: Method, relationships: Relationships, random: Random) -> None:
        self._method = method
        self._relationships = relationships
        self._random = random
        self._born: dict[str, float] = {}
        self._deadlines: dict[str, dict[str, float]] = {}
        """By the awaited event, then by its cause."""
        self.rebuild()

    def rebuild(self) -> None:
        method = self._method
        self._settings: PaperSettings = method.settings
        self._memory, self._sequences, self._omissions = (
            method.memory,
            method.sequences,
            method.omissions,
        )

    def propose_sequence(self, second: str, age: float) -> None:
        """With p_sg, register a random remembered event followed by this one."""
        settings = self._settings
        if self._random.random() >= settings.p_sg or len(self._born) >= settings.max_sequences:
            return
        if others := [name for name in self._memory.traces if name != second]:
            first = self._choose(others)
            new = Sequence(first, second, 0.0, settings.sequence_window * settings.step)
            if new.name not in self._born and len(new.name) <= LONGEST_SEQUENCE:
                self._sequences.add(new)
                self._born[new.name] = age

    def review_sequences(self, since: float, age: float) -> None:
        """With p_sd at each step between two ages of the model, put a random sequence on trial."""
        settings = self._settings
        # Silence changes no predicting power, so a long one need not be walked to its end.
        for _ in range(min(int(age) - int(since), settings.horizon)):
            if self._born and self._random.random() < settings.p_sd:
                name = self._choose(list(self._born))
                lived = age - self._born[name]
                doomed = self._random.random() < lived / (lived + settings.sequence_maturity)
                if doomed and not any(self._relationships.effects(name)):
                    self._destroy(name)

    def _choose(self, names: list[str]) -> str:
        # Only `random()` is promised to give the same numbers in every version of Python.
        return names[int(self._random.random() * len(names))]

    def _destroy(self, name: str) -> None:
        del self._born[name]
        self._sequences.remove(name)
        self._memory.traces.pop(name, None)
        self._relationships.discard(name)
        for longer in list(self._sequences):
            if name in (longer.first, longer.second) and longer.name in self._born:
                self._destroy(longer.name)

    def await_effects(self, cause: str, time: float) -> None:
        """Set a deadline for each effect, in place of that of the cause's last occurrence."""
        settings = self._settings
        if not settings.omissions or self._ends_in_omission(cause):
            return
        for effect, deadlines in self._deadlines.items():
            if cause in deadlines:
                self._omissions.settle(effect, deadlines.pop(cause))
        for effect in self._relationships.record(cause).delays:
            if not is_derived(effect) and self._relationships.holds(cause, effect):
                latest = self._relationships.delays(cause, effect).timing.latest
                deadline = time + settings.patience * latest * settings.step
                self._deadlines.setdefault(effect, {})[cause] = deadline
                self._omissions.expect(effect, deadline)
                self._method.outcomes.open(cause, cause, effect, time)

    def _ends_in_omission(self, name: str) -> bool:
        """Those set no deadline, or omissions would breed each other for ever in a silence."""
        while registered := self._sequences.get(name):
            name = registered.second
        return missed_event(name) is not None

    def arrived(self, event: str) -> None:
        for deadline in self._deadlines.pop(event, {}).values():
            self._omissions.settle(event, deadline)

    def new_episode(self) -> None:
        self._deadlines.clear()
