"""Short-term memory: the last occurrence of each event in this episode."""

from dataclasses import dataclass

from anticip_ros.codec import stored


@stored("trace")
@dataclass(slots=True)
class Trace:
    time: float
    order: int
    """Tells which of two events at the same time came first."""


@stored("memory", "traces _stored")
class ShortTermMemory:
    def __init__(self) -> None:
        self.traces: dict[str, Trace] = {}
        self._stored = 0

    def store(self, name: str, time: float) -> None:
        """Replace any earlier occurrence."""
        self._stored += 1
        self.traces[name] = Trace(time, self._stored)

    def is_first_since(self, name: str, earlier: str) -> bool:
        """The first-occurrence rule: `earlier` is remembered, and no `name` has come after it."""
        trace, own = self.traces.get(earlier), self.traces.get(name)
        return trace is not None and (own is None or own.order <= trace.order)

    def clear(self) -> None:
        self.traces.clear()
