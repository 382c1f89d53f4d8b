"""Log-loss of every forecaster, in the Skinner box and on real logs."""

import math
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Memory

from anticip_ros.core.events import Event
from anticip_ros.experiments.skinner import FOOD
from anticip_ros.storage.event_log import read_event_log
from benchmarks.learner.forecasting import PAIRINGS, Box, log_loss, make_box, shares
from benchmarks.peers import forecasters
from benchmarks.peers.stream import Stream

OURS = "**anticip_ros**"
PUBLISHED = "The published method"

FITS = {10: 10, 30: 10, 100: 5}
"""How often a batch peer is fitted from pairing n to 2n. While it is tuned: twice."""
TUNING_SEEDS = {10: range(9000, 9012), 30: range(9000, 9006), 100: range(9000, 9003)}
BLENDS = (0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7)
"""Every peer may mix in one of these shares of the base rate, which softens its mistakes."""
UNSCORED_SHARE = 0.1
REFIT_GROWTH = 1.25


def grid(**choices) -> list[dict]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


class Peer(NamedTuple):
    name: str
    forecast: Callable[..., np.ndarray]
    for_box: list[dict]
    for_logs: list[dict]


TREES = {"lambda_l2": [3], "max_delta_step": [2], "learning_rate": [0.15]}
PEERS = [
    Peer(
        "tick HawkesEM",
        forecasters.hawkes_em,
        grid(width=[2, 4, 7, 13, 26], iterations=[10, 40]),
        grid(width=[0.5, 2], iterations=[30], calibrate=[True]),
    ),
    Peer(
        "tick HawkesSumGaussians",
        forecasters.hawkes_gaussians,
        grid(width=[3, 5, 7, 10, 14], c=[1]),
        grid(width=[0.5, 2], c=[1000], calibrate=[True]),
    ),
    Peer(
        "tick HawkesExpKern",
        forecasters.hawkes_exponential,
        grid(life=[0.25, 0.5, 1, 2], c=[1000, 100_000]),
        grid(life=[0.03, 0.1, 0.5], c=[1e9], calibrate=[True]),
    ),
    Peer(
        "LightGBM",
        forecasters.boosted_trees,
        grid(width=[0, 7, 25], rounds=[25, 70], num_leaves=[2, 4], **TREES),
        grid(width=[0], rounds=[50], num_leaves=[4, 12], **TREES)
        + grid(width=[4], rounds=[50], num_leaves=[6], **TREES),
    ),
    Peer(
        "scikit-learn L1 logistic",
        forecasters.sparse_logistic,
        grid(width=[3, 7, 13, 25], c=[0.1, 0.3, 1]),
        grid(width=[1], c=[0.3, 3], history=[True]),
    ),
    Peer(
        "river logistic",
        forecasters.online_logistic,
        grid(width=[4, 8, 16], rate=[0.03, 0.1, 0.2]),
        grid(width=[1], rate=[0.005, 0.02, 0.08], history=[True]),
    ),
    Peer(
        PUBLISHED,
        forecasters.published,
        grid(steps=[1], sigma=[1.5, 3], bound=[1000, 10_000]),
        grid(steps=[0.1, 0.5], sigma=[3], bound=[10_000]),
    ),
]


def blended(forecast: np.ndarray, base_rate: np.ndarray) -> list[np.ndarray]:
    return [(1 - blend) * forecast + blend * base_rate for blend in BLENDS]


_box = cache(make_box)


def box_shares(delays: tuple[int, int], seeds: range, memory: Memory) -> dict[str, np.ndarray]:
    """By forecaster: [seed, n] shares of the oracle's gain."""
    results = {}
    for peer in PEERS:
        cached = peer._replace(forecast=memory.cache(peer.forecast))
        results[peer.name] = np.transpose([_tuned(cached, delays, n, seeds) for n in PAIRINGS])
    return {**results, OURS: np.array([shares(seed, *delays) for seed in seeds])}


