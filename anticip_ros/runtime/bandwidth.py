"""Judges whether a stream that nobody asked for is light enough to keep."""

LARGEST_MESSAGE = 1e6
MOST_PER_SECOND = 5e6
"""Bytes. It is a 320 x 240 colour camera at 20 Hz, and what a robot's wifi can spare at best."""
TRIAL = 1.0
"""Seconds for which a stream is only measured."""
FIRST_MESSAGE_WAIT = 5.0
"""A stream that brings nothing in this time may be of messages too large to arrive whole."""
RETRY_AFTER = 30.0


class Meter:
    """Times are in real seconds."""

    def __init__(self, now: float) -> None:
        self.is_heavy = False
        self._began = now
        self._first: float | None = None
        self._second, self._bytes = now, 0

    def admits(self, size: int, now: float) -> bool:
        """Count a message, and say whether it is to be perceived."""
        if self._first is None:
            self._first = now
        if now - self._second >= 1.0:
            self._second, self._bytes = now, 0
        self._bytes += size
        self.is_heavy |= size > LARGEST_MESSAGE or self._bytes > MOST_PER_SECOND
        return not self.is_heavy and now - self._first >= TRIAL

    def is_wanted(self, now: float) -> bool:
        """Whether to be subscribed. A stream that has brought nothing is tried now and then."""
        if self._first is None:
            return (now - self._began) % RETRY_AFTER < FIRST_MESSAGE_WAIT
        return not self.is_heavy
