"""Detectors that say which band a signal is in: thresholds, bands and commands."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from anticip_ros.core.variables import UNKNOWN
from anticip_ros.errors import InputError
from anticip_ros.perception.detectors.band_edges import BandEdges
from anticip_ros.perception.detectors.base import Detector
from anticip_ros.perception.detectors.denoiser import Denoiser
from anticip_ros.perception.detectors.timing import Stream


@dataclass
class Levels(Detector):
    """Each band has a value, and perhaps an event."""

    hysteresis: float = 0.0
    dwell: float = 0.0
    denoise: bool = False

    def _arrange(self, values: list[str], names: list[str], edges: list[float], rest: int) -> None:
        self.refuse_negative("hysteresis", "dwell")
        if self.denoise and not self.hysteresis:
            raise InputError("`denoise` needs a `hysteresis` above 0. Add one.")
        self._values, self._names = values, names
        self._bands, self._target = BandEdges(edges, rest, self.hysteresis), rest
        self._denoiser = Denoiser(self._bands, self.dwell) if self.denoise else None

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(filter(None, self._names))

    @property
    def values(self) -> dict[str, str]:
        return dict(zip(self._values, self._names, strict=True))

    @property
    def rest_value(self) -> str:
        return self._values[self._bands.rest]

    def update(self, value: Any, time: float) -> str | None:
        if denoiser := self._denoiser:
            band = denoiser.update(value, time)
            self.onset = denoiser.onset
            if band is None:
                return None
            was_known, denoiser.onset = self.state, math.inf
            event = self._enter(band)
            return event if was_known else None
        bands = self._bands
        if bands.low <= value <= bands.high:
            self.deadline = math.inf
            return None
        if bands.band is None:
            self.start(value, time)
            return None
        target = bands.band_of(value)
        if not self.dwell:
            return self._enter(target)
        turned = (target > bands.band) != (self._target > bands.band)
        if turned or self.deadline == math.inf:
            self.deadline = time + self.dwell
        self._target = target
        return None

    def start(self, value: Any, time: float) -> None:
        if self.denoise:
            Levels.update(self, value, time)
        else:
            self._enter(bisect_left(self._bands.edges, value))

    def expire(self, time: float) -> str | None:
        return self._enter(self._target)

    def _enter(self, band: int) -> str | None:
        self._bands.enter(band)
        self.state = self._values[band]
        return self._names[band] or None


@dataclass
class Threshold(Levels):
    """`name` when the value goes `above` or `below` a limit, and `ends` when it is back.

    >>> near = Threshold("near", below=0.5, hysteresis=0.1, ends="clear")
    >>> [near.update(value, time) for time, value in enumerate([2.0, 0.4, 0.55, 0.7])]
    [None, 'near', None, 'clear']
    """

    above: float | None = None
    below: float | None = None
    ends: str = ""

    def __post_init__(self) -> None:
        if self.above is not None and self.below is None:
            self._arrange(["false", "true"], [self.ends, self.name], [self.above], rest=0)
        elif self.below is not None and self.above is None:
            self._arrange(["true", "false"], [self.name, self.ends], [self.below], rest=1)
        else:
            raise InputError("give one of `above` and `below`. For both limits, use `bands`.")

    def start(self, value: Any, time: float) -> None:
        # A value right on the limit is neither above nor below it.
        super().start(math.nextafter(value, math.inf) if value == self.below else value, time)


@dataclass
class Bands(Levels):
    """An event for each band: `bands` is their names, with the edge between each two.

    The band that holds zero is the one of rest.
    """

    bands: tuple[str | float, ...] = ()

    def __post_init__(self) -> None:
        names = [name for name in self.bands[::2] if isinstance(name, str)]
        edges = [edge for edge in self.bands[1::2] if not isinstance(edge, str)]
        if not edges or len(names) != len(edges) + 1 or len(self.bands) != 2 * len(edges) + 1:
            raise InputError(
                "`bands` is names with edges between, as in [cold, 10, mild, 25, hot]."
            )
        if any(high - low <= self.hysteresis for low, high in pairwise(edges)):
            raise InputError("the edges of `bands` must rise, each by more than `hysteresis`.")
        self._arrange(_values_of(names), names, edges, rest=bisect_left(edges, 0.0))


def _values_of(names: list[str]) -> list[str]:
    """The band of the event `odom/forward` has the value "forward". Bands may share an event."""
    values = [name.rpartition("/")[2] for name in names]
    if len(set(values) - {"", UNKNOWN}) == len(values):
        return values
    return [name if name not in ("", UNKNOWN) else f"band_{i}" for i, name in enumerate(names)]


@dataclass
class Command(Bands):
    """Bands of a command, which is at rest until told otherwise: one message is a whole command.

    A stream of commands that broke off and starts again is a new command, even with the same
    value, since most bases have stopped in between. With `creep`, the edges move out, to twice
    their place at most, so that a command under this share of the largest so far is none.
    """

    creep: float = 0.0

    starts_at_rest = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse_negative("creep")
        self._nearest = min(map(abs, self._bands.edges))
        self._pushed_at = self._nearest / self.creep if self.creep else math.inf
        self._stream = Stream()
        self._enter(self._bands.rest)

    def update(self, value: Any, time: float) -> str | None:
        if abs(value) > self._pushed_at:
            push = min(self.creep * abs(value) - self._nearest, self._nearest)
            self._pushed_at = abs(value) if push < self._nearest else math.inf
            self._bands.move_out(push, 0.0)
        if self._stream.resumes(time) and self._bands.low <= value <= self._bands.high:
            self._enter(self._bands.rest)
        return Levels.update(self, value, time)