def _tuned(peer: Peer, delays: tuple[int, int], pairings: int, seeds: range) -> list[float]:
    def scores(settings: dict, seeds: range, fits: int) -> np.ndarray:
        """[seed, blend]."""
        rows = []
        for seed in seeds:
            box, stream, base_rate = _box_problem(seed, delays, pairings, fits)
            forecasts = blended(peer.forecast(stream, **settings), base_rate)
            rows.append([box.share(each[:, 0], pairings) for each in forecasts])
        return np.array(rows)

    tried = [scores(each, TUNING_SEEDS[pairings], 2).mean(axis=0) for each in peer.for_box]
    best, blend = np.unravel_index(np.argmax(tried), np.shape(tried))
    return scores(peer.for_box[best], seeds, FITS[pairings])[:, blend].tolist()


@cache
def _box_problem(
    seed: int, delays: tuple[int, int], pairings: int, fits: int
) -> tuple[Box, Stream, np.ndarray]:
    box = _box(seed, *delays)
    steps = box.scored_steps(pairings).stop
    fitted_after = pairings + np.arange(fits) * pairings // fits
    stream = Stream.of(
        [event for event in box.events if event.time < steps],
        episode_starts=(0.0,),
        targets=(FOOD,),
        asked=np.arange(steps) - 1.0,
        step=1.0,
        resolution=1.0,
        horizon=sum(delays) + 5.0,
        refits=tuple(sorted({int(step) + 1 for step in box.pairings[fitted_after - 1]} - {steps})),
    )
    return box, stream, stream.base_rate()


class Log(NamedTuple):
    name: str
    step: float
    horizon: float
    busy_only: bool = False
    """Ask only after the steps that hold an event: the others are eleven million silent minutes."""


LOGS = [
    Log("rat_pavlovian", 1.0, 12.0),
    Log("mouse_foraging", 0.5, 8.0),
    Log("telecom_alarms", 60.0, 600.0, busy_only=True),
]


def log_losses(log: Log, folder: Path, memory: Memory) -> dict[str, float]:
    """By forecaster: bits a step, summed over the targets. Peers get their best in hindsight."""
    stream = _log_stream(log, folder)
    happened, base_rate = stream.happened()[stream.refits[0] :], stream.base_rate()

    def bits(forecast: np.ndarray) -> float:
        return log_loss(forecast[stream.refits[0] :], happened) / len(happened)

    losses = {"Base rate": bits(base_rate)}
    for peer in PEERS:
        forecasts = (memory.cache(peer.forecast)(stream, **each) for each in peer.for_logs)
        losses[peer.name] = min(bits(mix) for each in forecasts for mix in blended(each, base_rate))
    return {**losses, OURS: bits(forecasters.anticipator(stream))}


def _log_stream(log: Log, folder: Path) -> Stream:
    events: list[Event] = []
    starts, asked = [], []
    start = 0.0
    for episode in read_event_log(folder / f"{log.name}.csv"):
        times = np.array([event.time for event in episode.events]) - episode.events[0].time
        busy = np.unique(np.ceil(times / log.step))
        steps = busy if log.busy_only else np.arange(busy[-1])
        events += map(Event, (event.name for event in episode.events), (start + times).tolist())
        starts.append(start)
        asked.append(start + steps * log.step)
        start += (busy[-1] + 1000) * log.step  # No feature of a peer looks back so far.
    questions = np.concatenate(asked)
    fits = math.ceil(math.log(1 / UNSCORED_SHARE, REFIT_GROWTH))
    refits = len(questions) * UNSCORED_SHARE * REFIT_GROWTH ** np.arange(fits)
    return Stream.of(
        events,
        episode_starts=tuple(starts),
        targets=tuple(sorted({event.name for event in events})),
        asked=questions,
        step=log.step,
        resolution=log.step / 4,
        horizon=log.horizon,
        refits=tuple(refits.astype(int).tolist()),
    )
