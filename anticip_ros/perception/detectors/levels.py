"""Detectors that say which band a signal is in: thresholds, bands and commands."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from anticip_ros.core.variables import UNKNOWN
from anticip_ros.errors import InputError
from anticip_ros.perception.detectors.base import FAR, Detector
from anticip_ros.perception.detectors.noise import Noise
from anticip_ros.perception.detectors.timing import Stream

EVIDENCE = 6.0
"""Noise alone crosses the hysteresis about once in exp(2 * EVIDENCE) samples, or far less often."""
MOST_NOISE = 1.5
"""In hystereses. Past it, the edges move away from rest to make room."""
FIRST_STEP = 1 / 3
"""A leap of this share of what is left to the edge may be the beginning of a change."""
LINGER = 0.5
"""Seconds for which noise may carry a value back over an edge, and the change keep its onset."""
NOISE_REACH = 4.0
"""Within so many hystereses of the edges, noise can make an event. Far ranges flicker."""


@dataclass
class Levels(Detector):
    """A band is entered at its edge and left `hysteresis` past it, towards the band of rest."""

    hysteresis: float = 0.0
    dwell: float = 0.0
    denoise: bool = False

    def _arrange(self, values: list[str], names: list[str], edges: list[float], rest: int) -> None:
        """Each band has a value, and the name of its event. `rest` is the index of one."""
        self.refuse_negative("hysteresis", "dwell")
        if self.denoise and not self.hysteresis:
            raise InputError("`denoise` needs a `hysteresis` above 0. Add one.")
        self._values, self._names, self._edges, self._rest = values, names, edges, rest
        self._band: int | None = None
        self._target = rest
        self._low, self._high = math.inf, -math.inf
        self._place_edges(0.0, 0.0)
        if self.denoise:
            reach = NOISE_REACH * self.hysteresis
            near = edges[0] - reach, edges[-1] + reach
            usable = near[0] if rest == 0 else -FAR / 2, near[1] if rest == len(edges) else FAR / 2
            self._noise = Noise(near, usable, self.hysteresis)
            self._samples_beyond = 0
            self._excess = self._calm = self._heading = 0.0
            self._since = self._last_time = math.inf
            self.update = self._update_noisy  # type: ignore[method-assign]

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(filter(None, self._names))

    @property
    def values(self) -> dict[str, str]:
        return dict(zip(self._values, self._names, strict=True))

    @property
    def rest_value(self) -> str:
        return self._values[self._rest]

    def update(self, value: Any, time: float) -> str | None:
        if self._low <= value <= self._high:
            self.deadline = math.inf
            return None
        if self._band is None:
            self.start(value, time)
            return None
        target = self._band_of(value)
        if not self.dwell:
            return self._enter(target)
        turned = (target > self._band) != (self._target > self._band)
        if turned or self.deadline == math.inf:
            self.deadline = time + self.dwell
        self._target = target
        return None

    def start(self, value: Any, time: float) -> None:
        if self.denoise:
            self._update_noisy(value, time)
        else:
            self._enter(bisect_left(self._edges, value))

    def expire(self, time: float) -> str | None:
        return self._enter(self._target)

    def _update_noisy(self, value: Any, time: float) -> str | None:
        """Page's cumulative sum: a clear step counts at once, a doubtful one as it adds up.

        The event is dated from the change's first sample. With a `dwell` it takes two samples,
        however far apart they are, since one alone may be a spike.
        """
        noise = self._noise
        if not -FAR < value < FAR:
            value = math.copysign(FAR, value)
        step = noise.step_from_rest(value)
        noise.update(value)
        previous, self._last_time = self._last_time, time
        if self._low <= value <= self._high:
            if step or self.onset < math.inf:
                self._follow_onset(value, step, time)
            if not self._excess and noise.sigma < self._calm:
                return None
        push = max(0.0, noise.sigma / MOST_NOISE - self.hysteresis)
        if push or not self._calm:
            self._place_edges(2 * push, push)
        self._calm = 0.0 if push else MOST_NOISE * self.hysteresis
        if self._band is None:
            if noise.is_known:
                self._enter(self._first_band(noise.level, noise.sigma))
            return None
        self._enter(self._band)
        needed = EVIDENCE * noise.sigma**2 / (self.hysteresis + push)
        most = 1.01 * needed + 1e-9  # Any more, and one wild sample would be remembered for long.
        most_at_once = 0.6 * most if self.dwell else most
        over = min(max(0.0, max(self._excess, 0.0) + min(value - self._high, most_at_once)), most)
        under = max(min(0.0, min(self._excess, 0.0) + max(value - self._low, -most_at_once)), -most)
        excess = under if value < self._low or not over else over
        if excess and excess * self._excess <= 0:
            self._since = previous  # A sample stands for the time since the one before it.
            self._samples_beyond = 0
            if excess * self._heading <= 0 or self.onset == math.inf:
                self.onset, self._heading = time, excess
        self._excess = excess
        beyond = value > self._high if excess > 0 else value < self._low
        self._samples_beyond += beyond
        has_lasted = not self.dwell or (
            time - self._since >= self.dwell and self._samples_beyond > 1
        )
        if not beyond or abs(excess) <= needed or not has_lasted:
            return None
        self._excess = 0.0
        # The evidence is for leaving this band: one noisy sample must not carry it past the next.
        # Nor can a change that took long to confirm, since the signal has been in between.
        doubt = 3 * noise.sigma if self._samples_beyond <= 3 else math.inf
        if excess > 0:
            return self._enter(max(self._band + 1, bisect_left(self._rising, value - doubt)))
        return self._enter(min(self._band - 1, bisect_right(self._falling, value + doubt)))

    def _follow_onset(self, value: float, step: float, time: float) -> None:
        """Takes a sample that is within the band, and may still be part of leaving it."""
        room = value - self._low if step < 0 else self._high - value
        if abs(step) > FIRST_STEP * room and not self._excess:
            # A slow sensor catches a change half way, and it began with that sample.
            self.onset, self._heading = time, step
            return
        room = value - self._low if self._heading < 0 else self._high - value
        is_still_near = room < self.hysteresis + self._noise.sigma and time - self.onset < LINGER
        if not (is_still_near or self._excess):
            self.onset = math.inf

    def _first_band(self, level: float, doubt: float) -> int:
        """By the middles of the hystereses, so that a level near an edge stays where it is."""
        if 0 < self._rest < len(self._edges):  # What may be noise around zero is rest.
            level = math.copysign(max(0.0, abs(level) - doubt), level)
        middles = [(a + b) / 2 for a, b in zip(self._rising, self._falling, strict=True)]
        return bisect_left(middles, level)

    def _place_edges(self, outward: float, homeward: float) -> None:
        """Move the edges away from rest: those for leaving it, and those for coming back."""
        self._rising, self._falling = [], []
        for index, edge in enumerate(self._edges):
            if index >= self._rest:
                self._rising.append(edge + outward)
                self._falling.append(edge - self.hysteresis + homeward)
            else:
                self._rising.append(edge + self.hysteresis - homeward)
                self._falling.append(edge - outward)

    def _band_of(self, value: float) -> int:
        if value > self._high:
            return bisect_left(self._rising, value)
        return bisect_right(self._falling, value)

    def _enter(self, band: int) -> str | None:
        self._band, self.state = band, self._values[band]
        self._low = self._falling[band - 1] if band else -math.inf
        self._high = self._rising[band] if band < len(self._edges) else math.inf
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
        self._nearest = min(map(abs, self._edges))
        self._pushed_at = self._nearest / self.creep if self.creep else math.inf
        self._stream = Stream()
        self._enter(self._rest)

    def update(self, value: Any, time: float) -> str | None:
        if abs(value) > self._pushed_at:
            push = min(self.creep * abs(value) - self._nearest, self._nearest)
            self._pushed_at = abs(value) if push < self._nearest else math.inf
            self._place_edges(push, 0.0)
            self._enter(self._rest if self._band is None else self._band)
        if self._stream.resumes(time) and self._low <= value <= self._high:
            self._enter(self._rest)
        return Levels.update(self, value, time)
