"""Linear Sarsa(lambda) on the time since each event, with the interface of `Agent`."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from benchmarks.agent.chambers import ACTIONS, DISTRACTORS, REWARDS, SIGNS, Act

AGES = (0.5, 1, 2, 3, 4.5, 7, 12)
EVENTS = {name: row for row, name in enumerate([*SIGNS, *DISTRACTORS, *REWARDS])}
HORIZON = 10.0
"""The seconds over which rewards are discounted."""


class Tuning(NamedTuple):
    rate: float
    trace_seconds: float
    tries_per_second: float
    halving_seconds: float
    """Exploration has halved after this long."""


TUNINGS = [
    Tuning(rate, trace, tries, halving)
    for rate in (0.1, 0.3)
    for trace in (1.0, 4.0)
    for tries, halving in ((0.3, 600.0), (0.1, 3000.0))
]


class Sarsa:
    def __init__(self, tuning: Tuning, seed: int) -> None:
        self._tuning, self._random = tuning, np.random.default_rng(seed)
        self._weights = np.zeros((len(EVENTS) * len(AGES) + 1, len(ACTIONS) + 1))
        self._traces = np.zeros_like(self._weights)
        self._seen: dict[str, float] = {}
        self._reward = self._value = self._time = 0.0

    def observe(self, name: str, time: float) -> None:
        self._seen[name] = time
        self._reward += REWARDS.get(name, 0.0)

    def decide(self, time: float) -> Act | None:
        tuning, step = self._tuning, time - self._time
        active = [-1] + [
            EVENTS[name] * len(AGES) + bisect_right(AGES, time - then)
            for name, then in self._seen.items()
            if time - then < AGES[-1]
        ]
        values = self._weights[active].sum(axis=0)
        choice = int(values.argmax())
        tries = tuning.tries_per_second / (1 + time / tuning.halving_seconds)
        if self._random.random() < tries * step:
            choice = int(self._random.integers(1, len(values)))
        error = self._reward + math.exp(-step / HORIZON) * values[choice] - self._value
        self._weights += tuning.rate * error * self._traces
        self._traces *= math.exp(-step / tuning.trace_seconds)
        self._traces[active] = 0
        self._traces[active, choice] = 1 / len(active)
        self._value, self._reward, self._time = self._weights[active, choice].sum(), 0.0, time
        if choice == 0:
            return None
        self.observe(ACTIONS[choice - 1], time)
        return Act(ACTIONS[choice - 1])
