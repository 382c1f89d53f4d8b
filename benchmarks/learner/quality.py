"""One run of each measure of the default method's quality. None depends on the machine."""

import numpy as np

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from benchmarks.learner import worlds

CHANCES = (0.1, 0.3, 0.5, 0.7, 0.9, 1.0)


def learned(events: list[Event]) -> Anticipator:
    model = Anticipator()
    for event in events:
        model.observe(*event)
    return model


def pairs(model: Anticipator) -> set[tuple[str, str]]:
    return {(link.cause, link.effect) for link in model.links()}


def link_scores(world: worlds.World) -> tuple[float, int]:
    """F1, and the number of listed links that are not planted, indirect ones included."""
    found = pairs(learned(world.events))
    return worlds.f1(found, world.links), len(found - world.links)


def ever_lists_a_link(world: worlds.World, every: int = 50) -> bool:
    """Looks during the run too, and not only at its end."""
    model = Anticipator()
    for number, event in enumerate(world.events):
        model.observe(*event)
        if (len(world.events) - 1 - number) % every == 0 and model.links():
            return True
    return False


def scored_expectations(seed: int, trials: int = 200) -> list[tuple[float, bool]]:
    """The probability of each fresh expectation, and whether its event came in its window."""
    random = np.random.default_rng(seed)
    duration = 30.0 * trials
    times = {}
    for chance in CHANCES:
        cues = times[f"cue{chance}"] = worlds.poisson(random, 1 / 30, duration)
        effects = worlds.brought(random, cues, chance, 3, 0.3)
        strays = worlds.poisson(random, 1 / 300, duration)
        times[f"effect{chance}"] = np.sort(np.concatenate([effects, strays]))
    model, scored = Anticipator(), []
    for name, time in worlds.merged(times):
        model.observe(name, time)
        for expected in model.expectations():
            if expected.cause_time == time:
                came = times[expected.event]
                hit = ((came >= expected.earliest) & (came <= expected.latest)).any()
                scored.append((expected.probability, bool(hit)))
    return scored


def calibration_error(scored: list[tuple[float, bool]]) -> float:
    """The mean gap between probability and outcome over ten bins, weighted by their sizes."""
    chances, outcomes = np.array(scored).T
    bins = np.minimum(chances * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, chances - outcomes)).sum() / len(scored))


def finds_sequence(seed: int) -> bool:
    world = worlds.sequence_among(seed)
    return world.links <= pairs(learned(world.events))


def misses_to_halve(seed: int, chance: float) -> int:
    """After 200 trials the cue stops working. How many misses halve the link's probability?"""
    random = np.random.default_rng(seed)
    cues = np.cumsum(random.uniform(10, 40, 300))
    times = worlds.background(random, 4, cues[-1])
    times |= {"cue": cues, "food": worlds.brought(random, cues[:200], chance, 3, 0.3)}
    model, misses = Anticipator(), 0
    for name, time in worlds.merged(times):
        model.observe(name, time)
        if name == "cue" and time >= cues[200]:
            links = [link for link in model.links() if link.effect == "food"]
            if not links or links[0].probability < chance / 2:
                break
            misses += 1
    return misses
