"""Short-term memory: the last occurrence of each event in this episode."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Trace:
    time: float
    order: int
    """Tells which of two events at the same time came first."""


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

    def state(self) -> dict[str, Any]:
        traces = {name: (trace.time, trace.order) for name, trace in self.traces.items()}
        return {"traces": traces, "stored": self._stored}

    def restore(self, state: dict[str, Any]) -> None:
        self.traces = {name: Trace(*trace) for name, trace in state["traces"].items()}
        self._stored = state["stored"]
