"""The edges between a signal's bands, with their hysteresis."""

import math
from bisect import bisect_left, bisect_right


class BandEdges:
    """A band is entered at its edge and left `hysteresis` past it, towards the band of rest."""

    __slots__ = ("band", "edges", "falling", "high", "hysteresis", "low", "rest", "rising")

    def __init__(self, edges: list[float], rest: int, hysteresis: float) -> None:
        self.edges, self.rest, self.hysteresis = edges, rest, hysteresis
        self.band: int | None = None
        self.low, self.high = math.inf, -math.inf
        """The signal stays in its band while it is between these."""
        self.move_out(0.0, 0.0)

    @property
    def is_signed(self) -> bool:
        """Whether there are bands on both sides of rest, as for a velocity."""
        return 0 < self.rest < len(self.edges)

    def move_out(self, outward: float, homeward: float) -> None:
        """Move the edges away from rest: those for leaving it, and those for coming back."""
        self.rising, self.falling = [], []
        for index, edge in enumerate(self.edges):
            if index >= self.rest:
                self.rising.append(edge + outward)
                self.falling.append(edge - self.hysteresis + homeward)
            else:
                self.rising.append(edge + self.hysteresis - homeward)
                self.falling.append(edge - outward)
        if self.band is not None:
            self.enter(self.band)

    def band_of(self, value: float) -> int:
        """Of a value that has left the present band."""
        if value > self.high:
            return bisect_left(self.rising, value)
        return bisect_right(self.falling, value)

    def enter(self, band: int) -> None:
        self.band = band
        self.low = self.falling[band - 1] if band else -math.inf
        self.high = self.rising[band] if band < len(self.edges) else math.inf
