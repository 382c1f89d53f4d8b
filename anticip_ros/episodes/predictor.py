"""One prediction: the linear model's, corrected by the hyperedges as far as that has paid."""

from dataclasses import dataclass

import numpy as np

from anticip_ros.episodes.arrays import Array
from anticip_ros.episodes.calibration import Calibration, situations
from anticip_ros.episodes.hyperedges import Hyperedges
from anticip_ros.episodes.linear import LinearModel
from anticip_ros.episodes.neighbours import Index, Match


@dataclass(frozen=True)
class Guess:
    """For several histories. The predictions are [rows, steps, joints]."""

    match: Match
    strangeness: Array
    """The distance to the nearest edge, against how far the history moves in a frame."""
    situation: Array
    linear: Array
    local: Array
    corrections: Array
    mean: Array
    scale: Array
    """The size of error to expect, up to a factor that the calibration knows."""


class Predictor:
    """Valid until the edges change."""

    def __init__(
        self, edges: Hyperedges, linear: LinearModel, calibration: Calibration, order: int
    ) -> None:
        self._edges, self._linear = edges, linear
        self._weights = calibration.weights()
        self.index = Index(edges.pasts, order, linear.metric())

    def guess(self, pasts: Array) -> Guess:
        edges, metric = self._edges, self.index.metric
        match = self.index.match(pasts, edges.counts)
        poses, futures = edges.pasts[match.members, -1], edges.futures[match.members]
        horizon = futures.shape[2]
        linear = self._linear.predict(pasts, horizon)
        local = match.interpolate(futures)
        offset = (pasts[:, -1] - match.interpolate(poses))[:, None]
        moves = futures - poses[:, :, None]
        move = match.average(moves)

        # Measured by the edge too, since a first-order history has no speed of its own.
        steps = np.concatenate([np.diff(pasts, axis=1), moves[:, 0, :1]], axis=1)
        strangeness = np.sqrt(
            match.distances[:, 0] / (np.mean((steps / metric) ** 2, (1, 2)) + 0.1)
        )
        situation = situations(strangeness, edges.proven(match))

        corrections = np.stack(np.broadcast_arrays(local - linear, offset), axis=2)
        mean = linear + np.einsum("rsc,rscj->rsj", self._weights[situation], corrections)
        within = np.maximum(match.average(edges.variances[match.members]), 0)[:, None]
        between = match.average((moves - move[:, None]) ** 2)
        ramp = np.linspace(0, 2, horizon + 1)[1:, None] ** 2
        variance = between + within * ramp + offset**2 + self._linear.noise**2 / 4
        return Guess(
            match, strangeness, situation, linear, local, corrections, mean, np.sqrt(variance)
        )
