"""Saves the model from a thread of its own, so that a slow disk never delays a command."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from anticip_ros.errors import InputError
from anticip_ros.nodes.process import steady_clock
from anticip_ros.runtime.reports import Health
from anticip_ros.storage.model_file import check_can_save, write_model

State = dict[str, Any]
NO_FILE = "there is no `model` parameter, so what is learned will be lost"


class ModelFile:
    """Where a running model is kept. What someone else puts there meanwhile is left alone."""

    def __init__(self, path: Path | None, writing: bool, kind: str = "anticipator") -> None:
        self.path, self._kind = path, kind
        self.health = Health("model", "ok", f"{path}") if path else Health("model", "warn", NO_FILE)
        self._ours = self._found()
        if path and writing:
            check_can_save(path, kind)
        elif path and not self._ours:
            raise InputError(f"There is no model at {path}, and `learning` is false. Correct one.")

    def save(self, state: State) -> None:
        if self.path is None:
            raise InputError(f"Cannot save: {NO_FILE}.")
        try:
            self._ours = _identity(write_model(self.path, self._kind, state, self._check_ours))
        except InputError as error:
            if self._is_ours():
                self.health = Health("model", "error", str(error))
                raise
            taken, self.path = self.path, self.path.with_stem(f"{self.path.stem}.{os.getpid()}")
            note = f"someone else has written {taken}, so ours is now {self.path}"
            self._ours, self.health = self._found(), Health("model", "warn", note)
            self.save(state)
        if self.health.level == "error":
            self.health = Health("model", "ok", f"{self.path}")

    def _check_ours(self) -> None:
        if not self._is_ours():
            raise InputError(f"Someone else has written {self.path}.")

    def _is_ours(self) -> bool:
        return self._found() in (self._ours, None)

    def _found(self) -> tuple[int, int] | None:
        try:
            return _identity(self.path.stat()) if self.path else None
        except OSError:
            return None


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_mtime_ns


class Saver:
    """A hidden node with its own executor, since a service answers from where it was called."""

    def __init__(
        self,
        file: ModelFile,
        period: float,
        snapshot: Callable[[bool], State | None],
        service: str = "anticip/save",
    ) -> None:
        """`snapshot(always)` returns None if nothing is new since the last one, unless `always`."""
        self._file, self._snapshot = file, snapshot
        self._requests: SimpleQueue[tuple[bool, Future[State | None]]] = SimpleQueue()
        self._unsaved = self._closing = False
        self._node = Node(
            f"_{service.replace('/', '_')}",
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("use_sim_time", value=False)],
        )
        self._node.create_service(Trigger, service, self._on_request)
        if period and file.path:
            steady = steady_clock()
            self._node.create_timer(period, lambda: self._save(always=False), clock=steady)
        self._wake = self._node.create_guard_condition(lambda: None)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def serve(self) -> None:
        """Hand a snapshot to a save that waits for one. Call it from the model's own thread."""
        if not self._requests.empty():
            always, answer = self._requests.get()
            answer.set_result(self._snapshot(always))

    def close(self, save: bool) -> None:
        self._closing = True
        self._wake.trigger()
        while self._thread.is_alive():
            if not self._requests.empty():
                self._requests.get()[1].cancel()
            self._thread.join(0.01)
        self._executor.shutdown()
        self._node.destroy_node()
        if save and self._file.path and (state := self._snapshot(self._unsaved)):
            self._file.save(state)

    def _spin(self) -> None:
        while not self._closing:
            self._executor.spin_once()

    def _on_request(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        failure = self._save(always=True)
        response.success, response.message = not failure, failure or f"Saved {self._file.path}."
        return response

    def _save(self, always: bool) -> str:
        """Returns what went wrong, if anything did."""
        answer: Future[State | None] = Future()
        self._requests.put((always or self._unsaved, answer))
        try:
            if state := answer.result():
                self._unsaved = True
                self._file.save(state)
                self._unsaved = False
        except CancelledError:
            return "The node is shutting down."
        except InputError as error:
            return str(error)
        return ""
