"""The share of an exact oracle's gain that a forecaster earns in the Skinner box."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.experiments.skinner import FOOD, LIGHT, TRIAL_RATE, possible_delays, skinner_box

GOALS = {(14, 3): (0.65, 0.9, 0.95), (60, 3): (0.65, 0.9, 0.95), (14, 12): (0.3, 0.76, 0.85)}
DELAYS = tuple(GOALS)
PAIRINGS = (10, 30, 100)
SMALLEST_CHANCE = 1e-6


@dataclass(frozen=True)
class Box:
    """A run with overlapping trials. Entry `t` of an array is about step `t`, seen from `t - 1`."""

    events: list[Event]
    fed: np.ndarray
    oracle: np.ndarray
    pairings: np.ndarray
    """The step of each food."""

    def scored_steps(self, pairings: int) -> slice:
        """From just after pairing n to pairing 2n."""
        return slice(self.pairings[pairings - 1] + 1, self.pairings[2 * pairings - 1] + 1)

    def share(self, forecast: np.ndarray, pairings: int) -> float:
        """The forecast's gain in log-loss over the base rate, as a share of the oracle's."""
        steps = self.scored_steps(pairings)
        base = log_loss(np.full(len(self.fed), TRIAL_RATE)[steps], self.fed[steps])
        gain = base - log_loss(forecast[steps], self.fed[steps])
        return gain / (base - log_loss(self.oracle[steps], self.fed[steps]))


def make_box(seed: int, delay: int, variability: int, pairings: int = max(PAIRINGS)) -> Box:
    steps = int(4 * pairings / TRIAL_RATE) + 1000
    events = skinner_box(steps, seed, delay, variability, overlapping=True)
    foods = np.array([int(time) for name, time in events if name == FOOD])[: 2 * pairings]
    events = [event for event in events if event.time <= foods[-1]]
    fed = np.bincount(foods) > 0
    return Box(events, fed, _oracle(events, possible_delays(delay, variability)), foods)


def log_loss(forecast: np.ndarray, happened: np.ndarray) -> float:
    """In bits, summed."""
    chance = np.clip(np.where(happened, forecast, 1 - forecast), SMALLEST_CHANCE, 1)
    return float(-np.log2(chance).sum())


def forecast_online(
    model: Anticipator, events: Sequence[Event], targets: Sequence[str], step: float = 1.0
) -> np.ndarray:
    """[target, t]: the chance of the target in ((t - 1) * step, t * step], asked before it."""
    steps = math.ceil(events[-1].time / step) + 1
    forecast = np.zeros((len(targets), steps))
    upcoming = 0
    for tick in range(steps - 1):
        while events[upcoming].time <= tick * step and upcoming < len(events) - 1:
            model.observe(*events[upcoming])
            upcoming += 1
        model.advance(tick * step)
        forecast[:, tick + 1] = [model.probability(target, within=step) for target in targets]
    return forecast


def shares(seed: int, delay: int, variability: int, pairings=PAIRINGS, **settings) -> list[float]:
    box = make_box(seed, delay, variability, max(pairings))
    forecast = forecast_online(Anticipator(**settings), box.events, [FOOD])[0]
    return [box.share(forecast, count) for count in pairings]


def _oracle(events: Sequence[Event], delays: range) -> np.ndarray:
    """The exact filter over which lights still owe their food, given the true delays."""
    counts = Counter((name, int(time)) for name, time in events)
    chances = np.zeros(int(events[-1].time) + 1)
    beliefs: dict[tuple[int, ...], float] = {(): 1.0}
    for step in range(len(chances)):
        updated: dict[tuple[int, ...], float] = defaultdict(float)
        for owing, belief in beliefs.items():
            hazards = {
                light: 1 / (delays.stop - (step - light)) if step - light in delays else 0.0
                for light in owing
            }
            chances[step] += belief * (1 - math.prod(1 - h for h in hazards.values()))
            for paid in combinations(owing, counts[FOOD, step]):
                chance = math.prod(h if light in paid else 1 - h for light, h in hazards.items())
                if chance:
                    left = tuple(light for light in owing if light not in paid)
                    updated[left + (step,) * counts[LIGHT, step]] += belief * chance
        total = sum(updated.values())
        beliefs = {owing: belief / total for owing, belief in updated.items()}
    return chances
