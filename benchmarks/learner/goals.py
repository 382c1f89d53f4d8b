"""python -m benchmarks.learner.goals [--seed N] [--runs N]: figures that hold on any machine."""

import argparse
import csv
from functools import partial
from pathlib import Path

import numpy as np

from anticip_ros import Anticipator
from anticip_ros.core.events import is_derived
from anticip_ros.experiments.runs import Runs, Table, feed
from anticip_ros.runtime.recorded import learn
from anticip_ros.storage.event_log import read_event_log
from benchmarks.learner import forecasting, quality, worlds

LOGS = Path(__file__).resolve().parents[3] / "shared" / "data" / "event_logs"


def scores_in(world, seed: int) -> tuple[float, int]:
    return quality.link_scores(world(seed))


def has_false_link(kind: str, seed: int) -> bool:
    return quality.ever_lists_a_link(worlds.noise(seed, kind))


def telecom_f1() -> list[float]:
    """Of the links from `learn`, a live model's last, and all that it had after any device."""
    episodes, model, ever = read_event_log(LOGS / "telecom_alarms.csv"), Anticipator(), set()
    learn(pooled := Anticipator(), episodes)
    for episode in episodes:
        feed(model, episode.events)
        model.new_episode()
        ever |= quality.pairs(model)
    with (LOGS / "telecom_alarms_true_links.csv").open(encoding="utf-8") as file:
        true = frozenset((row["cause"], row["effect"]) for row in csv.DictReader(file))
    # The publishers' links are between alarms, so sequences and omissions are left out.
    found = quality.pairs(pooled), quality.pairs(model), ever
    return [worlds.f1({p for p in each if not any(map(is_derived, p))}, true) for each in found]


def rows(runs: Runs):
    for delays, goals in forecasting.GOALS.items():
        (shares,) = runs.of([partial(forecasting.shares, delay=delays[0], variability=delays[1])])
        figures = (
            " / ".join(f"{100 * x:.0f}" for x in each) + "%" for each in (goals, shares.mean(0))
        )
        yield ["Share of the oracle's gain at {} +-{}, n = 10 / 30 / 100".format(*delays), *figures]
    for name, world in (
        ("50 types", worlds.planted),
        ("chains and forks", worlds.chains_and_forks),
    ):
        (scores,) = runs.of([partial(scores_in, world)])
        measured = f"{scores[:, 0].mean():.3f}; {scores[:, 1].sum():.0f} in all runs"
        yield [f"F1 and links not planted, {name}", "0.95; none indirect", measured]
    for kind in worlds.NOISES:
        (listed,) = runs.of([partial(has_false_link, kind)])
        yield [f"Runs that ever list a link on noise: {kind}", "5%", f"{listed.mean():.0%}"]
    scored = [each for seed in runs.seeds for each in quality.scored_expectations(seed)]
    yield ["Calibration error of expectations", "0.03", f"{quality.calibration_error(scored):.3f}"]
    (found,) = runs.of([quality.finds_sequence])
    yield ['"a then b brings c" listed at 30 instances, 50 types', "all", f"{found.mean():.0%}"]
    misses = runs.of([partial(quality.misses_to_halve, chance=chance) for chance in (1, 0.5, 0.3)])
    measured = " / ".join(f"{each.mean():.0f}" for each in misses)
    yield ["Misses that halve a link of 1.0 / 0.5 / 0.3", "20", measured]
    if LOGS.is_dir():
        yield [
            "F1 on the telecom alarms: pooled / live, at the end / after any device",
            "",
            "{:.2f} / {:.2f} / {:.2f}".format(*telecom_f1()),
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=9100)
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    seeds = (arguments.seed + np.arange(arguments.runs)).tolist()
    print(
        Table(f"Means of {len(seeds)} seeds", ["", "Goal", "Measured"], list(rows(Runs(seeds, 2))))
    )
