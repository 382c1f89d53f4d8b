"""Finds the remembered histories that resemble a new one, and interpolates between them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from anticip_ros.episodes.arrays import Array

NEIGHBOURS = 12
KEY_SIZE = 40
POSE_WEIGHT = 1 / 3
"""Where the joints are counts for less than how they move."""
RIDGE = 0.02
"""Relative to the squared distance of a typical neighbour, which is also the kernel's width."""


@dataclass(frozen=True)
class Match:
    """For each of several histories, its neighbours."""

    members: Array
    """[rows, neighbours], nearest first."""
    distances: Array
    """Mean squares over the vertices, in units of the metric."""
    shares: Array
    """How much each neighbour counts. They sum to 1."""
    coefficients: Array
    """The mix of neighbours that best rebuilds the history: a local linear regression."""

    def interpolate(self, values: Array) -> Array:
        """Of `values[rows, neighbours, ...]`."""
        return np.asarray(np.einsum("rn,rn...->r...", self.coefficients, values))

    def average(self, values: Array) -> Array:
        return np.asarray(np.einsum("rn,rn...->r...", self.shares, values))


class Index:
    """A search over the last `order` frames of `pasts[rows, lags, joints]`."""

    def __init__(self, pasts: Array, order: int, metric: Array) -> None:
        self.metric = metric.astype(np.float32)
        self._pasts = pasts[:, -order:].astype(np.float32, copy=False)
        self._basis = _cosines(order)
        self._factors = np.tile(1 / (self.metric * np.float32(self._pasts[0].size ** 0.5)), order)
        # The search looks at the smoothest components only; the ranking is then made exact.
        self._smoothest = self._basis[: max(KEY_SIZE // len(metric), 2)]
        keys = self._place(self._pasts, self._smoothest)
        self._centre = keys[:: len(keys) // 100 + 1].mean(axis=0)
        keys -= self._centre
        self._keys = np.column_stack([keys, np.einsum("rv,rv->r", keys, keys)])

    def nearest(self, pasts: Array) -> tuple[Array, Array, Array]:
        """The members, nearest first, their squared distances, and their offsets."""
        pasts = pasts[:, -len(self._basis) :].astype(np.float32)
        keys = -2 * (self._place(pasts, self._smoothest) - self._centre)
        scores = np.column_stack([keys, np.ones_like(keys[:, 0])]) @ self._keys.T
        count = min(NEIGHBOURS, len(self._pasts))
        members = np.argpartition(scores, count - 1, axis=1)[:, :count]
        offsets = self._place(self._pasts[members] - pasts[:, None], self._basis)
        distances = np.einsum("rnv,rnv->rn", offsets, offsets, dtype=float)
        ranked = np.arange(len(pasts))[:, None], distances.argsort(axis=1, kind="stable")
        return members[ranked], distances[ranked], offsets[ranked]

    def match(self, pasts: Array, counts: Array) -> Match:
        """`counts` says how many samples each remembered history stands for."""
        members, distances, offsets = self.nearest(pasts)
        reach = distances[:, members.shape[1] // 3, None] + 1e-6
        shares = counts[members] * np.exp(-distances / reach)
        shares = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
        roots = np.sqrt(shares)
        centre = np.einsum("rn,rnv->rv", shares, offsets)
        design = (offsets - centre[:, None]) * roots[..., None]
        gram = np.einsum("rnv,rmv->rnm", design, design)
        gram = gram + RIDGE * reach[..., None] * np.eye(members.shape[1])
        tilt = roots * _solve(gram, -np.einsum("rnv,rv->rn", design, centre))
        coefficients = shares + tilt - shares * tilt.sum(axis=1, keepdims=True)
        return Match(members, distances, shares, coefficients.astype(np.float32))

    def _place(self, pasts: Array, basis: Array) -> Array:
        components = np.einsum("cl,...lj->...cj", basis, pasts).reshape(*pasts.shape[:-2], -1)
        return np.asarray(components * self._factors[: components.shape[-1]])


@cache
def _cosines(order: int) -> Array:
    """Takes frames to their mean, their slope and so on."""
    lags = np.arange(order)
    basis = np.cos(np.pi * np.outer(lags, lags + 0.5) / order)
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    basis[0] *= POSE_WEIGHT
    return np.asarray(basis, np.float32)


def _solve(matrices: Array, sides: Array) -> Array:
    """Gauss-Jordan on all rows at once: LAPACK's cost for each call dwarfs systems this small."""
    system = np.concatenate([matrices, sides[..., None]], axis=2)
    for pivot in range(sides.shape[1]):
        row = system[:, pivot] / system[:, pivot, pivot, None]
        system -= system[:, :, pivot, None] * row[:, None]
        system[:, pivot] = row
    return system[..., -1]
