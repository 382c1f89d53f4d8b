"""P(next | history) and P(next) of continuous frames, whose log-ratio is predictive information.

Both are mixtures of a Gaussian and of kernels on remembered frames, at a range of widths. With a
Gaussian alone for P(next), the mere shape of a distribution would pass for predictability.
All densities are natural logarithms, in the whitened axes of the linear model.
"""

import math
from dataclasses import dataclass

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.episodes.arrays import Array, squared_distances
from anticip_ros.episodes.linear import FINEST, LinearModel

WIDTHS = np.geomspace(FINEST, 1, 7)
TAIL = 6
"""The kernels are Student's t with this many degrees of freedom."""
PARTS = 1 + 2 * len(WIDTHS)


@dataclass(frozen=True)
class Evidence:
    """The density that each part of the two mixtures gives to each frame: [frames, parts]."""

    marginal: Array
    conditional: Array

    @classmethod
    def of(
        cls,
        frames: Array,
        linear: LinearModel,
        remembered: Array,
        linear_guesses: Array,
        local_guesses: Array,
        followers: Array,
        shares: Array,
    ) -> "Evidence":
        """`followers[frames, neighbours, joints]` came after similar histories."""

        def squares(guesses: Array, stretch: Array | float = 1.0) -> Array:
            errors = (guesses - frames[:, None]).reshape(-1, frames.shape[1]) @ linear.whitener
            return np.asarray(((errors * stretch) ** 2).sum(axis=1)).reshape(guesses.shape[:2])

        axes, sharpness = linear.whitener.shape[1], linear.sharpness
        white, centres = ((each - linear.mean) @ linear.whitener for each in (frames, remembered))
        lengths = (white**2).sum(axis=1)
        shape = sharpness / sharpness.max(initial=0)
        local = squares(local_guesses[:, None], shape)
        # Each kind of part stands on both sides, or its shape alone could win.
        marginal = [
            _gaussian(lengths, axes),
            *_kernels(lengths[:, None], np.ones(1), axes),
            *_kernels(squared_distances(white, centres), np.array(1 / len(centres)), axes),
        ]
        plain = squares(linear_guesses[:, None], sharpness)[:, 0]
        conditional = [
            np.log(sharpness).sum() + _gaussian(plain, axes),
            *np.log(shape).sum() + _kernels(local, np.ones(1), axes),
            *_kernels(squares(followers), shares, axes),
        ]
        return cls(np.column_stack(marginal), np.column_stack(conditional))


@stored("density mixtures")
@dataclass
class Mixtures:
    """How many frames each part has explained, lately. P(next) is the last conditional part."""

    marginal: Array
    conditional: Array

    @classmethod
    def uninformed(cls) -> "Mixtures":
        return cls(np.zeros(PARTS), np.zeros(PARTS + 1))

    def bits(self, evidence: Evidence) -> Array:
        """log2 P(next | history) / P(next) of each frame."""
        _, baseline = _mix(evidence.marginal, self.marginal)
        _, informed = _mix(np.column_stack([evidence.conditional, baseline]), self.conditional)
        return np.asarray((informed - baseline) / math.log(2))

    def fit(self, evidence: Evidence, keep: float, rounds: int) -> None:
        """Expectation-maximisation, on top of a share `keep` of the earlier counts."""
        earlier = keep * self.marginal, keep * self.conditional
        for _ in range(rounds):
            explained, baseline = _mix(evidence.marginal, self.marginal)
            self.marginal = earlier[0] + explained
            parts = np.column_stack([evidence.conditional, baseline])
            self.conditional = earlier[1] + _mix(parts, self.conditional)[0]


def _mix(parts: Array, counts: Array) -> tuple[Array, Array]:
    """How many frames each part explains, and the mixture's density at each frame."""
    peaks = parts.max(axis=1)
    weighted = np.exp(parts - peaks[:, None]) * (counts + 0.1) / (counts + 0.1).sum()
    totals = weighted.sum(axis=1)
    return (weighted / totals[:, None]).sum(axis=0), peaks + np.log(totals)


def _gaussian(squares: Array, axes: int) -> Array:
    return -0.5 * (squares + axes * math.log(2 * math.pi))


def _kernels(squares: Array, shares: Array, axes: int) -> Array:
    """[widths, frames], from the squared distances [frames, centres]."""
    power = (TAIL + axes) / 2
    constant = math.lgamma(power) - math.lgamma(TAIL / 2) - axes / 2 * math.log(TAIL * math.pi)
    nearest = squares.min(axis=1)
    beyond = np.minimum(squares - nearest[:, None], 1e20).astype(np.float32)
    densities = []
    for width in WIDTHS:
        # Relative to the nearest centre, which keeps single precision in range.
        base = TAIL * width**2 + nearest
        falls = np.log(1 + beyond / np.minimum(base, 1e20).astype(np.float32)[:, None])
        total = (np.exp(np.maximum(-power * falls, -60)) * shares.astype(np.float32)).sum(axis=1)
        peak = constant - axes * math.log(width) - power * np.log(base / (TAIL * width**2))
        densities.append(peak + np.log(total + 1e-30))
    return np.array(densities)
