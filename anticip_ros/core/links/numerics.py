"""Array types, and the few statistics that the default method's parts share. All in nats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Indices = NDArray[np.intp]

TINY = 1e-12


def log_gamma(values: Any) -> Any:
    """Stirling's series, good to 0.02 from 0.5 up. Importing scipy would double start-up time."""
    return (values - 0.5) * np.log(values) - values + 0.9189385332 + 1 / (12 * values)


def x_log_x(values: Any) -> Any:
    return values * np.log(np.maximum(values, TINY))


def coin_likelihood(hits: Any, trials: Any) -> Any:
    """The log-likelihood of so many hits, at the rate that suits them best."""
    return x_log_x(hits) + x_log_x(trials - hits) - x_log_x(trials)


def coin_evidence(hits: Any, trials: Any) -> Any:
    """The log-probability of so many hits, averaged over rates with Jeffreys' prior."""
    misses = np.maximum(trials - hits, 0)
    return log_gamma(hits + 0.5) + log_gamma(misses + 0.5) - log_gamma(trials + 1) - np.log(np.pi)


def crowding(hits: Any, expected: Any, trials: Any) -> Any:
    """A quick stand-in for the binomial test of more hits than expected, and at least two."""
    excess = np.maximum(hits - expected, 0) * (hits > 1.5)
    return hits * np.log1p(excess / expected) + excess * (0.8 * excess / trials - 1)


def running_sum(values: Floats) -> Floats:
    """From zero, so that a difference of two entries is the sum of the values between them."""
    sums = np.zeros(len(values) + 1)
    sums[1:] = values.cumsum()
    return sums


def gaps_before(times: Floats) -> Floats:
    """The first is infinite. On short arrays, `np.diff` takes several times as long."""
    gaps = np.empty(len(times))
    gaps[:1], gaps[1:] = np.inf, times[1:] - times[:-1]
    return gaps


def clamp(values: Any, least: float, most: float) -> Any:
    """As `np.clip`, which spends most of its time on its arguments."""
    return np.minimum(np.maximum(values, least), most)


def distinct(values: Floats) -> Floats:
    """As `np.unique`, whose first call stalls an `observe` for several milliseconds."""
    ordered = np.sort(values)
    return np.asarray(ordered[gaps_before(ordered) > 0])


def spread_indices(count: int, most: int) -> Indices:
    """At most `most` indices below `count`, evenly spread, with the first and the last."""
    if count <= most:
        return np.arange(count)
    return np.arange(most) * (count - 1) // (most - 1)


def pairs_within(
    causes: Floats, effects: Floats, shortest: float, longest: float, most: int
) -> tuple[Indices, Indices]:
    """The index of cause and effect for each pair with such a delay; the latest `most` causes."""
    stops = causes.searchsorted(effects - shortest)
    counts = np.minimum(np.maximum(stops - causes.searchsorted(effects - longest), 0), most)
    effect = np.arange(len(effects)).repeat(counts)
    cause = np.arange(len(effect)) + (stops - counts.cumsum())[effect]
    return cause, effect
