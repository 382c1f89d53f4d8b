"""Takes an encoder's wild readings out of an episode. One would skew a model for life."""

import numpy as np

from anticip_ros.episodes.arrays import Array, windows

LONGEST_GLITCH = 3
"""Frames."""
LEAP = 10
"""A glitch leaps this many times farther than any joint otherwise moves."""


def without_glitches(frames: Array, known_reach: float) -> Array:
    """The frames with each glitch bridged. `known_reach` is how far joints have moved before.

    >>> without_glitches(np.array([[0.0], [1], [2], [65535], [4], [5]]), 0).ravel().tolist()
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]
    """
    padded = np.pad(frames, ((LONGEST_GLITCH, LONGEST_GLITCH), (0, 0)), mode="reflect")
    course = np.median(windows(padded, 2 * LONGEST_GLITCH + 1), axis=1)
    # The median hides a quick tremor too, which is no glitch if most frames have a part in it.
    usual_step = np.median(np.abs(np.diff(frames, axis=0)), axis=0)
    reach = max(known_reach, np.ptp(course, axis=0).max(), usual_step.max())
    wild = np.abs(frames - course) > LEAP * reach
    if not reach or not wild.any():
        return frames
    mended = frames.copy()
    for joint in np.flatnonzero(wild.any(axis=0) & ~wild.all(axis=0)):
        sound = np.flatnonzero(~wild[:, joint])
        mended[:, joint] = np.interp(np.arange(len(frames)), sound, frames[sound, joint])
    return mended
