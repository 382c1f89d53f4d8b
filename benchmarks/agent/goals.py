"""python -m benchmarks.agent.goals [chambers|peers|speed]: the agent in the operant chambers."""

import sys
from functools import partial
from time import thread_time

import numpy as np

from anticip_ros import Agent, Anticipator
from anticip_ros.experiments.runs import Runs, Table
from benchmarks.agent import curiosity
from benchmarks.agent.chambers import ACTIONS, GOALS, REWARDS, Goal, Task, run_chamber
from benchmarks.agent.sarsa import TUNINGS, Sarsa
from benchmarks.learner.worlds import planted

SEEDS, TUNING_SEEDS = range(7000, 7020), range(9000, 9002)
STRETCH = 10
TRIALS = {"ours": 120, "paper": 120, "sarsa": 1500}


def share(goal: Goal, seed: int) -> float:
    run = run_chamber(Agent(ACTIONS, REWARDS, seed), goal.task, goal.last, seed)
    return run.share(goal.first, goal.last)


def curious(make, seed: int) -> curiosity.Outcome:
    return curiosity.explore(make(seed), seed)


def chambers() -> Table:
    runs, rows = Runs(SEEDS, 2), []
    results = runs.of([partial(share, goal) for goal in GOALS.values()])
    for (name, goal), shares in zip(GOALS.items(), results, strict=True):
        measured = f"{shares.mean():.2f} (worst {shares.min():.2f})"
        rows.append([f"{name}, trials {goal.first} to {goal.last}", "0.8", measured])
    ours, random = runs.of(
        [partial(curious, x) for x in (curiosity.curious_agent, curiosity.RandomAgent)]
    )
    needed = f"{ours[:, 0].mean():.0f} against {random[:, 0].mean():.0f}"
    rows.append(["no reward: actions to find two links, against a random agent", "half", needed])
    noise = f"{ours[:, 1].mean():.2f} against {random[:, 1].mean():.2f}"
    rows.append(["no reward: late uses of a noisy lever a trial", "not held", noise])
    return Table(f"Share of the best reward, {len(SEEDS)} seeds", ["", "Goal", "Measured"], rows)


def curve(kind: str, tuning, task: Task, seed: int) -> list[float]:
    """The share in each stretch of trials."""
    if kind == "sarsa":
        agent = Sarsa(tuning, seed)
    else:
        model = Anticipator("paper", step=0.25, seed=seed) if kind == "paper" else None
        agent = Agent(ACTIONS, REWARDS, seed, model=model)
    run = run_chamber(agent, task, TRIALS[kind], seed)
    return [run.share(start, start + STRETCH) for start in range(0, TRIALS[kind], STRETCH)]


def peers() -> Table:
    rows = []
    for name in ("cued press", "avoidance", "two steps"):
        task, row = GOALS[name].task, [name]
        tried = Runs(TUNING_SEEDS, 2).of([partial(curve, "sarsa", each, task) for each in TUNINGS])
        tuning = TUNINGS[int(np.argmax([each.mean() for each in tried]))]
        for kind in TRIALS:
            (curves,) = Runs(SEEDS[:4], 2).of([partial(curve, kind, tuning, task)])
            mean = curves.mean(axis=0)
            reached = np.flatnonzero(mean >= 0.8)
            failed = f"over {TRIALS[kind]} (best {mean.max():.2f})"
            row.append(str((reached[0] + 1) * STRETCH) if len(reached) else failed)
        rows.append(row)
    header = ["", "anticip_ros", "On the published method", "Sarsa(lambda), best of 8"]
    return Table(f"Trials until a stretch of {STRETCH} earns 0.8, mean of 4 seeds", header, rows)


def speed() -> Table:
    actions = [f"action{number}" for number in range(10)]
    agent = Agent(actions, {"e40": 1.0, "e45": -1.0} | dict.fromkeys(actions, -0.05))
    seconds = []
    for name, time in planted(SEEDS[0]).events:
        agent.observe(name, time)
        began = thread_time()
        decision = agent.propose(time)
        seconds.append(thread_time() - began)
        if decision:
            agent.observe(decision.action, time)
    measured = " / ".join(f"{x * 1e3:.2f}" for x in np.quantile(seconds, [0.5, 0.99])) + " ms"
    rows = [["One decision, median / p99", "2 ms", measured]]
    return Table("50 event types and 10 actions", ["", "Goal", "Measured"], rows)


if __name__ == "__main__":
    parts = {"chambers": chambers, "peers": peers, "speed": speed}
    for part in sys.argv[1:] or parts:
        print(parts[part](), end="\n\n", flush=True)
