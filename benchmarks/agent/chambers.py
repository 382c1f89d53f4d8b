"""Operant chambers at the level of events: four actions, three distractors, and a cue."""

import heapq
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

ACTIONS = ("press", "pull", "push", "poke")
DISTRACTORS = {"hum": 0.05, "flash": 0.1, "draught": 0.03}
"""Occurrences per second."""
COST = 0.05
REWARDS = {"food": 1.0, "shock": -1.0} | dict.fromkeys(ACTIONS, -COST)
SIGNS = ("cue", "click", "clack")


@dataclass(frozen=True)
class Task:
    """After the cue, each of `steps` right actions brings the next sign, and the last one food."""

    steps: int = 1
    avoidance: bool = False
    """Instead, the cue brings a shock unless the right action comes first."""
    changes_at: int | None = None
    """The trial from which other actions are right."""
    window: tuple[float, float] = (0.0, 3.0)
    """When after a sign its action works."""


class Act(NamedTuple):
    """All that a chamber needs of a decision."""

    action: str


class Goal(NamedTuple):
    """A share of 0.8 from trial `first` to trial `last`."""

    task: Task
    first: int
    last: int


GOALS = {
    "cued press": Goal(Task(), 40, 80),
    "avoidance": Goal(Task(avoidance=True), 40, 80),
    "keeps avoiding": Goal(Task(avoidance=True), 80, 580),
    "two steps": Goal(Task(steps=2), 80, 120),
    "three steps": Goal(Task(steps=3), 80, 120),
    "the right action changes": Goal(Task(changes_at=80), 120, 160),
    "the averting action changes": Goal(Task(avoidance=True, changes_at=80), 120, 160),
    "pays only 5 to 8 s after the cue": Goal(Task(window=(5, 8)), 40, 80),
}


@dataclass
class Run:
    task: Task
    rewards: list[float] = field(default_factory=list)
    """Of each trial, from its cue to the next."""
    actions: list[int] = field(default_factory=list)

    def share(self, first: int, last: int) -> float:
        """Of the best possible reward, where doing nothing is 0."""
        idle = -1.0 if self.task.avoidance else 0.0
        return (float(np.mean(self.rewards[first:last])) - idle) / (1 - COST * self.task.steps)


def run_chamber(agent, task: Task, trials: int, seed: int, start: float = 0.0) -> Run:
    """The agent is asked every 0.1 to 0.5 s, by the seed. It is told only the events."""
    random = np.random.default_rng(seed)
    step = float(random.choice([0.1, 0.2, 0.25, 0.5]))
    order = [str(action) for action in random.permutation(ACTIONS)]
    cues = start + np.cumsum(random.uniform(15, 25, trials + 1))
    queue = [(float(time), "cue") for time in cues]
    for name, rate in DISTRACTORS.items():
        count = random.poisson(rate * (cues[-1] - start))
        queue += [(float(time), name) for time in random.uniform(start, cues[-1], count)]
    heapq.heapify(queue)

    run = Run(task, [0.0], [0])
    stage, opened, shock = None, 0.0, None
    for tick in range(int((cues[-1] - start) / step)):
        now = start + tick * step
        while queue and queue[0][0] <= now:
            time, name = heapq.heappop(queue)
            if name == "shock" and time != shock:
                continue
            if name == "cue":
                run.rewards.append(0.0)
                run.actions.append(0)
                if len(run.rewards) - 2 == task.changes_at:
                    order = order[1:] + order[:1]
                if task.avoidance:
                    shock = time + task.window[1] + 1
                    heapq.heappush(queue, (shock, "shock"))
            if name in SIGNS:
                stage, opened = SIGNS.index(name), time
            run.rewards[-1] += REWARDS.get(name, 0.0)
            agent.observe(name, time)
        decision = agent.decide(now)
        if decision is None:
            continue
        run.rewards[-1] -= COST
        run.actions[-1] += 1
        in_time = task.window[0] <= now - opened <= task.window[1]
        if stage is not None and in_time and decision.action == order[stage]:
            if task.avoidance:
                shock = None
            elif stage + 1 < task.steps:
                heapq.heappush(queue, (now + 1, SIGNS[stage + 1]))
            else:
                heapq.heappush(queue, (now + 2, "food"))
            stage = None
    return Run(task, run.rewards[1:], run.actions[1:])
