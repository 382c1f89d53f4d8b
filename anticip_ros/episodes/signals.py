"""Predictive information of continuous signals: a linear model beside remembered examples."""

import numpy as np

from anticip_ros.episodes.arrays import Array
from anticip_ros.episodes.densities import Evidence, Mixtures
from anticip_ros.episodes.linear import LinearModel, Moments
from anticip_ros.episodes.neighbours import Index

EXAMPLES = 4096
REMEMBERED_FRAMES = 2048
BATCH = 256


def log_ratios(windows: Array, folds: list[tuple[Array, Array]]) -> Array:
    """log2 P(next | history) / P(next) of each window, learned from the folds it is not in."""
    windows = windows.astype(float) - windows[0, 0]
    windows /= np.abs(windows).max() or 1.0  # Bits do not depend on the unit.
    history, joints = windows.shape[1] - 1, windows.shape[2]
    parts = []
    for learned, scored in folds:
        moments = Moments.empty(history, joints)
        moments.add(windows[learned])
        linear = LinearModel.fit(moments)
        examples = windows[np.random.default_rng(0).permutation(learned)[:EXAMPLES]]
        index = Index(examples[:, :-1], history, linear.metric())
        for first in range(0, len(scored), BATCH):
            batch = windows[scored[first : first + BATCH]]
            match = index.match(batch[:, :-1], np.ones(len(examples)))
            followers = examples[match.members, -1]
            parts.append(
                Evidence.of(
                    batch[:, -1],
                    linear,
                    examples[:REMEMBERED_FRAMES, -1],
                    linear.predict(batch[:, :-1], 1)[:, 0],
                    match.interpolate(followers),
                    followers,
                    match.shares,
                )
            )
    evidence = Evidence(
        np.concatenate([part.marginal for part in parts]),
        np.concatenate([part.conditional for part in parts]),
    )
    # The few mixing weights are fitted to all samples; what they mix has never seen them.
    mixtures = Mixtures.uninformed()
    mixtures.fit(evidence, keep=0, rounds=50)
    return mixtures.bits(evidence)
