"""Predictive information of symbols, by hyperedges that grow over (joint, lag) vertices.

An edge is a few vertices with their values, and the symbols that followed them. It starts with no
vertex and splits on more for as long as that gains information beyond chance. So a long history
costs only as many edges as the process needs, where a table of all histories would explode.
"""

import math
from collections.abc import Iterable
from functools import cache
from itertools import combinations

import numpy as np

from anticip_ros.episodes.arrays import Array, flat
from anticip_ros.errors import InputError

MOST_SYMBOLS = 4096
CONCENTRATIONS = (0.03, 1.0, 10.0, 100.0)
"""How many samples the parent edge's prediction may count for in its children's."""
MOST_GROUPS = 4096
"""Of each size, among groups of vertices that tell nothing alone, as in XOR."""
SCREENED_CELLS = 1_000_000


def log_ratios(windows: Array, folds: list[tuple[Array, Array]]) -> Array:
    """log2 P(next | history) / P(next) of each window, learned from the folds it is not in."""
    joints = {windows[:, :, joint].tobytes(): joint for joint in range(windows.shape[2])}
    codes = np.stack([_numbered(windows[:, :, joint]) for joint in joints.values()], axis=2)
    vertices = np.ascontiguousarray(flat(codes).T)
    history = len(vertices) - len(joints)
    bits = np.zeros(len(windows))
    # The chain rule: each joint given the ones before it, so that what they share counts once.
    for target in range(history, len(vertices)):
        for learned, scored in folds:
            informed, blind = (
                _probabilities(vertices[first:target], vertices[target], learned, scored)
                for first in (0, history)
            )
            bits[scored] += np.log2(informed[scored] / blind[scored])
    return bits


def _numbered(symbols: Array) -> Array:
    alphabet, codes = np.unique(symbols, return_inverse=True)
    if len(alphabet) > min(MOST_SYMBOLS, max(len(symbols) // 4, 8)):
        raise InputError(
            f"A joint takes {len(alphabet)} different integers in {len(symbols)} samples, which "
            "is too many for symbols. If they are measurements, give them as floats."
        )
    return codes.reshape(symbols.shape).astype(np.int16)


def _probabilities(vertices: Array, target: Array, learned: Array, scored: Array) -> Array:
    """Grows the edges on the `learned` samples, and gives each `scored` one's probability."""
    probabilities = np.ones(len(target))
    symbols = int(target.max()) + 1
    growing = [(learned, scored, np.full(symbols, 1 / symbols), 1.0)]
    while growing:
        rows, waiting, inherited, concentration = growing.pop()
        counts = np.bincount(target[rows], minlength=symbols)
        prediction = (counts + concentration * inherited) / (len(rows) + concentration)
        probabilities[waiting] = prediction[target[waiting]]
        if counts.max() == len(rows) or not len(vertices):
            continue
        thorough = 3 * len(rows) > len(learned)
        if split := _split(vertices[:, rows], target[rows], prediction, thorough):
            group, concentration = split
            values = _joined(vertices[group][:, np.r_[rows, waiting]], np.arange(len(group))[None])
            seen, asked = values[0, : len(rows)], values[0, len(rows) :]
            growing += [
                (rows[seen == value], waiting[asked == value], prediction, concentration)
                for value in np.intersect1d(seen, asked)
            ]
    return probabilities


def _split(
    vertices: Array, target: Array, prediction: Array, thorough: bool
) -> tuple[Array, float] | None:
    """The fewest vertices that are worth adding to an edge, and their concentration."""
    for size in range(1, 5 if thorough else 2):
        groups = _groups(len(vertices), size)
        if not len(groups) or (size > 1 and (int(vertices.max()) + 1) ** size > len(target)):
            break
        luck = math.log(len(groups)) + size
        if size > 1:
            some = np.random.default_rng(0).permutation(len(target))
            some = some[: SCREENED_CELLS // len(groups)]
            [screened] = _gains(_joined(vertices[:, some], groups), target[some], prediction, [1])
            groups = groups[np.argsort(-screened, kind="stable")[:16]]
        gains = _gains(_joined(vertices, groups), target, prediction, CONCENTRATIONS)
        if gains.max() > luck:
            concentration, best = np.unravel_index(gains.argmax(), gains.shape)
            return groups[best], CONCENTRATIONS[int(concentration)]
    return None


@cache
def _groups(vertices: int, size: int) -> Array:
    if math.comb(vertices, size) <= MOST_GROUPS:
        return np.array(list(combinations(range(vertices), size)), int)
    # Too many to try: pairs are drawn at random, and larger groups are hopeless.
    return np.random.default_rng(0).integers(vertices, size=(MOST_GROUPS * (size == 2), size))


def _joined(vertices: Array, groups: Array) -> Array:
    """[groups, samples]: one symbol for the values of each group's vertices."""
    base = int(vertices.max()) + 1
    joined = vertices[groups[:, 0]].astype(np.int64)
    for member in groups.T[1:]:
        joined *= base
        joined += vertices[member]
    return joined


def _gains(
    contexts: Array, target: Array, prediction: Array, concentrations: Iterable[float]
) -> Array:
    """[concentrations, groups]: the nats saved by predicting each context's samples in turn."""
    from scipy.special import gammaln

    groups, values, symbols = len(contexts), int(contexts.max()) + 1, len(prediction)
    keys = ((contexts + values * np.arange(groups)[:, None]) * symbols + target).ravel()
    if groups * values * symbols <= 4 * len(keys):
        table = np.bincount(keys)
        cells = np.flatnonzero(table)
        counts = table[cells]
    else:
        cells, counts = np.unique(keys, return_counts=True)
    starts = np.flatnonzero(np.diff(cells // symbols, prepend=-1))
    totals = np.add.reduceat(counts, starts)
    gains = []
    for concentration in concentrations:
        prior = concentration * prediction
        seen = gammaln(counts + prior[cells % symbols]) - gammaln(prior)[cells % symbols]
        each = np.add.reduceat(seen, starts) + gammaln(concentration)
        gains.append(
            np.bincount(cells[starts] // (symbols * values), each - gammaln(totals + concentration))
        )
    return np.array(gains) - float(np.log(prediction[target]).sum())
