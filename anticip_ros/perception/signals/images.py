"""What a camera sees in a region: brightness, colour, motion and depth."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anticip_ros.errors import InputError
from anticip_ros.perception.signals.base import Signal

SAMPLES_ACROSS = 64
"""A region is read on a grid of at least this many pixels a side, so large frames cost little."""

ALIASES = {"mono8": "8UC1", "mono16": "16UC1", "rgb8": "8UC3", "rgba8": "8UC4"}
ALIASES |= {"rgb16": "16UC3", "rgba16": "16UC4"}
LUMA_CHANNEL = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0}
DEPTH_ENCODINGS = ("16UC1", "32FC1")
SAMPLE_TYPES = {"8U": "u1", "16U": "u2", "32F": "f4", "64F": "f8"}


@dataclass
class Region(Signal):
    """`region` is left, top, right and bottom, as shares of the frame."""

    region: tuple[float, ...] = (0.0, 0.0, 1.0, 1.0)

    types = ("Image",)

    def __post_init__(self) -> None:
        example = "[left, top, right, bottom] from 0 to 1, such as [0, 0, 1, 0.5]"
        self.require_length("region", 4, example=example)
        left, top, right, bottom = self.region
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise InputError(f"`region` must be {example}.")

    def _samples(self, image: Any) -> NDArray[Any]:
        """Rows, columns and channels, in the order red, green, blue where there is colour."""
        kind, channels = _layout(image.encoding, image.is_bigendian)
        pixel = kind.itemsize * channels
        if not 0 < image.width * pixel <= image.step or not image.height:
            raise ValueError(f"a step of {image.step} does not hold {image.width} pixels")
        if len(image.data) != image.height * image.step:
            raise ValueError(f"{len(image.data)} bytes are not {image.height} x {image.step}")
        shape, steps = (image.height, image.width, channels), (image.step, pixel, kind.itemsize)
        left, top, right, bottom = self.region
        frame: NDArray[Any] = np.ndarray(shape, kind, image.data, 0, steps)
        part = frame[_span(top, bottom, image.height), _span(left, right, image.width)]
        if image.encoding in LUMA_CHANNEL:
            return part[..., LUMA_CHANNEL[image.encoding], None]
        return part[..., 2::-1] if image.encoding.startswith("bgr") else part[..., :3]

    def _shades(self, image: Any) -> NDArray[Any]:
        """The samples from 0 to 1."""
        samples = self._samples(image)
        if samples.dtype.kind == "f":
            return np.asarray(np.nan_to_num(samples).clip(0, 1), np.float32)
        return np.asarray(samples * np.float32(1 / (256**samples.itemsize - 1)))


@dataclass
class Brightness(Region):
    """The mean, from 0 for black to 1 for white."""

    def read(self, message: Any) -> float:
        return float(self._shades(message).mean())


@dataclass
class Color(Region):
    """The share of pixels within `tolerance` of `color` in each of red, green and blue (0..255)."""

    color: tuple[float, ...] = ()
    tolerance: float = 60.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_length("color", 3, example="[red, green, blue] from 0 to 255")

    def read(self, message: Any) -> float:
        shades = self._shades(message)
        if shades.shape[2] != 3:
            raise InputError(f"`color` needs an RGB or BGR image, not {message.encoding}.")
        close = np.abs(shades * 255 - np.array(self.color, np.float32)) <= self.tolerance + 1e-3
        return float((close[..., 0] & close[..., 1] & close[..., 2]).mean())


@dataclass
class Motion(Region):
    """The share of pixels that changed by more than `tolerance` (0..255) since the last frame."""

    tolerance: float = 30.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._previous: NDArray[Any] = np.empty(0)

    def read(self, message: Any) -> float | None:
        shades = self._shades(message)
        grey = shades @ np.full(shades.shape[2], 255 / shades.shape[2], np.float32)
        previous, self._previous = self._previous, grey
        if previous.shape != grey.shape:
            return None
        return float((np.abs(grey - previous) > self.tolerance).mean())


@dataclass
class Depth(Region):
    """The distance in metres within which the nearest `share` of the known pixels lie."""

    share: float = 0.02

    unit, quantity = "m", "distance"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.share <= 1:
            raise InputError("`share` must be from 0 to 1.")

    def read(self, message: Any) -> float | None:
        samples = self._samples(message)
        if samples.shape[2] != 1 or samples.itemsize == 1:
            raise InputError(f"`depth` needs a 16UC1 or 32FC1 image, not {message.encoding}.")
        known = samples[(samples > 0) | (samples == -math.inf)].astype(np.float32)
        if not len(known):
            return None
        rank = int(self.share * (len(known) - 1))
        metres = 1.0 if samples.dtype.kind == "f" else 0.001  # REP 118
        return max(0.0, float(np.partition(known, rank)[rank]) * metres)


def _layout(encoding: str, big_endian: bool) -> "tuple[np.dtype[Any], int]":
    if encoding in LUMA_CHANNEL:
        return np.dtype("u1"), 2
    generic = re.sub(r"^bayer_[rgb]{4}", "mono", encoding).replace("bgr", "rgb")
    found = re.fullmatch(r"(8U|16U|32F|64F)C([134])", ALIASES.get(generic, generic))
    if found is None:
        raise ValueError(f"the encoding {encoding!r:.40} is not supported")
    return np.dtype((">" if big_endian else "<") + SAMPLE_TYPES[found[1]]), int(found[2])


def _span(start: float, end: float, size: int) -> slice:
    first = min(int(start * size), size - 1)
    last = max(round(end * size), first + 1)
    # An odd stride meets every colour of a Bayer mosaic.
    return slice(first, last, max(1, (last - first) // SAMPLES_ACROSS - 1) | 1)
