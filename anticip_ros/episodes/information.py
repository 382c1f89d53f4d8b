"""Zhang's higher-order predictive information, I(X[t+1]; X[t-k..t]), in bits a step.

It is the mean of log2 P(next | history) / P(next). The samples are cut into five stretches, and
each is scored by what the other four taught. So noise gives zero, however long the history.
"""

from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anticip_ros.checks import checked_count
from anticip_ros.episodes import signals, symbols
from anticip_ros.episodes.arrays import Array, as_frames, check_history, windows
from anticip_ros.episodes.results import Estimate
from anticip_ros.errors import InputError

FOLDS = 5
FEWEST_SAMPLES = 20
MOST_SAMPLES = 100_000
MOST_VALUES = 8_000_000
"""Past either limit, an even random sample of the windows stands for the stream."""


def predictive_information(x: ArrayLike | Iterable[ArrayLike], history: int = 1) -> float:
    """How many bits the last `history` frames hold about the next one.

    `x` is an array [time] or [time, joints], or a stream of them: a list of arrays, a generator
    or an array [episodes, time, joints]. Integers are symbols, and floats are signals.

    >>> round(predictive_information([0, 0, 1] * 1000, history=2), 2)
    0.92
    >>> round(predictive_information(np.random.default_rng(0).integers(4, size=3000), 8), 2)
    0.0
    """
    return max(0.0, float(_log_ratios(x, history).mean()))


def sampled_information(
    x: ArrayLike | Iterable[ArrayLike], history: int = 1, particles: int = 1000, seed: int = 0
) -> Estimate:
    """The paper's importance-sampling estimate, from `particles` drawn from a distribution Q.

    Half of Q is the stream itself, which bounds the weights. The other half favours the samples
    that the history says most about, for or against, which a plain draw would often miss.
    """
    checked_count("particles", particles, 1, MOST_VALUES)
    random = np.random.default_rng(checked_count("seed", seed, 0, 2**64))
    bits = _log_ratios(x, history)
    proposal = np.abs(bits) + np.abs(bits).mean() + 1e-12
    proposal /= proposal.sum()
    drawn = random.choice(len(bits), particles, p=proposal)
    return Estimate.of(bits[drawn], 1 / len(bits) / proposal[drawn])


def _log_ratios(x: Any, history: int) -> Array:
    samples = _samples(_episodes(x), history)
    everything = np.arange(len(samples))
    folds = [(np.delete(everything, fold), fold) for fold in np.array_split(everything, FOLDS)]
    score = signals.log_ratios if samples.dtype.kind == "f" else symbols.log_ratios
    return score(samples, folds)


def _episodes(x: Any) -> Iterable[Any]:
    """A list of numbers, or of equally long lists of numbers, is one episode."""
    if hasattr(x, "__array__"):
        return np.asanyarray(x) if np.ndim(x) == 3 else [x]
    if not isinstance(x, Iterable) or isinstance(x, str | bytes):
        return [x]
    if not isinstance(x, Sequence) or not x or _is_nested(x[0]):
        return x
    lengths = {len(row) if isinstance(row, Sized) else None for row in x}
    return [x] if len(lengths) == 1 else x


def _is_nested(first: Any) -> bool:
    """Whether the first item of a list is an episode for certain, and not a number or a frame."""
    if isinstance(first, list | tuple):
        return any(isinstance(each, Sized) for each in first)
    return isinstance(first, np.ndarray)


def _samples(episodes: Iterable[Any], history: int) -> Array:
    """Windows of a history and its next frame, in order. None spans two episodes."""
    check_history(history, joints=1)
    random = np.random.default_rng(0)
    kept: list[Array] = []
    share, count, joints, kinds = 1.0, 0, 0, set()
    for number, episode in enumerate(episodes, 1):
        frames = as_frames(episode, f"episode {number}")
        joints = joints or frames.shape[1]
        if frames.shape[1] != joints:
            raise InputError(
                f"Episode {number} has {frames.shape[1]} joints, and those before it {joints}."
            )
        check_history(history, joints)
        if len(frames) <= history:
            continue
        kinds.add(frames.dtype.kind == "f")
        if len(kinds) > 1:
            raise InputError(
                f"Episode {number} and those before it mix integers, which are symbols, with"
                " floats, which are signals. Give all as one or the other."
            )
        # Joined with another integer type, uint64 would turn into floats.
        frames = frames.astype(np.int64) if frames.dtype == np.uint64 else frames
        runs = windows(frames, history + 1)
        while count + share * len(runs) > min(MOST_SAMPLES, MOST_VALUES // runs[0].size):
            share *= 0.8
            thinned = (part[random.random(len(part)) < 0.8] for part in kept)
            kept = [part for part in thinned if len(part)]
            count = sum(map(len, kept))
        if len(chosen := runs[random.random(len(runs)) < share]):
            kept.append(chosen)
            count += len(chosen)
    if count < FEWEST_SAMPLES:
        raise InputError(
            f"Only {count} frames have a history of {history} before them, and {FEWEST_SAMPLES} "
            "are needed. Give longer episodes as arrays [time, joints], or a shorter history."
        )
    return np.concatenate(kept)
