"""One prediction: the linear model's, corrected by the hyperedges as far as that has paid."""

from dataclasses import dataclass

import numpy as np

from anticip_ros.episodes.alignment import aligned
from anticip_ros.episodes.arrays import Array
from anticip_ros.episodes.calibration import ErrorCalibration, situations
from anticip_ros.episodes.hyperedges import Hyperedges
from anticip_ros.episodes.linear import LinearModel
from anticip_ros.episodes.neighbours import Index, Match

LEAST_SPEED = 0.5
"""Squared, in units of the metric. Without it, any stillness would be strange."""


@dataclass(frozen=True)
class Guess:
    """For several histories. The predictions are [rows, steps, joints]."""

    match: Match
    strangeness: Array
    """The misfit of the best edge, against how far the history moves in a frame."""
    situation: Array
    linear: Array
    recalled: Array
    """By the edges alone."""
    corrections: Array
    mean: Array
    scale: Array
    """The size of error to expect, up to a factor that the calibration knows."""


class Predictor:
    """Valid until the edges change."""

    def __init__(
        self, edges: Hyperedges, linear: LinearModel, calibration: ErrorCalibration, order: int
    ) -> None:
        self._edges, self._linear, self._order = edges, linear, order
        self._weights = calibration.weights()
        self._senior = edges.senior()
        self.index = Index(edges.pasts, order, linear.metric())

    def guess(self, pasts: Array) -> Guess:
        edges, metric = self._edges, self.index.metric
        match = self.index.match(pasts, edges.counts)
        recent = pasts[:, -self._order :].astype(np.float32)
        alike, futures = edges.pasts[match.members, -self._order :], edges.futures[match.members]
        moves, horizon = futures - alike[:, :, -1:], futures.shape[2]

        # Alignment is best on a motion that repeats, and regression on a noisy law.
        paths = np.concatenate([alike, futures], axis=2)
        move, shares, misfit = aligned(recent, paths, edges.counts[match.members], metric)
        recalled, regressed = recent[:, -1:] + move, match.interpolate(futures)
        offset = recent[:, -1:] - match.interpolate(alike[:, :, -1:])
        linear = self._linear.predict(pasts, horizon)
        parts = (regressed - linear).astype(np.float32), recalled - regressed, offset
        corrections = np.stack(np.broadcast_arrays(*parts), axis=2)

        # The edge's first step counts too, since a first-order history has no speed of its own.
        steps = np.concatenate([np.diff(recent, axis=1), moves[:, 0, :1]], axis=1)
        speed = np.square(steps / metric, dtype=float).mean(axis=(1, 2))
        strangeness = np.sqrt(misfit / (speed + LEAST_SPEED))
        situation = situations(strangeness, edges.standing(match, self._senior))
        mean = linear + np.einsum("rsc,rscj->rsj", self._weights[situation], corrections)

        doubt = 0.9 * shares + 0.1 * match.shares
        between = np.einsum("re,resj->rsj", doubt, (moves - move[:, None]) ** 2)
        within = np.maximum(match.average(edges.variances[match.members]), 0)[:, None]
        growth = np.linspace(0, 2, horizon + 1)[1:, None] ** 2
        scale = np.sqrt(between + within * growth + offset**2 + self._linear.noise**2 / 4)
        return Guess(match, strangeness, situation, linear, recalled, corrections, mean, scale)
