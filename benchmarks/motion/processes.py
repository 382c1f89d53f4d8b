"""Processes whose predictive information has a closed form."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from anticip_ros.core.information import entropy
from anticip_ros.episodes.arrays import Array

SAMPLES = 10_000
Random = np.random.Generator


class Process(NamedTuple):
    make: Callable[[Random], Array]
    history: int
    bits: float


def golden_mean(random: Random) -> Array:
    """A 0 is always followed by a 1."""
    x = random.integers(2, size=SAMPLES)
    for now in range(1, SAMPLES):
        x[now] |= 1 - x[now - 1]
    return x


def even(random: Random) -> Array:
    """Ones come in pairs. No finite history holds all that can be known of it."""
    words = [(1, 1) if coin else (0,) for coin in random.integers(2, size=SAMPLES)]
    return np.concatenate(words)[:SAMPLES]


def even_bits(history: int) -> float:
    moves = np.array([[[0.5, 0], [0, 0]], [[0, 0.5], [1, 0]]])
    words = np.array([[2 / 3, 1 / 3]])
    entropies = []
    for _ in range(history + 1):
        words = np.concatenate(words @ moves)
        entropies.append(entropy(words.sum(axis=1)))
    return entropies[0] - (entropies[-1] - entropies[-2])


def noisy_xor(random: Random, lags: tuple[int, ...]) -> Array:
    x = (random.random(SAMPLES + 500) < 0.1).astype(int)
    for now in range(max(lags), len(x)):
        x[now] ^= sum(x[now - lag] for lag in lags) % 2
    return x[500:]


def autoregressive(random: Random, coefficients: tuple[float, ...], joints: int = 1) -> Array:
    x = random.normal(size=(SAMPLES + 500, joints))
    for now in range(len(coefficients), len(x)):
        x[now] += coefficients[::-1] @ x[now - len(coefficients) : now]
    return x[500:]


def autoregressive_bits(coefficients: tuple[float, ...]) -> float:
    """Half the log of the variance over that of the innovations."""
    spectrum = np.abs(np.fft.fft([1, *np.negative(coefficients)], 2**14)) ** -2
    return math.log2(spectrum.mean()) / 2


def _ar(coefficients: tuple[float, ...], history: int, joints: int = 1) -> Process:
    bits = joints * autoregressive_bits(coefficients)
    return Process(lambda random: autoregressive(random, coefficients, joints), history, bits)


XOR_BITS = 1 - entropy([0.1, 0.9])
GOLDEN_BITS = entropy([1, 2]) - 2 / 3

PROCESSES = {
    "Noise, 2 symbols": Process(lambda random: random.integers(2, size=SAMPLES), 12, 0),
    "Noise, 4 symbols": Process(lambda random: random.integers(4, size=SAMPLES), 8, 0),
    "Noise, 16 symbols": Process(lambda random: random.integers(16, size=SAMPLES), 8, 0),
    "Noise, 20 joints of symbols": Process(
        lambda random: random.integers(2, size=(SAMPLES, 20)), 2, 0
    ),
    "Gaussian noise, 20 joints": Process(lambda random: random.normal(size=(SAMPLES, 20)), 12, 0),
    "Period 3": Process(lambda _: np.resize([0, 0, 1], SAMPLES), 2, entropy([1, 2])),
    "Golden mean": Process(golden_mean, 1, GOLDEN_BITS),
    "20 copies of the golden mean": Process(
        lambda random: np.tile(golden_mean(random), (20, 1)).T, 4, GOLDEN_BITS
    ),
    "Even process": Process(even, 12, even_bits(12)),
    "Noisy XOR of lags 1 and 3": Process(lambda random: noisy_xor(random, (1, 3)), 3, XOR_BITS),
    "Noisy XOR of lags 5 and 12": Process(lambda random: noisy_xor(random, (5, 12)), 12, XOR_BITS),
    "AR(1): 0.8": _ar((0.8,), 1),
    "AR(2): 1.2, -0.6": _ar((1.2, -0.6), 12),
    "AR(1): 0.3, 20 joints": _ar((0.3,), 4, joints=20),
}
