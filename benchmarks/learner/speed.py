"""python -m benchmarks.learner.speed: the default method's cost, through the Python API."""

import gc
import pickle
from functools import partial
from itertools import pairwise
from time import process_time, thread_time

import numpy as np

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.experiments.runs import Table, feed
from benchmarks.learner.worlds import noise, planted

SEEDS = range(9100, 9105)
LENGTHS = (10_000, 30_000, 100_000)
SLOWEST_MEAN_RATE = 0.035
"""Of a type in these worlds. It makes a stream long enough to be cut to its length."""
UNEVEN = partial(planted, rates=(0.003, 0.3))
BURSTY = partial(noise, kind="bursty")


def stream(world, seed: int, count: int, types: int = 50) -> list[Event]:
    events = world(seed, types=types, duration=count / types / SLOWEST_MEAN_RATE).events[:count]
    gc.collect()
    gc.freeze()  # Or the collector's walk over our own events would be timed.
    return events


def rates(world, asks: bool = False, types: int = 50) -> str:
    """Events per CPU second from an empty model up to each length, over all seeds."""
    seconds = np.zeros(len(LENGTHS))
    for seed in SEEDS:
        events, model = stream(world, seed, LENGTHS[-1], types), Anticipator()
        began = process_time()
        for index, (start, stop) in enumerate(pairwise((0, *LENGTHS))):
            for event in events[start:stop]:
                model.observe(*event)
                if asks:
                    model.expectations()
            seconds[index] += process_time() - began
        assert len(events) == LENGTHS[-1]
    return " / ".join(f"{round(each, -2):,.0f}" for each in len(SEEDS) / seconds * LENGTHS)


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
    lengths = " / ".join(f"{each:,}" for each in LENGTHS)
    yield [f"Events per CPU second, 50 types, over the first {lengths}", "25,000", rates(planted)]
    yield ["With `expectations()` after each", "5,000", rates(planted, asks=True)]
    yield ["With rates a hundredfold apart", "25,000", rates(UNEVEN)]
    yield ["With no links, and every type in bursts", "25,000", rates(BURSTY)]
    yield ["500 types", "2,500", rates(planted, types=500)]
    million = stream(planted, SEEDS[0], 1_000_000)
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
