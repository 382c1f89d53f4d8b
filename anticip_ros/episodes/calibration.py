"""What the model has found out about its own errors, in each kind of situation.

A situation is how strange a history is, and whether the edges that match it are proven. Keeping
them apart lets a long spell of new motions pass without changing how known ones are predicted.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from anticip_ros.episodes.arrays import Array

STRANGENESS_EDGES = 2.0 ** np.arange(-5, 4)
SITUATIONS = 2 * (len(STRANGENESS_EDGES) + 1)
RATIO_EDGES = np.geomspace(2.0**-8, 2.0**8, 65)
MEMORY = 1500
"""Samples, in each situation."""
CORRECTIONS = 2


def situations(strangeness: Array, proven: Array) -> Array:
    return np.asarray(2 * np.searchsorted(STRANGENESS_EDGES, strangeness) + proven)


@dataclass
class Calibration:
    products: Array
    """[situations, steps, corrections, corrections + 1]: normal equations for their weights."""
    ratios: Array
    """[situations, steps, bins]: a histogram of errors, as multiples of the expected scale."""

    @classmethod
    def empty(cls, horizon: int) -> "Calibration":
        return cls(
            np.zeros((SITUATIONS, horizon, CORRECTIONS, CORRECTIONS + 1)),
            np.zeros((SITUATIONS, horizon, len(RATIO_EDGES) - 1)),
        )

    def weights(self) -> Array:
        """[situations, steps, corrections]. Untried, a close match is believed and no other."""
        prior = np.zeros((SITUATIONS, 1, CORRECTIONS))
        prior[: 2 * np.searchsorted(STRANGENESS_EDGES, 0.6), :, 0] = 1
        gram, side = self.products[..., :-1], self.products[..., -1]
        ridge = 1 + 1e-3 * np.einsum("abcc->ab", gram)[..., None]
        gram, side = gram + ridge[..., None] * np.eye(CORRECTIONS), side + ridge * prior
        own, other, shared = gram[..., 0, 0], gram[..., 1, 1], gram[..., 0, 1]
        # Kept between the predictions that they mix, so that a chain of them cannot run away.
        trust = (side[..., 0] * other - side[..., 1] * shared) / (own * other - shared**2)
        for _ in range(3):
            trust = np.clip(trust, 0, 1)
            shift = np.clip((side[..., 1] - trust * shared) / other, 0, trust)
            trust = (side[..., 0] - shift * shared) / own
        return np.stack([np.clip(trust, shift, 1), shift], axis=2)

    def margins(self, situation: int, coverage: float) -> Array:
        """For each step, the multiple of the scale that has held this share of the errors."""
        pooled = self.ratios.sum(axis=0) + _NORMAL
        counts = self.ratios[situation] + 5 * pooled / pooled.sum(axis=1, keepdims=True)
        below = np.column_stack([np.zeros(len(counts)), counts.cumsum(axis=1)])
        return np.array([np.interp(coverage * row[-1], row, RATIO_EDGES) for row in below])

    def record(
        self, situation: Array, known: Array, corrections: Array, misses: Array, ratios: Array
    ) -> None:
        """`corrections[rows, steps, corrections, joints]` were there to cancel `misses`."""
        rows, steps = np.nonzero(known)
        cells = situation[rows], steps
        seen = np.zeros(self.ratios.shape[:2])
        np.add.at(seen, cells, 1)
        keep = np.exp(-seen / MEMORY)[..., None]
        self.products *= keep[..., None]
        self.ratios *= keep

        terms = np.concatenate([corrections, misses[:, :, None]], axis=2)[known]
        products = np.einsum("rcj,rdj->rcd", terms[:, :-1], terms)
        # One wild sample must not decide the weights for thousands.
        sizes = np.sqrt(np.einsum("rcj,rcj->r", terms, terms)) + 1
        np.add.at(self.products, cells, products / sizes[:, None, None])

        ratios = ratios[known]
        bins = np.digitize(ratios, RATIO_EDGES[1:-1])
        places = np.ravel_multi_index(cells, seen.shape)[:, None] * self.ratios.shape[2] + bins
        # A joint that is exactly still and exactly predicted says nothing about the others.
        tally = np.bincount(places[ratios > 0], minlength=self.ratios.size)
        self.ratios += tally.reshape(self.ratios.shape) / misses.shape[2]


_NORMAL = np.diff([2 * NormalDist().cdf(edge) for edge in RATIO_EDGES])
