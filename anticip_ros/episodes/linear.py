"""The linear-Gaussian model: exact on autoregressive signals, and the guess for new motions."""

import math
from dataclasses import dataclass

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.episodes.arrays import Array, flat

FINEST = 3.0**-6
"""No prediction claims to be sharper than this share of a signal's own spread."""
SLIGHTEST_MOVE = 1e-9
"""A simulated joint at rest jitters by 1e-20. In such units, a real move overflows a float32."""


@stored("moments")
@dataclass
class Moments:
    """The running mean and scatter of windows: a history and the frame that followed it."""

    count: int
    mean: Array
    scatter: Array

    @classmethod
    def empty(cls, history: int, joints: int) -> "Moments":
        size = (history + 1) * joints
        return cls(0, np.zeros((history + 1, joints)), np.zeros((size, size)))

    def add(self, windows: Array) -> None:
        mean = windows.mean(axis=0, dtype=float)
        deviations, shift = flat(windows - mean), mean - self.mean
        share = len(windows) / (self.count + len(windows))
        self.scatter += deviations.T @ deviations + self.count * share * np.outer(shift, shift)
        self.mean += share * shift
        self.count += len(windows)


@stored("linear model")
@dataclass
class LinearModel:
    order: int
    mean: Array
    coefficients: Array
    """[order * joints, joints], oldest frame first."""
    offset: Array
    spread: Array
    """The standard deviation of each joint."""
    noise: Array
    """The standard deviation of each joint's error, one step ahead."""
    whitener: Array
    """Takes frames to uncorrelated axes of variance 1. Copies of a joint share one axis."""
    sharpness: Array
    """Along each of those axes, how many times smaller than 1 the errors are."""

    @classmethod
    def fit(cls, moments: Moments) -> "LinearModel":
        """The order, and whether joints depend on each other, are those of least BIC."""
        lags, joints = moments.mean[:-1].shape
        covariance = moments.scatter / max(moments.count, 1)
        spread = np.sqrt(covariance.diagonal().reshape(-1, joints).mean(axis=0))
        moves = spread > 1e-12 * np.abs(moments.mean[-1])
        unit = np.where(moves, spread, np.inf)
        units = np.tile(unit, lags + 1)
        correlation = covariance / np.outer(units, units)
        variances, axes = np.linalg.eigh(correlation[-joints:, -joints:])
        whitener = axes[:, variances > 1e-9] / np.sqrt(variances[variances > 1e-9])
        rank = whitener.shape[1]

        def errors(coefficients: Array) -> Array:
            residual = np.vstack([-coefficients, np.eye(joints)])
            part = correlation[-len(residual) :, -len(residual) :]
            return np.asarray(residual.T @ part @ residual)

        def white_errors(coefficients: Array) -> Array:
            return np.asarray(
                whitener.T @ errors(coefficients) @ whitener + FINEST**2 * np.eye(rank)
            )

        def criterion(candidate: tuple[Array, int]) -> float:
            coefficients, inputs = candidate
            misfit = moments.count * np.linalg.slogdet(white_errors(coefficients))[1]
            return float(misfit + inputs * rank * math.log(moments.count + 1))

        candidates = [(np.zeros((0, joints)), 0)]
        for order in sorted({*range(1, min(lags, 12)), lags}):
            part = correlation[-(order + 1) * joints :, -(order + 1) * joints :]
            part = part + FINEST**2 / 100 * np.eye(len(part))
            if moments.count > 3 * order:
                candidates.append((_own_past(part, joints), order))
            if moments.count > 3 * order * joints:
                shared = np.linalg.solve(part[:-joints, :-joints], part[:-joints, -joints:])
                candidates.append((shared, order * rank))
        best = min(candidates, key=criterion)[0]
        order = len(best) // joints
        variances, axes = np.linalg.eigh(white_errors(best))
        coefficients = best / units[: len(best), None] * spread
        return cls(
            order=order,
            mean=moments.mean[-1].copy(),
            coefficients=coefficients,
            offset=moments.mean[-1] - moments.mean[lags - order : lags].ravel() @ coefficients,
            spread=spread,
            noise=spread * np.sqrt(errors(best).diagonal() + FINEST**2),
            whitener=whitener @ axes / unit[:, None],
            sharpness=variances**-0.5,
        )

    def predict(self, pasts: Array, steps: int) -> Array:
        """[rows, steps, joints] from [rows, lags, joints]."""
        rows, lags, joints = pasts.shape
        path = np.concatenate([pasts, np.empty((rows, steps, joints))], axis=1)
        # An unstable fit, from a few frames, must not run away.
        limit = np.abs(pasts[:, -1] - self.mean) + 10 * self.spread
        for now in range(lags, lags + steps):
            guess = flat(path[:, now - self.order : now]) @ self.coefficients + self.offset
            path[:, now] = np.minimum(np.maximum(guess, self.mean - limit), self.mean + limit)
        return path[:, lags:]

    def metric(self) -> Array:
        """What to divide each joint by to compare histories: erratic joints count for little."""
        moving = self.noise[self.noise > 0]
        if not len(moving):
            return np.ones_like(self.noise)
        return np.asarray(np.maximum(self.noise, max(np.median(moving), SLIGHTEST_MOVE)))


def _own_past(correlation: Array, joints: int) -> Array:
    """The coefficients that predict each joint from its own past alone."""
    order = len(correlation) // joints - 1
    each = np.einsum("ajbj->jab", correlation.reshape(order + 1, joints, order + 1, joints))
    own = np.linalg.solve(each[:, :-1, :-1], each[:, :-1, -1:])[..., 0]
    return np.asarray(own.T[:, :, None] * np.eye(joints)).reshape(-1, joints)
