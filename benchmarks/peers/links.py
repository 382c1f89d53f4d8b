"""F1 of the links that are found in worlds with planted ones."""

import numpy as np
from joblib import Memory
from tick.hawkes import HawkesEM

from anticip_ros import Anticipator
from anticip_ros.experiments.runs import feed
from benchmarks.learner.worlds import World, chains_and_forks, f1, planted
from benchmarks.peers.forecasting import OURS, PUBLISHED, grid

WORLDS = {"Planted among 50 types": planted, "Chains and forks": chains_and_forks}
TUNING_SEEDS = range(9000, 9003)
HORIZON = 14.0
"""Seconds: over every planted delay."""
TICK_SETTINGS = grid(kernel_size=[7, 28], max_iter=[30])
THRESHOLDS = np.arange(0.02, 0.8, 0.02)
PUBLISHED_SETTINGS = {"method": "paper", "step": 0.25, "saliency": False, "omissions": False}

Strengths = dict[tuple[str, str], float]


def link_scores(world_name: str, seeds: range, memory: Memory) -> dict[str, float]:
    """By finder: the mean F1. Peers get the settings and the threshold that are best on others."""
    tuning, worlds = ([*map(WORLDS[world_name], each)] for each in (TUNING_SEEDS, seeds))

    def score(finder, settings: dict, worlds: list[World]) -> np.ndarray:
        """By threshold."""
        strengths = [memory.cache(finder)(*_columns(world), **settings) for world in worlds]
        return np.mean(list(map(_by_threshold, strengths, worlds)), axis=0)

    def tuned(finder, choices: list[dict]) -> float:
        tried = np.array([score(finder, settings, tuning) for settings in choices])
        best = tried.max(axis=1).argmax()
        # Of the thresholds that tie, the middle one is the safest on new worlds.
        ties = np.flatnonzero(tried[best] == tried.max())
        return float(score(finder, choices[best], worlds)[ties[len(ties) // 2]])

    ours = [f1(set(_listed(*_columns(world))), world.links) for world in worlds]
    return {
        "tick HawkesEM": tuned(_kernel_norms, TICK_SETTINGS),
        PUBLISHED: tuned(_listed, [PUBLISHED_SETTINGS]),
        OURS: float(np.mean(ours)),
    }


def _columns(world: World) -> tuple[np.ndarray, np.ndarray]:
    """Names and times, which the cache hashes far faster than a list of events."""
    names, times = zip(*world.events, strict=True)
    return np.array(names), np.array(times)


def _by_threshold(strengths: Strengths, world: World) -> list[float]:
    found = [{pair for pair in strengths if strengths[pair] >= least} for least in THRESHOLDS]
    return [f1(pairs, world.links) for pairs in found]


def _kernel_norms(names: np.ndarray, times: np.ndarray, **settings) -> Strengths:
    np.random.seed(0)
    kinds = np.unique(names).tolist()
    learner = HawkesEM(kernel_support=HORIZON, **settings)
    learner.fit([times[names == kind] for kind in kinds])
    norms = np.ndenumerate(learner.get_kernel_norms())
    return {
        (kinds[cause], kinds[effect]): norm for (effect, cause), norm in norms if cause != effect
    }


def _listed(names: np.ndarray, times: np.ndarray, **settings) -> Strengths:
    model = Anticipator(**settings)
    feed(model, zip(names.tolist(), times.tolist(), strict=True))
    return {(link.cause, link.effect): (link.tau + link.kappa) / 2 for link in model.links()}
