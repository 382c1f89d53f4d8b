"""python -m benchmarks.learner.speed: the default method's cost, through the Python API."""

import gc
import pickle
from time import process_time, thread_time

import numpy as np

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.experiments.runs import Table, feed
from benchmarks.learner.worlds import planted

SEED = 8000
EVENTS_PER_TYPE_AND_SECOND = 0.05


def stream(types: int, count: int) -> list[Event]:
    duration = 1.3 * count / types / EVENTS_PER_TYPE_AND_SECOND
    return planted(SEED, types, duration).events[:count]


def rate(events: list[Event], asks: bool = False) -> str:
    model, began = Anticipator(), process_time()
    for event in events:
        model.observe(*event)
        if asks:
            model.expectations()
    return f"{len(events) / (process_time() - began):,.0f}"


def slowest_observe(events: list[Event]) -> float:
    model, seconds = Anticipator(), []
    for event in events:
        began = thread_time()
        model.observe(*event)
        seconds.append(thread_time() - began)
    return max(seconds)


def by_tenths(events: list[Event]) -> tuple[list[float], list[float]]:
    """Microseconds an event, and megabytes of state, over each tenth of the stream."""
    model, costs, sizes = Anticipator(), [], []
    for start in range(0, len(events), len(events) // 10):
        part, began = events[start : start + len(events) // 10], process_time()
        feed(model, part)
        costs.append((process_time() - began) / len(part) * 1e6)
        sizes.append(len(pickle.dumps(model.state())) / 1e6)
    return costs, sizes


def rows():
    million = stream(50, 1_000_000)
    gc.collect()
    gc.freeze()  # Or the collector's walk over our own million events would be timed.
    for count in (10_000, 30_000, 100_000):
        yield [f"Events per CPU second, 50 types, first {count:,}", "25,000", rate(million[:count])]
        yield ["The same with `expectations()` after each", "5,000", rate(million[:count], True)]
    yield ["Events per CPU second, 500 types, first 100,000", "2,500", rate(stream(500, 100_000))]
    yield [
        "Slowest `observe`, 50 types",
        "10 ms",
        f"{slowest_observe(million[:100_000]) * 1e3:.1f} ms",
    ]
    costs, sizes = (np.array(each)[[1, 4, 9]] for each in by_tenths(million))
    tenths = "in the 2nd / 5th / 10th tenth of a million"
    yield [f"Microseconds an event {tenths}", "flat", " / ".join(f"{x:.0f}" for x in costs)]
    yield [f"Megabytes of state {tenths}", "flat", " / ".join(f"{x:.2f}" for x in sizes)]


if __name__ == "__main__":
    print(Table("Three links for every ten types", ["", "Goal", "Measured"], list(rows())))
