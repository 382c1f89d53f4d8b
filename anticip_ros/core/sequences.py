"""The registered sequences, and which of them an event completes."""

from collections.abc import Iterator
from dataclasses import dataclass

from anticip_ros.codec import stored
from anticip_ros.core.events import sequence
from anticip_ros.core.memory import ShortTermMemory


@stored("sequence")
@dataclass(frozen=True, slots=True)
class Sequence:
    """The first `second` that comes from `earliest` to `latest` seconds after a `first`."""

    first: str
    second: str
    earliest: float
    latest: float

    @property
    def name(self) -> str:
        return sequence(self.first, self.second)


@stored("sequences", "_memory _by_name")
class Sequences:
    def __init__(self, memory: ShortTermMemory) -> None:
        self._memory = memory
        self._by_name: dict[str, Sequence] = {}
        self._by_ending: dict[str, dict[str, Sequence]] = {}

    def rebuild(self) -> None:
        self._by_ending = {}
        for registered in list(self):
            self.add(registered)

    def __iter__(self) -> Iterator[Sequence]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def get(self, name: str) -> Sequence | None:
        return self._by_name.get(name)

    def add(self, new: Sequence) -> None:
        """Register a sequence, or give a registered one a new window."""
        self._by_name[new.name] = new
        self._by_ending.setdefault(new.second, {})[new.name] = new

    def remove(self, name: str) -> None:
        del self._by_ending[self._by_name.pop(name).second][name]

    def completed_by(self, event: str, time: float) -> list[tuple[str, float]]:
        """The name and starting time of each sequence that `event` would end at `time`."""
        completed = []
        for name, candidate in self._by_ending.get(event, {}).items():
            if self._memory.is_first_since(name, candidate.first):
                began = self._memory.traces[candidate.first].time
                if candidate.earliest <= time - began <= candidate.latest:
                    completed.append((name, began))
        return completed
