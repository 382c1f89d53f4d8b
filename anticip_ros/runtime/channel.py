"""Carries Python values between two of our own processes. Neither ever waits for the other."""

import pickle
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Queue
from typing import Generic, TypeVar

Item = TypeVar("Item")

MOST_UNSENT = 4_000_000
"""Bytes."""
MOST_UNREAD = 5000


class Channel(Generic[Item]):
    """One end of a socket pair that was made before a fork, so that no one else can write to it."""

    def __init__(self, end: socket.socket) -> None:
        self.has_ended = False
        """The other end is closed, and all that it sent has been taken."""
        self._socket, self._reader = end, end.makefile("rb")
        self._unsent = bytearray()
        self._unread: Queue[Item | None] = Queue(MOST_UNREAD)

    def send(self, item: Item) -> bool:
        """False if it was dropped, since the other end has long stopped reading."""
        has_room = len(self._unsent) < MOST_UNSENT
        if has_room:
            self._unsent += pickle.dumps(item)
        with suppress(BlockingIOError, ConnectionError):  # The next call sends the rest.
            del self._unsent[: self._socket.send(self._unsent, socket.MSG_DONTWAIT)]
        return has_room

    def send_last(self, item: Item) -> None:
        """This one does wait."""
        with suppress(ConnectionError):
            self._socket.sendall(self._unsent + pickle.dumps(item))

    def wait_for_first(self) -> Item | None:
        """Call it before `listen`. None if the other end has closed."""
        return self._read()

    def listen(self, on_arrival: Callable[[], None]) -> None:
        """`on_arrival` is called from another thread, and should have `take` called."""

        def read_all() -> None:
            while True:
                self._unread.put(item := self._read())
                on_arrival()
                if item is None:
                    return

        self._thread = threading.Thread(target=read_all, daemon=True)
        self._thread.start()

    def stop_listening(self) -> None:
        """What is unread is dropped."""
        self._socket.shutdown(socket.SHUT_RD)
        while self._thread.is_alive():
            list(self.take())
            self._thread.join(0.001)

    def take(self) -> Iterator[Item]:
        """What had arrived by the time of the call."""
        for _ in range(self._unread.qsize()):
            if (item := self._unread.get()) is None:
                self.has_ended = True
            else:
                yield item

    def _read(self) -> Item | None:
        try:
            item: Item = pickle.load(self._reader)
        except (EOFError, ConnectionError, pickle.UnpicklingError):
            return None
        return item
