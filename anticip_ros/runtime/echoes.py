"""Tells our own messages from others' on a topic that we both publish and hear."""

from collections import deque

MOST_IN_FLIGHT = 200


class Echoes:
    """rclpy does not say who sent a message, but each of ours comes back once, and in order.

    >>> echoes = Echoes()
    >>> echoes.expect("go")
    >>> echoes.is_ours("stop"), echoes.is_ours("go"), echoes.is_ours("go")
    (False, True, False)
    """

    def __init__(self) -> None:
        self._sent: deque[object] = deque(maxlen=MOST_IN_FLIGHT)

    def expect(self, message: object) -> None:
        self._sent.append(message)

    def is_ours(self, message: object) -> bool:
        if message not in self._sent.copy():  # Another thread may be sending a stop.
            return False
        while self._sent.popleft() != message:
            pass  # That one was lost.
        return True
