"""Notices when an event starts coming unexplained far more often than it used to."""

import math
from dataclasses import dataclass

DRAIN = 1.7
"""As a multiple of the usual rate: about the best for telling a threefold rate from chance."""
LOWEST_BAR = 7.0
"""Independent occurrences pile up so high about once in a thousand."""
EASING = 0.95


@dataclass(slots=True)
class Cusum:
    """Page's cumulative sum. The bar doubles when it is passed, so bursts soon stop passing it."""

    backlog: float = 0.0
    bar: float = LOWEST_BAR
    drain: float = math.inf
    noted_at: float = -math.inf

    def note(self, time: float, unexplained: float) -> bool:
        """Take in an occurrence, and say whether the sum has passed its bar."""
        left = self.backlog - self.drain * (time - self.noted_at)
        self.backlog, self.noted_at = unexplained + left if left > 0 else unexplained, time
        if self.backlog < self.bar:
            return False
        self.backlog, self.bar = 0.0, 2 * self.bar
        return True

    def renew(self, usual_rate: float) -> None:
        """Called after each refit."""
        self.drain, self.bar = DRAIN * usual_rate, max(EASING * self.bar, LOWEST_BAR)
