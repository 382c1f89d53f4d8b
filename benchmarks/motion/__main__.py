"""`python -m benchmarks.motion [PART...]`. The peers are in benchmarks/requirements.txt."""

import argparse
import copy
import pickle
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from anticip_ros import EpisodeModel, predictive_information
from anticip_ros.episodes.arrays import Array, flat
from benchmarks.motion import streams
from benchmarks.motion.processes import PROCESSES
from benchmarks.motion.streams import STEPS, perform, questions, rms, stream

DARWIN = Path(__file__).resolve().parents[3] / "shared" / "data" / "darwin_op2"
LARGEST_TABLE = 2**26
"""pyinform allocates a count for every possible history."""


def table(*rows: Iterable[object]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    print(lines[0], "|" + "---|" * (lines[0].count("|") - 1), *lines[1:], "", sep="\n", flush=True)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def taught(episodes: list[Array], model: EpisodeModel) -> EpisodeModel:
    for episode in episodes:
        model.learn(episode)
    return model


def error(model: EpisodeModel, pasts: Array, truth: Array) -> float:
    return rms(np.array([model.predict(past, STEPS)[-1] for past in pasts]) - truth)


def information(seeds: range) -> None:
    from pyinform import active_info

    rows = []
    for name, (make, history, exact) in PROCESSES.items():
        samples = [make(np.random.default_rng(seed)) for seed in seeds]
        ours, seconds = np.array([timed(predictive_information, x, history) for x in samples]).T
        peer, x = ["one stream of symbols only", ""], samples[0]
        if x.ndim == 1 and (int(x.max()) + 1) ** (history + 1) > LARGEST_TABLE:
            peer[0] = "table too large"
        elif x.ndim == 1:
            theirs = np.array([timed(active_info, x, history) for x in samples]).mean(axis=0)
            peer = [f"{theirs[0]:.3f}", f"{1000 * theirs[1]:.1f}"]
        figures = (f"{bits:.3f}" for bits in (exact, ours.mean(), np.abs(ours - exact).max()))
        rows.append([name, history, *figures, peer[0], f"{1000 * seconds.mean():.0f}", peer[1]])
    heads = "Process", "History", "Exact", "Ours", "Worst error (goal 0.03)", "pyinform"
    table([*heads, "Ours, CPU ms", "pyinform, CPU ms"], *rows)


def _compare(behaviours: list[Array], seed: int) -> dict[str, float]:
    from sklearn.linear_model import Ridge
    from sklearn.neighbors import KNeighborsRegressor

    random = np.random.default_rng(seed)
    episodes, later = stream(behaviours, 200, random), stream(behaviours, 30, random)
    (known, answers), (pasts, truth) = questions(episodes), questions(later)
    model, seconds = timed(taught, episodes, EpisodeModel(4))
    forecasts, waited = timed(lambda: [model.forecast(past, STEPS) for past in pasts])
    mean, lower, upper = np.array(
        [(f.mean[-1], f.lower[-1], f.upper[-1]) for f in forecasts]
    ).swapaxes(0, 1)
    ridge = Ridge(alpha=1e-3).fit(flat(known), answers)
    five = KNeighborsRegressor(5).fit(flat(known), answers)
    ours, best = rms(mean - truth), rms(streams.best_possible(behaviours, pasts) - truth)
    linear, near = (rms(peer.predict(flat(pasts)) - truth) for peer in (ridge, five))
    _, peer_waited = timed(lambda: [five.predict(past[None]) for past in flat(pasts[:100])])
    return {
        "Holding still, rad": rms(pasts[:, -1] - truth),
        "Ridge regression, rad": linear,
        "Five nearest neighbours, rad": near,
        "Ours at first order, rad": error(taught(episodes, EpisodeModel(1)), pasts, truth),
        "Ours, rad": ours,
        "The best possible, rad": best,
        "Ours over ridge (goal 0.5)": ours / linear,
        "Ours over the neighbours (goal 1, aim 0.5)": ours / near,
        "The best possible over the neighbours": best / near,
        "Inside the 90% interval (goal 0.85 to 0.95)": np.mean((lower <= truth) & (truth <= upper)),
        "Thousand frames learned a CPU second (goal 5)": sum(map(len, episodes)) / seconds / 1000,
        "A prediction with intervals, CPU ms (goal 2)": 1000 * waited / len(pasts),
        "A prediction of the neighbours, CPU ms": 10 * peer_waited,
    }


def prediction(seeds: range) -> None:
    runs = {
        "Darwin": [_compare(streams.darwin(DARWIN), seed) for seed in seeds],
        "Generated": [_compare(streams.generated(seed), seed) for seed in seeds],
    }
    rows = []
    for name in runs["Darwin"][0]:
        digits = 4 if name.endswith("rad") else 2
        columns = ([run[name] for run in each] for each in runs.values())
        cells = [[f"{f(each):.{digits}f}" for f in (np.mean, min, max)] for each in columns]
        rows.append([name, *("{} ({} to {})".format(*cell) for cell in cells)])
    table(["0.2 s ahead, history 4", *runs], *rows)


def novelty(seeds: range) -> None:
    """Each behaviour is held out once, in three groups. The others are performed five times."""
    rows = []
    for name, behaviours in (
        ("Darwin", streams.darwin(DARWIN)),
        ("Generated", streams.generated(seeds[0])),
    ):
        random, known, new = np.random.default_rng(seeds[0]), [], []
        for held_out in np.array_split(random.permutation(len(behaviours)), 3):
            rest = [each for number, each in enumerate(behaviours) if number not in held_out]
            model = taught([perform(each, random) for each in rest * 5], EpisodeModel(4))
            known += [model.novelty(perform(each, random)) for each in rest]
            new += [model.novelty(perform(behaviours[each], random)) for each in held_out]
        figures = np.mean(np.subtract.outer(new, known) > 0), max(known), min(new)
        rows.append([name, *(f"{figure:.3f}" for figure in figures)])
    table(["Novelty", "AUC (goal 0.95)", "Highest of known", "Lowest of held-out"], *rows)


def lifelong(seeds: range) -> None:
    random = np.random.default_rng(seeds[0])
    darwin = streams.darwin(DARWIN)
    shuffled = [darwin[each] for each in random.permutation(len(darwin))]
    first = taught(stream(shuffled[:10], 100, random), EpisodeModel(4))
    asked = questions(stream(shuffled[:10], 30, random))
    before, size = error(first, *asked), len(pickle.dumps(first.state())) / 1e6
    others = {
        "The other 11 of Darwin": shuffled[10:],
        "100 generated": streams.generated(seeds[0], 100),
        "Ever new ones": streams.generated(seeds[0], 4000),
    }
    rows = []
    for name, behaviours in others.items():
        model, costs = copy.deepcopy(first), []
        for _ in range(4):
            episodes = stream(behaviours, 500, random)
            costs.append(1e6 * timed(taught, episodes, model)[1] / sum(map(len, episodes)))
        after = error(model, *asked)
        rows.append(
            [
                name,
                f"{before:.4f} to {after:.4f}",
                f"{after / before - 1:+.0%}",
                f"{size:.1f} to {len(pickle.dumps(model.state())) / 1e6:.1f}",
                ", ".join(f"{cost:.0f}" for cost in costs),
            ]
        )
    heads = "Error on the first 10, rad", "Growth (goal 20%)", "MB", "CPU us a frame, by quarter"
    table(["2,000 further episodes", *heads], *rows)


PARTS = {part.__name__: part for part in (information, prediction, novelty, lifelong)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all but the last"
    )
    parser.add_argument("--seed", type=int, default=100, help="the first one")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    for part in options.parts or list(PARTS)[:-1]:
        PARTS[part](range(options.seed, options.seed + options.runs))
