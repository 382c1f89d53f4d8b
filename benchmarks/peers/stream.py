"""A forecasting problem, and the views of its past that the peers learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from anticip_ros.core.events import Event


@dataclass(frozen=True, repr=False)  # The cache would spend its time printing the arrays.
class Stream:
    """At each time `asked`: will each target come within `step`? Episodes lie end to end."""

    names: tuple[str, ...]
    kinds: np.ndarray
    times: np.ndarray
    episode_starts: tuple[float, ...]
    targets: tuple[str, ...]
    asked: np.ndarray
    step: float
    resolution: float
    """The width of the finest lag bin."""
    horizon: float
    """A little over the longest delay that matters. Only the peers are told."""
    refits: tuple[int, ...]
    """The questions at which batch peers are fitted again. Scoring starts at the first."""

    @classmethod
    def of(cls, events: Sequence[Event], **fields) -> "Stream":
        names, kinds = np.unique([event.name for event in events], return_inverse=True)
        times = np.array([event.time for event in events])
        return cls(tuple(names.tolist()), kinds, times, **fields)

    def times_of(self, name: str) -> np.ndarray:
        return self.times[self.kinds == self.names.index(name)]

    def stretches(self) -> list[slice]:
        """The questions that each fit answers, having learned from all before them."""
        return list(map(slice, self.refits, [*self.refits[1:], len(self.asked)]))

    def happened(self) -> np.ndarray:
        """[question, target]."""
        by_name = self.counts(np.array([-self.step]), np.array([0.0]))[:, :, 0]
        return by_name[:, [self.names.index(target) for target in self.targets]] > 0

    def base_rate(self) -> np.ndarray:
        """[question, target]: the Krichevsky-Trofimov estimate from the earlier questions."""
        happened = self.happened()
        earlier = np.arange(len(happened))[:, None]
        return (happened.cumsum(axis=0) - happened + 0.5) / (earlier + 1)

    def counts(self, youngest: np.ndarray, oldest: np.ndarray) -> np.ndarray:
        """[question, name, window]: the events whose age is `youngest` or more, under `oldest`."""
        counts = np.empty((len(self.asked), len(self.names), len(youngest)), np.float32)
        for kind, name in enumerate(self.names):
            until = self.times_of(name).searchsorted
            since_oldest = until(self.asked - oldest[:, None], "right")
            counts[:, kind] = (until(self.asked - youngest[:, None], "right") - since_oldest).T
        return counts

    def lag_features(self, width: int, overlap: int = 1, history: bool = False) -> np.ndarray:
        """Counts in windows of `width` steps, and with `history` in ever longer recent ones."""
        youngest = np.arange(0, self.horizon, max(1, width // overlap) * self.step)
        oldest = youngest + width * self.step
        if history:
            spans = self.step * 2.0 ** np.arange(-2, 10, 2)
            youngest, oldest = np.append(youngest, 0 * spans), np.append(oldest, spans)
        return np.log1p(self.counts(youngest, oldest)).reshape(len(self.asked), -1) / np.log(2)

    def ages(self, last: int) -> np.ndarray:
        """[question, feature]: the exact time since each of the `last` occurrences of each name."""
        columns = []
        for name in self.names:
            times = np.concatenate([np.full(last, self.times[0] - 1e9), self.times_of(name)])
            seen = times.searchsorted(self.asked, "right")
            columns += [self.asked - times[seen - back] for back in range(1, last + 1)]
        return np.stack(columns, axis=1)
