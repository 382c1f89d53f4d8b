"""Seeded streams of events whose true links are known."""

from dataclasses import dataclass

import numpy as np

from anticip_ros.core.events import Event

Times = dict[str, np.ndarray]
USUAL_RATES = (0.02, 0.1)
"""The fewest and the most occurrences of a type in a second."""


@dataclass(frozen=True)
class World:
    events: list[Event]
    links: frozenset[tuple[str, str]] = frozenset()


def merged(times: Times) -> list[Event]:
    events = [Event(name, float(time)) for name, each in times.items() for time in each]
    return sorted(events, key=lambda event: event.time)


def poisson(random, rate: float, duration: float) -> np.ndarray:
    return np.sort(random.uniform(0, duration, random.poisson(rate * duration)))


def brought(random, causes: np.ndarray, chance: float, delay: float, jitter: float) -> np.ndarray:
    """The effects of the given causes, with Gaussian jitter."""
    working = causes[random.random(len(causes)) < chance]
    return working + np.abs(random.normal(delay, jitter, len(working)))


def background(random, types: int, duration: float, rates=USUAL_RATES) -> Times:
    """Independent events, at rates that are spread evenly in their logarithm."""
    each = np.exp(random.uniform(*np.log(rates), types))
    return {f"e{number}": poisson(random, rate, duration) for number, rate in enumerate(each)}


def with_links(random, times: Times, pairs: list[tuple[str, str]], duration: float) -> World:
    """Plant the links in the given order. Effects keep a third of their own occurrences."""
    for effect in sorted({effect for _, effect in pairs}):
        times[effect] = times[effect][random.random(len(times[effect])) < 1 / 3]
    for cause, effect in pairs:
        delay = np.exp(random.uniform(np.log(0.2), np.log(10)))
        jitter = delay * random.uniform(0.03, 0.15)
        effects = brought(random, times[cause], random.uniform(0.5, 1), delay, jitter)
        times[effect] = np.concatenate([times[effect], effects[effects < duration]])
    return World(merged(times), frozenset(pairs))


def planted(seed: int, types: int = 50, duration: float = 5000, rates=USUAL_RATES) -> World:
    """Three links for every ten types, between random pairs and without cycles."""
    random = np.random.default_rng(seed)
    pairs: set[tuple[int, int]] = set()
    while len(pairs) < 0.3 * types:
        pairs.add(tuple(sorted(random.choice(types, 2, replace=False))))
    named = [(f"e{cause}", f"e{effect}") for cause, effect in sorted(pairs)]
    return with_links(random, background(random, types, duration, rates), named, duration)


def chains_and_forks(seed: int, duration: float = 5000) -> World:
    """A chain of four, a fork of three and a collider, among four unrelated events."""
    random = np.random.default_rng(seed)
    pairs = [(0, 1), (1, 2), (2, 3), (4, 5), (4, 6), (4, 7), (8, 10), (9, 10)]
    named = [(f"e{cause}", f"e{effect}") for cause, effect in pairs]
    return with_links(random, background(random, 15, duration), named, duration)


def sequence_among(seed: int, types: int = 50, instances: int = 30) -> World:
    """b brings c 2 s later, only within 3 s of an a. Both also come alone, twice as often."""
    random = np.random.default_rng(seed)
    starts = np.cumsum(random.uniform(20, 100, instances))
    seconds = starts + random.uniform(0.5, 3, instances)
    duration = starts[-1] + 10
    times = background(random, types - 3, duration)
    times["a"] = np.sort(np.concatenate([starts, poisson(random, 1 / 30, duration)]))
    times["b"] = np.sort(np.concatenate([seconds, poisson(random, 1 / 30, duration)]))
    last_a = np.concatenate([[-np.inf], times["a"]])[np.searchsorted(times["a"], times["b"])]
    times["c"] = brought(random, times["b"][times["b"] - last_a <= 3], 1, 2, 0.1)
    events = merged(times)
    last_instance = np.sort(times["c"])[instances - 1]
    return World([e for e in events if e.time <= last_instance], frozenset({("seq(a,b)", "c")}))


NOISES = ("plain", "bursty", "grid", "jittered grid", "drifting", "drifting together")


def noise(seed: int, kind: str, types: int = 10, duration: float = 10_000) -> World:
    """Events of which none brings another."""
    random = np.random.default_rng(seed)
    shared_phase = random.uniform(0, 2 * np.pi)
    times = background(random, types, duration)
    for name, each in times.items():
        if kind == "bursty":
            sizes = random.geometric(1 / 5, len(each[::4]))
            bursts = zip(each[::4], sizes, strict=True)
            each = np.concatenate([t + np.cumsum(random.exponential(0.3, n)) for t, n in bursts])
        elif kind == "grid":
            each = np.unique(np.ceil(each))
        elif kind == "jittered grid":
            each = np.unique(np.ceil(each * 3)) / 3
            each = each + random.uniform(0, 0.002, len(each))
        elif kind.startswith("drifting"):
            phase = shared_phase if "together" in kind else random.uniform(0, 2 * np.pi)
            each = poisson(random, 2 * len(each) / duration, duration)
            level = 0.5 + 0.45 * np.sin(2 * np.pi * each / 3000 + phase)
            each = each[random.random(len(each)) < level]
        times[name] = each
    return World(merged(times))


def f1(found: set[tuple[str, str]], true: frozenset[tuple[str, str]]) -> float:
    return 2 * len(found & true) / (len(found) + len(true))
