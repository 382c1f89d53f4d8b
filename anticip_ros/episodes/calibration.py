"""What the model has found out about its own errors, in each kind of situation.

A situation is how strange a history is, and whether its edges are new, proven or senior. Keeping
these apart lets a long spell of new motions pass without changing how known ones are predicted.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.episodes.arrays import Array

STRANGENESS_EDGES = 2.0 ** np.arange(-4, 3)
STANDINGS = 3
SITUATIONS = STANDINGS * (len(STRANGENESS_EDGES) + 1)
BINS_AN_OCTAVE = 4
RATIO_EDGES = np.geomspace(2.0**-8, 2.0**8, 16 * BINS_AN_OCTAVE + 1)
MEMORY = 1500
"""Samples, in each situation."""
CORRECTIONS = 3


def situations(strangeness: Array, standing: Array) -> Array:
    return np.asarray(STANDINGS * np.searchsorted(STRANGENESS_EDGES, strangeness) + standing)


@stored("error calibration")
@dataclass
class ErrorCalibration:
    products: Array
    """[situations, steps, corrections, corrections + 1]: normal equations for their weights."""
    ratios: Array
    """[situations, steps, bins]: a histogram of errors, as multiples of the expected scale."""

    @classmethod
    def empty(cls, horizon: int) -> "ErrorCalibration":
        return cls(
            np.zeros((SITUATIONS, horizon, CORRECTIONS, CORRECTIONS + 1)),
            np.zeros((SITUATIONS, horizon, len(RATIO_EDGES) - 1)),
        )

    def weights(self) -> Array:
        """[situations, steps, corrections]. Untried, a close match is believed and no other."""
        weights = np.zeros((*self.products.shape[:2], CORRECTIONS))
        weights[: STANDINGS * np.searchsorted(STRANGENESS_EDGES, 0.6), :, :2] = 1
        gram = self.products[..., :-1] + np.eye(CORRECTIONS)
        side = self.products[..., -1] + weights
        # Least squares by coordinates, kept between the predictions that they mix, so that a
        # chain of predictions cannot run away: no later weight is above the first.
        for turn in range(4 * CORRECTIONS):
            each = turn % CORRECTIONS
            pull = side[..., each] - (gram[..., each, :] * weights).sum(axis=2)
            free = weights[..., each] + pull / gram[..., each, each]
            weights[..., each] = np.clip(free, 0, weights[..., 0] if each else 1)
        return weights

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
        products = np.einsum("rcj,rdj->rcd", terms[:, :-1], terms, dtype=float)
        # One wild sample must not decide the weights for thousands.
        sizes = (
            np.sqrt(
                np.einsum("rcc->r", products[..., :-1])
                + (misses[known] ** 2).sum(axis=1, dtype=float)
            )
            + 1
        )
        np.add.at(self.products, cells, products / sizes[:, None, None])

        ratios = ratios[known]
        octaves = np.log2(np.clip(ratios, RATIO_EDGES[0], RATIO_EDGES[-2]) / RATIO_EDGES[0])
        bins = (octaves * BINS_AN_OCTAVE).astype(int)
        places = np.ravel_multi_index(cells, seen.shape)[:, None] * self.ratios.shape[2] + bins
        # A joint that is exactly still and exactly predicted says nothing about the others.
        tally = np.bincount(places[ratios > 0], minlength=self.ratios.size)
        self.ratios += tally.reshape(self.ratios.shape) / misses.shape[2]


_NORMAL = np.diff([2 * NormalDist().cdf(edge) for edge in RATIO_EDGES])
