"""The Skinner box of the paper's section 4.1. A step is one second."""

import numpy as np

from anticip_ros.core.events import Event

LIGHT = "L1"
FOOD = "Food"
NOISE_RATES = {f"N{number}": 0.4 / 2**number for number in range(1, 7)}
TRIAL_RATE = 0.02
UNPAIRED_RATE = 0.01


def possible_delays(delay: int, variability: int) -> range:
    """The delays of the food, all equally likely. None is under one step."""
    return range(max(1, delay - variability), delay + variability + 1)


def skinner_box(
    steps: int,
    seed: int,
    delay: int = 14,
    variability: int = 3,
    overlapping: bool = False,
    unpaired: range = range(0),
) -> list[Event]:
    """The events of steps 0 to `steps` - 1: a light that brings food, among six noises.

    In the paper's trials a new light waits for the food of the last. With `overlapping` it does
    not, and one step can hold the food of several. During `unpaired` both come at random.

    >>> [event.name for event in skinner_box(400, seed=0) if event.name in (LIGHT, FOOD)][:4]
    ['L1', 'Food', 'L1', 'Food']
    """
    random = np.random.default_rng(seed)
    delays = possible_delays(delay, variability)
    events = noise(steps, random)
    fed = -1
    for step in chance_steps(TRIAL_RATE, steps, random):
        if step not in unpaired and (overlapping or step > fed):
            fed = step + delays[random.integers(len(delays))]
            events += [Event(LIGHT, step), Event(FOOD, fed)]
    for name in (LIGHT, FOOD):
        chances = chance_steps(UNPAIRED_RATE, len(unpaired), random)
        events += [Event(name, unpaired[index]) for index in chances]
    return in_order([event for event in events if event.time < steps], random)


def noise(steps: int, random: np.random.Generator) -> list[Event]:
    """The paper's six events that mean nothing, in no order."""
    return [
        Event(name, step)
        for name, rate in NOISE_RATES.items()
        for step in chance_steps(rate, steps, random)
    ]


def in_order(events: list[Event], random: np.random.Generator) -> list[Event]:
    """Sorted by time, and shuffled within a step so that their order there says nothing."""
    shuffled = (events[index] for index in random.permutation(len(events)))
    return sorted((Event(name, float(time)) for name, time in shuffled), key=lambda each: each.time)


def chance_steps(rate: float, steps: int, random: np.random.Generator) -> list[int]:
    """The steps at which something happens that has this chance at each."""
    return [int(step) for step in np.flatnonzero(random.random(steps) < rate)]
