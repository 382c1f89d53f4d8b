"""Worlds in which the published criteria give the wrong answer, put to both methods."""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event, is_derived
from anticip_ros.experiments.published import STEPS
from anticip_ros.experiments.runs import Runs, Table, feed, find_link, new_model
from anticip_ros.experiments.skinner import (
    FOOD,
    LIGHT,
    NOISE_RATES,
    TRIAL_RATE,
    chance_steps,
    in_order,
    noise,
    skinner_box,
)


def independent_pairs_linked(method: str, seed: int) -> float:
    model = _trained(method, seed, _among_noise(seed, []))
    links = {(link.cause, link.effect) for link in model.links()}
    return len(links.intersection(permutations(NOISE_RATES, 2)))


def noises_linked_to_food(method: str, seed: int) -> float:
    links = _trained(method, seed, skinner_box(STEPS, seed)).links()
    return sum(link.cause in NOISE_RATES and link.effect == FOOD for link in links)


def confidence_in_cause(works: float, method: str, seed: int) -> float:
    """What the method attaches to an expectation: tau in the paper, a probability by default."""
    random = np.random.default_rng([seed, 1])
    box = skinner_box(STEPS, seed)
    events = [event for event in box if event.name != FOOD or random.random() < works]
    link = find_link(_trained(method, seed, events), LIGHT, FOOD)
    if link is None:
        return 0.0
    return link.tau if method == "paper" else link.probability


def effects_of_one_cause_linked(method: str, seed: int) -> float:
    random = np.random.default_rng([seed, 1])
    events = [
        Event(name, step + delay + int(random.integers(-spread, spread + 1)))
        for step in chance_steps(TRIAL_RATE, STEPS, random)
        for name, delay, spread in ((LIGHT, 0, 0), ("Click", 6, 2), (FOOD, 14, 3))
    ]
    return find_link(_trained(method, seed, _among_noise(seed, events)), "Click", FOOD) is not None


def delay_with_overlap(method: str, seed: int) -> float:
    events = skinner_box(STEPS, seed, delay=80, overlapping=True)
    link = find_link(_trained(method, seed, events), LIGHT, FOOD)
    return link is not None and abs(link.delay - 80) <= 3


def frequent_cause_heeded(method: str, seed: int) -> float:
    causes = [event for event in _among_noise(seed, []) if event.name == "N1"]
    events = _among_noise(seed, [Event(FOOD, time + 2) for _, time in causes])
    model = _trained(method, seed, [*events, Event("N1", STEPS + 5)], saliency=True)
    return any((each.cause, each.event) == ("N1", FOOD) for each in model.expectations())


def sequences_of_noise(method: str, seed: int) -> float:
    model = _trained(method, seed, _among_noise(seed, []), p_sg=0.003)
    return len({link.cause for link in model.links() if model.method.sequences.get(link.cause)})


def omissions_of_noise(method: str, seed: int) -> float:
    derived = feed(new_model(method, seed, omissions=True), _among_noise(seed, []))
    return sum(is_derived(name) for name, _ in derived)


class Question(NamedTuple):
    text: str
    truth: str
    measure: Callable[[str, int], float]
    style: str = ".1f"


QUESTIONS = [
    Question("Linked pairs of independent events, of 30", "0", independent_pairs_linked),
    Question("Noises linked to the food, of 6", "0", noises_linked_to_food),
    *(
        Question(
            f"Confidence in a cause that works {works:.0%} of the time",
            f"{works:.2f}",
            partial(confidence_in_cause, works),
            ".2f",
        )
        for works in (1.0, 0.3, 0.1)
    ),
    Question("Runs that link two effects of one cause", "0%", effects_of_one_cause_linked, ".0%"),
    Question(
        "Runs that learn a delay of 80 when trials overlap", "100%", delay_with_overlap, ".0%"
    ),
    Question(
        "Runs that heed a frequent cause, with saliency", "100%", frequent_cause_heeded, ".0%"
    ),
    Question("Sequences of noise that seem to predict", "0", sequences_of_noise),
    Question("Omissions of noise", "0", omissions_of_noise, ".0f"),
]


def compare(runs: Runs) -> list[Table]:
    methods = ("paper", "default")
    asked = [partial(question.measure, method) for question in QUESTIONS for method in methods]
    means = np.reshape([answers.mean() for answers in runs.of(asked)], (-1, len(methods)))
    rows = [
        [question.text, question.truth, *(format(mean, question.style) for mean in row)]
        for question, row in zip(QUESTIONS, means, strict=True)
    ]
    return [Table(f"After {STEPS} steps", ["", "Truth", "Published", "Default"], rows)]


def _among_noise(seed: int, events: list[Event]) -> list[Event]:
    random = np.random.default_rng(seed)
    return in_order(noise(STEPS, random) + events, random)


def _trained(method: str, seed: int, events: list[Event], **paper_settings: float) -> Anticipator:
    model = new_model(method, seed, **paper_settings)
    feed(model, events)
    return model
