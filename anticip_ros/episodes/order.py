"""Chooses how many past frames the hyperedges span, by trying each on unseen samples."""

from dataclasses import dataclass

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.episodes.arrays import Array
from anticip_ros.episodes.hyperedges import Hyperedges
from anticip_ros.episodes.neighbours import Index

ORDERS = (1, 2, 3, 4, 6, 8)
SAMPLES_PER_TRIAL = 32
MEMORY = 30
"""Trials."""
MARGIN = 0.05
"""The bits for each joint that a longer history must add."""


def bits_gained(errors: Array, baseline: Array, known: Array) -> Array:
    """For each row: the bits a joint by which `errors[rows, steps, joints]` beat the baseline's."""
    own, other = (((each**2).mean(axis=2) * known).sum(axis=1) for each in (errors, baseline))
    return np.asarray(0.5 * np.log2((other + 1e-2) / (own + 1e-2)))


@stored("order trials")
@dataclass
class OrderTrials:
    gains: Array
    """Of each of `ORDERS`, over the linear model."""
    trials: int = 0

    @property
    def best(self) -> int:
        useful = self.gains >= self.gains.max() - MARGIN
        return ORDERS[int(useful.argmax())] if self.gains.max() > MARGIN else 1

    def run(
        self,
        edges: Hyperedges,
        metric: Array,
        pasts: Array,
        futures: Array,
        known: Array,
        linear: Array,
    ) -> None:
        rows = np.linspace(0, len(pasts) - 1, min(len(pasts), SAMPLES_PER_TRIAL)).astype(int)
        self.trials += 1
        for number, order in enumerate(ORDERS):
            match = Index(edges.pasts, order, metric).match(pasts[rows], edges.counts)
            guesses = match.interpolate(edges.futures[match.members]), linear[rows]
            errors, baseline = ((guess - futures[rows]) / metric for guess in guesses)
            gain = bits_gained(errors, baseline, known[rows]).mean()
            # Later trials count for more: the first ones are of an almost empty model.
            self.gains[number] += (gain - self.gains[number]) * 2 / min(self.trials + 1, MEMORY)
