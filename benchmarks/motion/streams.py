"""Streams of episodes from a repertoire of behaviours, each an array [time, joints] at 125 Hz."""

from pathlib import Path

import numpy as np

from anticip_ros.episodes.arrays import Array, windows

BEHAVIOUR_PERIOD, PERIOD = 0.008, 0.04
NOISE = 0.003
SPEEDS = 0.9, 1.1
STEPS = 5


def darwin(folder: Path) -> list[Array]:
    paths = sorted(folder.glob("*.csv"))
    return [np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:] for path in paths]


def generated(seed: int, count: int = 21, joints: int = 20) -> list[Array]:
    """Minimum-jerk moves between random poses, all from one rest pose, which they may revisit."""
    random = np.random.default_rng(seed)
    rest = random.normal(0, 0.4, joints)
    behaviours = []
    for _ in range(count):
        poses = random.integers(4, 14)
        used = random.permutation(joints) < random.uniform(0.2, 1) * joints
        away = np.r_[False, True, random.random(poses - 2) < 0.85]
        keys = rest + random.normal(0, 0.4, (poses, joints)) * np.outer(away, used)
        ends = np.r_[0, random.uniform(0.25, 0.9, poses - 1).cumsum()]
        pose, part = np.divmod(
            np.interp(np.arange(0, ends[-1], BEHAVIOUR_PERIOD), ends, range(poses)), 1
        )
        behaviours.append(at(keys, pose + part**3 * (10 - 15 * part + 6 * part**2)))
    return behaviours


def at(frames: Array, places: Array) -> Array:
    return np.stack([np.interp(places, np.arange(len(frames)), joint) for joint in frames.T], -1)


def perform(behaviour: Array, random: np.random.Generator) -> Array:
    """At 25 Hz, up to 10% faster or slower, with noise."""
    step = PERIOD / BEHAVIOUR_PERIOD * random.uniform(*SPEEDS)
    frames = at(behaviour, np.arange(0, len(behaviour) - 1, step))
    return frames + random.normal(0, NOISE, frames.shape)


def stream(behaviours: list[Array], count: int, random: np.random.Generator) -> list[Array]:
    return [
        perform(behaviours[each], random) for each in random.integers(len(behaviours), size=count)
    ]


def questions(episodes: list[Array], history: int = 4) -> tuple[Array, Array]:
    """Every history in the episodes, and the frame 0.2 s after it."""
    runs = np.concatenate([windows(episode, history + STEPS) for episode in episodes])
    return runs[:, :history], runs[:, -1]


def rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def best_possible(behaviours: list[Array], pasts: Array) -> Array:
    """The posterior mean for one who knows the noise-free behaviours and how they are performed.

    No prediction from the same frames has a smaller mean square error, but for its grid of 1 ms.
    """
    paths = [at(each, np.arange(0, len(each) - 1, 0.001 / BEHAVIOUR_PERIOD)) for each in behaviours]
    poses = np.concatenate(paths).astype(np.float32)
    since = np.concatenate([np.arange(len(path)) for path in paths])
    until = np.concatenate([np.arange(len(path))[::-1] for path in paths])
    lengths = (poses**2).sum(axis=1)
    strides = np.arange(round(1000 * PERIOD * SPEEDS[0]), round(1000 * PERIOD * SPEEDS[1]) + 1)
    lags = np.arange(pasts.shape[1])[::-1]
    answers = []
    for past in pasts.astype(np.float32):
        distances = lengths - poses @ (2 * past[-1])
        near = np.flatnonzero(distances < distances.min() + 30 * NOISE**2)
        now, stride = (each.ravel() for each in np.meshgrid(near, strides))
        fits = (since[now] >= lags[0] * (stride - 1)) & (until[now] >= STEPS * (stride - 1))
        now, stride = now[fits], stride[fits]
        misfit = ((poses[now[:, None] - stride[:, None] * lags] - past) ** 2).sum(axis=(1, 2))
        belief = np.exp((misfit.min() - misfit) / (2 * NOISE**2)) / stride
        answers.append(belief @ poses.take(now + STEPS * stride, 0, mode="clip") / belief.sum())
    return np.array(answers)
