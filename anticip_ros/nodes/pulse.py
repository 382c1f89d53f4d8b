"""Says that an anticipation node on its own is alive, while it is too busy to say so itself."""

import threading
import time

from anticip_ros.nodes.base import Outlet
from anticip_ros.nodes.process import BEAT
from anticip_ros.runtime.reports import Decided


class Pulse:
    def __init__(self, decisions: Outlet[Decided], patience: float) -> None:
        """After `patience` real seconds with no `beat`, the node hangs, and falls silent."""
        self._decisions, self._patience = decisions, patience
        self._last: tuple[float, Decided] | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._repeat, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def beat(self, now: float) -> None:
        self._last = time.monotonic(), Decided(now)
        self._decisions.send(Decided(now))

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()

    def _repeat(self) -> None:
        while not self._closed.wait(BEAT):
            if (last := self._last) and 1.5 * BEAT < time.monotonic() - last[0] < self._patience:
                self._decisions.publish(last[1])
