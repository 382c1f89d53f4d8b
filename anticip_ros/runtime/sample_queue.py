"""Signals' samples that wait for their time to come."""

from array import array
from bisect import bisect_right
from dataclasses import dataclass, field

from anticip_ros.core.variables import Samples


@dataclass(slots=True)
class Series:
    times: "array[float]" = field(default_factory=lambda: array("d"))
    values: "array[float]" = field(default_factory=lambda: array("d"))
    taken: int = 0


class SampleQueue(dict[str, Series]):
    """
    >>> queue = SampleQueue()
    >>> queue.add({"range": ([1.0, 2.0, 3.0], [0.9, 0.8, 0.7])})
    >>> queue.latest(2.5), queue.latest(2.6)
    ([(2.0, 'range', 0.8)], [])
    """

    def add(self, samples: Samples) -> None:
        for name, (times, values) in samples.items():
            series = self.get(name) or self.setdefault(name, Series())
            del series.times[: series.taken], series.values[: series.taken]
            series.times.extend(times)
            series.values.extend(values)
            series.taken = 0

    def latest(self, time: float) -> list[tuple[float, str, float]]:
        """A signal holds its value, so of its samples up to this time the last one is enough."""
        found = []
        for name, series in self.items():
            count = bisect_right(series.times, time, series.taken)
            if count > series.taken:
                found.append((series.times[count - 1], name, series.values[count - 1]))
                series.taken = count
        return sorted(found)
