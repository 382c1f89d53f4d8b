"""What the episode model and the information estimates answer with."""

from dataclasses import dataclass

import numpy as np

from anticip_ros.episodes.arrays import Array


@dataclass(frozen=True, slots=True)
class Lesson:
    """How an episode fared before it was learned."""

    bits: float
    """Its predictive information, for each step."""
    motion: str
    """The name of the motion that it performed."""


@dataclass(frozen=True, slots=True, eq=False)
class Forecast:
    """Each is a read-only array [steps, joints]."""

    mean: Array
    lower: Array
    upper: Array

    def __post_init__(self) -> None:
        for array in self.mean, self.lower, self.upper:
            array.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Forecast) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in ("mean", "lower", "upper")
        )

    def __hash__(self) -> int:
        return hash(tuple(self.mean.flat))


@dataclass(frozen=True, slots=True)
class Estimate:
    """The paper's importance-sampling estimate of predictive information."""

    bits: float
    effective_sample_size: float
    """How many equally weighted samples the particles are worth."""
    particles: int

    @classmethod
    def of(cls, log_ratios: Array, weights: Array) -> "Estimate":
        """The paper's last equation. Its weights P/Q must be normalised for it to be a mean."""
        shares = weights / weights.sum()
        return cls(max(0.0, float(shares @ log_ratios)), float(1 / (shares @ shares)), len(shares))
