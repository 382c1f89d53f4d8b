"""The two cases of the paper's section 3.2, which it describes and does not run."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from anticip_ros.core.events import Event, missed, sequence
from anticip_ros.experiments.runs import Runs, Table, feed, new_model
from anticip_ros.experiments.skinner import in_order, noise

TRIALS = 150
TRIAL_STEPS = 100
ASKED_AT = 6
"""Steps into a trial: after any b, and before any c."""
ASKED_FOR = 12
LOOKED_EVERY = 5
"""Trials between two looks at the links."""


@dataclass(frozen=True)
class Task:
    title: str
    kinds: tuple[tuple[str, ...], ...]
    """The events of each kind of trial. The forecasts after the first two are compared."""
    described: tuple[str, str]
    solutions: frozenset[tuple[str, str]]
    """The links of which any one says what is going on."""
    paper_settings: dict[str, float]


SEQUENCE = Task(
    "a then b brings c",
    (("a", "b", "c"), ("b",), ("a",)),
    ("after a, b", "after b alone"),
    frozenset({(sequence("a", "b"), "c")}),
    {"p_sg": 0.02, "max_sequences": 20},
)
AVOIDANCE = Task(
    "b averts the c that a announced",
    (("a", "c"), ("a", "b")),
    ("after a alone", "after a, b"),
    frozenset({("b", missed("c")), (sequence("a", "b"), missed("c"))}),
    {"omissions": True},
)


class Outcome(NamedTuple):
    found_after: float
    """The trials until a solution was first listed; infinite if none is listed at the end."""
    other_links: int
    chance_when_coming: float
    chance_when_not: float
    """Both are the mean forecast of c, over the second half of the trials."""
    omissions: int
    averted: int


def attempt(task: Task, method: str, noisy: bool, seed: int) -> Outcome:
    random = np.random.default_rng(seed)
    model = new_model(method, seed, **task.paper_settings)
    forecasts: list[list[float]] = [[] for _ in task.kinds]
    found_after, omissions, averted = math.inf, 0, 0
    for trial in range(1, TRIALS + 1):
        kind = int(random.integers(len(task.kinds)))
        events, start = _trial(task.kinds[kind], trial * TRIAL_STEPS, noisy, random)
        asked = start + ASKED_AT
        derived = feed(model, (event for event in events if event.time <= asked))
        derived += model.advance(asked)
        if trial > TRIALS / 2:
            forecasts[kind].append(model.probability("c", within=ASKED_FOR))
        derived += feed(model, (event for event in events if event.time > asked))
        omissions += sum(name.startswith("missed(") for name, _ in derived)
        averted += "c" not in task.kinds[kind]
        if trial % LOOKED_EVERY == 0:
            links = {(link.cause, link.effect) for link in model.links()}
            if links & task.solutions:
                found_after = min(found_after, trial)
    coming, not_coming = (float(np.mean(each)) for each in forecasts[:2])
    kept = found_after if links & task.solutions else math.inf
    return Outcome(kept, len(links - task.solutions), coming, not_coming, omissions, averted)


def _trial(
    names: tuple[str, ...], first_step: int, noisy: bool, random: np.random.Generator
) -> tuple[list[Event], int]:
    """The events of one trial's steps, and the step at which a comes or would have."""
    start = int(random.integers(TRIAL_STEPS - 30))
    delays = {"a": 0, "b": int(random.integers(2, 6)), "c": int(random.integers(13, 16))}
    events = [Event(name, start + delays[name]) for name in names]
    events += noise(TRIAL_STEPS, random) if noisy else []
    shifted = [Event(name, first_step + step) for name, step in events]
    return in_order(shifted, random), first_step + start


def compare(runs: Runs) -> list[Table]:
    cases = list(product((SEQUENCE, AVOIDANCE), ("paper", "default"), (False, True)))
    experiments: list[Callable[[int], Outcome]] = [partial(attempt, *case) for case in cases]
    tables: dict[str, Table] = {}
    for (task, method, noisy), outcomes in zip(cases, runs.of(experiments), strict=True):
        found_after = outcomes[:, 0][np.isfinite(outcomes[:, 0])]
        mean = Outcome(*outcomes.mean(axis=0))
        cells = {
            "Method": method,
            "Noise": "six events" if noisy else "none",
            "Runs that found it": f"{len(found_after)} of {len(outcomes)}",
            "Median trials": f"{np.median(found_after):.0f}" if len(found_after) else "",
            f"P(c) {task.described[0]}": f"{mean.chance_when_coming:.2f}",
            f"P(c) {task.described[1]}": f"{mean.chance_when_not:.2f}",
            "Other links": f"{mean.other_links:.0f}",
        }
        if task is AVOIDANCE:
            cells["Omissions per averted c"] = f"{mean.omissions / mean.averted:.1f}"
        table = tables.setdefault(task.title, Table(task.title, list(cells), []))
        table.rows.append(list(cells.values()))
    return list(tables.values())
