"""A chamber with no reward, two links to find, and a lever that makes pure noise."""

import heapq
from typing import NamedTuple

import numpy as np

from anticip_ros import Agent, Anticipator
from benchmarks.agent.chambers import ACTIONS, DISTRACTORS, Act

STEP = 0.25
NOISE_ACTION = "poke"
ANSWERS = {("cue", "press"): "click", ("click", "pull"): "chime"}
"""The action within 3 s of the event brings the other, 1 s later."""


class Outcome(NamedTuple):
    actions_needed: int
    """Until both links are listed, or in the whole run if they never are."""
    late_noise_rate: float
    """Uses of the noisy lever a trial, in the run's last third."""


class RandomAgent:
    """Feeds the same learner, and acts at random about every 4 s."""

    def __init__(self, seed: int) -> None:
        self.model, self._random = Anticipator(), np.random.default_rng(seed)
        self.model.declare(ACTIONS)
        self.observe = self.model.observe

    def decide(self, time: float) -> Act | None:
        if self._random.random() >= STEP / 4:
            return None
        choice = Act(str(self._random.choice(ACTIONS)))
        self.observe(choice.action, time)
        return choice


def curious_agent(seed: int) -> Agent:
    return Agent(ACTIONS, seed=seed, drives={"predictive_information": 1.0})


def explore(agent, seed: int, trials: int = 600, at_least: int = 150) -> Outcome:
    random = np.random.default_rng(seed)
    cues = np.cumsum(random.uniform(15, 25, trials))
    queue = [(float(time), "cue") for time in cues]
    for name, rate in DISTRACTORS.items():
        queue += [(float(t), name) for t in random.uniform(0, cues[-1], int(rate * cues[-1]))]
    heapq.heapify(queue)
    wanted = {(f"seq({sign},{action})", effect) for (sign, action), effect in ANSWERS.items()}
    last: dict[str, float] = {}
    actions, needed, noises = 0, None, []
    for now in np.arange(0, cues[-1], STEP).tolist():
        while queue and queue[0][0] <= now:
            time, name = heapq.heappop(queue)
            agent.observe(name, time)
            last[name] = time
            if name == "cue" and needed is None and "chime" in last:
                listed = {(link.cause, link.effect) for link in agent.model.links()}
                needed = actions if wanted <= listed else None
        if needed is not None and now > cues[at_least]:
            break
        if decision := agent.decide(now):
            actions += 1
            if decision.action == NOISE_ACTION:
                noises.append(now)
                heapq.heappush(queue, (now + random.uniform(0.2, 2), f"static{random.integers(6)}"))
            for (sign, action), effect in ANSWERS.items():
                if decision.action == action and now - last.get(sign, -9) <= 3:
                    del last[sign]
                    heapq.heappush(queue, (now + 1, effect))
    late = sum(time > now * 2 / 3 for time in noises) / (np.searchsorted(cues, now) / 3)
    return Outcome(needed or actions, float(late))
