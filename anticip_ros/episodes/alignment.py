"""Shifts and stretches remembered motion in time, to fit a history.

No two performances are sampled at the same instants, or go at the same speed. Once that is taken
out, what is left between a history and an edge is noise, and tells sharply which edge it follows.
"""

import numpy as np

from anticip_ros.episodes.arrays import Array

MOST_SHIFT = 1.5
"""Frames."""
MOST_STRETCH = 0.25
STIFFNESS = 0.1
"""The cost of the largest shift or stretch, relative to the misfit of the best edge."""
KERNEL_WIDTH = 0.15


def aligned(pasts: Array, paths: Array, counts: Array, metric: Array) -> tuple[Array, Array, Array]:
    """The future that the edges expect, relative to the last frame; their shares in it; and the
    mean square by which the best of them misses the history.

    `paths[rows, edges, frames, joints]` are their histories, as long as `pasts`, and futures.
    """
    order = pasts.shape[1]
    paths = (paths - pasts[:, None, -1:]) / metric
    pasts = ((pasts - pasts[:, -1:]) / metric).astype(np.float32)[:, None]
    ages = np.arange(paths.shape[2], dtype=np.float32) - (order - 1) / 2

    # Least squares on the tangents for a shift and for a stretch.
    slopes = np.gradient(paths[:, :, : order + 1], axis=2)[:, :, :order]
    gaps = pasts - paths[:, :, :order]
    steepness, pull = (np.einsum("relj,relj->rel", slopes, each) for each in (slopes, gaps))
    flat, cross, steep = ((steepness * ages[:order] ** power).sum(axis=2) for power in range(3))
    to_shift, to_stretch = pull.sum(axis=2), (pull * ages[:order]).sum(axis=2)
    left = np.einsum("relj,relj->re", gaps, gaps) - to_shift * (to_shift / (flat + 1e-6))
    stiffness = STIFFNESS * np.maximum(left.min(axis=1, keepdims=True), 0) + 1e-4 * flat + 1e-6
    flat, steep = flat + stiffness / MOST_SHIFT**2, steep + stiffness / MOST_STRETCH**2
    stretch = (to_stretch - cross / flat * to_shift) / (steep - cross / flat * cross)
    stretch = np.clip(stretch, -MOST_STRETCH, MOST_STRETCH)
    shift = np.clip((to_shift - cross * stretch) / flat, -MOST_SHIFT, MOST_SHIFT)

    paths = _at(paths, np.arange(len(ages)) + shift[..., None] + stretch[..., None] * ages)
    gaps = pasts - paths[:, :, :order]
    misfits = np.einsum("relj,relj->re", gaps, gaps)
    best = misfits.min(axis=1, keepdims=True) + 1e-3
    shares = counts * np.exp(np.maximum((best - misfits) / (KERNEL_WIDTH * best), -50))
    shares = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
    future = np.einsum("re,resj->rsj", shares, paths[:, :, order:]) * metric
    return future, shares, misfits.min(axis=1) / pasts[0].size


def _at(paths: Array, places: Array) -> Array:
    """Quadratic interpolation, which reaches at most a frame past either end."""
    rows, edges, length, joints = paths.shape
    places = np.clip(places, -1, length)
    nearest = np.clip(np.rint(places), 1, length - 2)
    part = (places - nearest).astype(np.float32)
    weights = np.stack([part * (part - 1) / 2, 1 - part**2, part * (part + 1) / 2], axis=3)
    middles = nearest.astype(int) + length * np.arange(rows * edges).reshape(rows, edges, 1)
    around = paths.reshape(-1, joints).take(middles[..., None] + [-1, 0, 1], axis=0)
    return np.asarray(np.einsum("reln,relnj->relj", weights, around))
