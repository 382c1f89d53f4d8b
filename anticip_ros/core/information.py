"""The information measures of Capdepuy, Polani and Nehaniv, in bits, from counts."""

import math

import numpy as np
from numpy.typing import ArrayLike


def entropy(counts: ArrayLike) -> float:
    """Equation 1.

    >>> entropy([1, 1, 1, 1])
    2.0
    """
    weights = np.asarray(counts, dtype=float)
    shares = weights[weights > 0] / weights.sum()
    return max(0.0, float(-shares @ np.log2(shares)))


def self_information(count: float, total: float) -> float:
    """Equation 2, for an outcome seen `count` times in `total`."""
    return math.log2(total / count) if count > 0 else math.inf


def confidence(baseline: float, remaining: float) -> float:
    """The share of the `baseline` uncertainty that is gone: equation 5, and each half of 9.

    It is 0 where the paper's quotient has no value: no baseline, or an outcome never seen.
    """
    if baseline <= 0 or math.isinf(remaining):
        return 0.0
    return (baseline - remaining) / baseline
