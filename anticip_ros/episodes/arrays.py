"""Checks the arrays that users hand in, and cuts them into histories and what followed."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from anticip_ros.checks import checked_count
from anticip_ros.errors import InputError

Array = NDArray[Any]

MOST_JOINTS = 128
MOST_VERTICES = 1024
"""History times joints."""
LARGEST_VALUE = 1e12
FILL_THE_GAP = "Fill the gap or split the episode there, as `episodes.sampling.resample` does."


def as_frames(given: ArrayLike, what: str) -> Array:
    """`given` as [time, joints], in its own number type. A flat array is one joint."""
    remedy = f"Give {what} as an array [time, joints] of numbers, with every joint in every frame"
    try:
        frames = np.asarray(given)
    except ValueError as error:
        raise InputError(f"{remedy}.") from error
    if frames.dtype.kind not in "biuf" or frames.ndim not in (1, 2):
        raise InputError(f"{remedy}, not {frames.dtype} of shape {frames.shape}.")
    if np.ma.is_masked(given):
        raise InputError(f"Some values of {what} are masked. {FILL_THE_GAP}")
    if frames.ndim == 1:
        frames = frames[:, None]
    check_joints(frames.shape[1], f"{what}, read as an array [time, joints]")
    if frames.dtype.kind == "f" and len(bad := np.argwhere(~is_reading(frames))):
        frame, joint = bad[0]
        raise InputError(
            f"Joint {joint} is {frames[frame, joint]} in frame {frame} of {what}. {FILL_THE_GAP}"
        )
    return frames


def is_reading(values: Array) -> Array:
    """False for NaN, infinity and what is too large to be a position."""
    return np.asarray(np.abs(values, dtype=float) < LARGEST_VALUE)


def check_joints(joints: int, what: str) -> None:
    if not 1 <= joints <= MOST_JOINTS:
        raise InputError(f"There are {joints} joints in {what}. Give 1 to {MOST_JOINTS}.")


def check_history(history: int, joints: int) -> None:
    checked_count(f"For {joints} joint(s), history", history, 1, MOST_VERTICES // joints)


def windows(frames: Array, length: int) -> Array:
    """Every run of `length` frames, as a view [runs, length, joints]."""
    return sliding_window_view(frames, length, axis=0).transpose(0, 2, 1)


def flat(array: Array) -> Array:
    """One row for each entry of the first axis."""
    return array.reshape(len(array), int(np.prod(array.shape[1:])))


def squared_distances(points: Array, centres: Array) -> Array:
    products = (-2 * points) @ centres.T
    products += (centres**2).sum(axis=1)
    products += (points**2).sum(axis=1, keepdims=True)
    return np.asarray(np.maximum(products, 0, out=products))
