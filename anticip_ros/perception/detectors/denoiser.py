"""Tells when a noisy signal has really left its band, and when it began to."""

import math
from bisect import bisect_left, bisect_right

from anticip_ros.perception.detectors.band_edges import BandEdges
from anticip_ros.perception.detectors.base import FAR
from anticip_ros.perception.detectors.noise import Noise

EVIDENCE = 6.0
"""Noise alone crosses the hysteresis about once in exp(2 * EVIDENCE) samples, or far less often."""
EVIDENCE_AFTER_LEAP, LEAP = 1.5, 6.0
"""What falls by so many sigmas to about its rest has more likely stopped than nearly stopped."""
MOST_NOISE = 1.5
"""In hystereses. Past it, the edges move away from rest to make room."""
NOISE_REACH = 4.0
"""Within so many hystereses of the edges, noise can make an event. Far ranges flicker."""
FIRST_STEP, SLOW = 1 / 3, 0.15
"""With so many seconds between samples, a step of this share of what is left to the edge may be
the beginning of a change."""
LINGER = 0.5
"""Seconds for which noise may carry a value back over an edge, and the change keep its onset."""
PULSE_GAP = 0.35
"""Odometry that is sent faster than its encoders are read is exactly zero between lone pulses.
For so many seconds after one, a zero is no reading."""


class Denoiser:
    """Page's CUSUM of how far the signal is beyond an edge, S = max(0, S + value - edge).

    The band changes at S > EVIDENCE * sigma^2 / hysteresis: at once for a clear step, and after
    some samples for a doubtful one. With a `dwell` it takes two samples, however far apart they
    are, since one alone may be a spike.
    """

    def __init__(self, bands: BandEdges, dwell: float) -> None:
        self.onset = math.inf
        """The time of the first sample of the change that is under way, or has just been made."""
        self._bands, self._dwell = bands, dwell
        reach = NOISE_REACH * bands.hysteresis
        near = bands.edges[0] - reach, bands.edges[-1] + reach
        usable = (
            near[0] if bands.rest == 0 else -FAR / 2,
            near[1] if bands.rest == len(bands.edges) else FAR / 2,
        )
        self._noise = Noise(near, usable, bands.hysteresis)
        self._has_pulses = bands.is_signed
        self._last_value, self._pulse_until = math.nan, -math.inf
        self._sum = self._heading = 0.0
        self._evidence = EVIDENCE
        self._samples_beyond = 0
        self._since = self._last_time = math.inf
        self._make_room(0.0)

    def update(self, value: float, time: float) -> int | None:
        """Returns the band that the signal has entered, if it has."""
        bands, noise = self._bands, self._noise
        if self._has_pulses:
            if value:
                self._pulse_until = -math.inf if self._last_value else time + PULSE_GAP
            self._last_value = value
            if not value and time < self._pulse_until:
                return None
        if not -FAR < value < FAR:
            value = math.copysign(FAR, value)
        leap, previous, self._last_time = value - noise.last, self._last_time, time
        step = leap if time - previous >= SLOW and noise.stands_out(leap) else 0.0
        noise.update(value)
        if not self._placed_for[0] <= noise.sigma <= self._placed_for[1]:
            self._make_room(noise.sigma)
        if bands.low <= value <= bands.high:
            if step or self.onset < math.inf:
                self._follow_onset(value, step, time)
            if not self._sum:
                return None
        if bands.band is None:
            return self._first_band() if noise.is_known else None
        return self._accumulate(bands.band, value, leap, previous, time)

    def _make_room(self, sigma: float) -> None:
        """The edges stay until the noise has changed by a few percent."""
        self._margin = max(sigma / MOST_NOISE - self._bands.hysteresis, 0.0)
        self._bands.move_out(2 * self._margin, self._margin)
        calm = 0.0, MOST_NOISE * self._bands.hysteresis
        self._placed_for = (0.95 * sigma, 1.02 * sigma) if self._margin else calm

    def _accumulate(
        self, band: int, value: float, leap: float, previous: float, time: float
    ) -> int | None:
        bands, sigma = self._bands, self._noise.sigma
        if not self._sum:
            is_homeward = leap * (bands.rest - band) > 0
            self._evidence = (
                EVIDENCE_AFTER_LEAP if is_homeward and abs(leap) > LEAP * sigma else EVIDENCE
            )
        needed = self._evidence * sigma**2 / (bands.hysteresis + self._margin)
        most = 1.01 * needed + 1e-9  # Any more, and one wild sample would be remembered for long.
        most_at_once = 0.6 * most if self._dwell else most
        over = min(max(0.0, max(self._sum, 0.0) + min(value - bands.high, most_at_once)), most)
        under = max(min(0.0, min(self._sum, 0.0) + max(value - bands.low, -most_at_once)), -most)
        total = under if value < bands.low or not over else over
        if total and total * self._sum <= 0:
            self._since = previous  # A sample stands for the time since the one before it.
            self._samples_beyond = 0
            if total * self._heading <= 0 or self.onset == math.inf:
                self.onset, self._heading = time, total
        self._sum = total
        is_beyond = value > bands.high if total > 0 else value < bands.low
        self._samples_beyond += is_beyond
        has_lasted = time - self._since >= self._dwell and self._samples_beyond > bool(self._dwell)
        if not (is_beyond and has_lasted and abs(total) > needed):
            return None
        self._sum = 0.0
        # The evidence is for leaving this band: one noisy sample must not carry it past the next.
        # Nor can a change that took long to confirm, since the signal has been in between.
        doubt = 3 * sigma if self._samples_beyond <= 3 else math.inf
        if total > 0:
            return max(band + 1, bisect_left(bands.rising, value - doubt))
        return min(band - 1, bisect_right(bands.falling, value + doubt))

    def _follow_onset(self, value: float, step: float, time: float) -> None:
        """Takes a sample that is within the band, and may still be part of leaving it."""
        bands = self._bands
        room = value - bands.low if step < 0 else bands.high - value
        if abs(step) > FIRST_STEP * room and not self._sum:
            # A slow sensor catches a change half way, and it began with that sample.
            self.onset, self._heading = time, step
            return
        room = value - bands.low if self._heading < 0 else bands.high - value
        is_still_near = room < bands.hysteresis + self._noise.sigma and time - self.onset < LINGER
        if not (is_still_near or self._sum):
            self.onset = math.inf

    def _first_band(self) -> int:
        """By the middles of the hystereses, so that a level near an edge stays where it is."""
        bands, level = self._bands, self._noise.level
        if bands.is_signed:  # What may be noise around zero is rest.
            level = math.copysign(max(0.0, abs(level) - self._noise.sigma), level)
        middles = [(a + b) / 2 for a, b in zip(bands.rising, bands.falling, strict=True)]
        return bisect_left(middles, level)
