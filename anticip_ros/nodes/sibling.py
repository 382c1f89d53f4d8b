"""The learner's own process, and the line between it and the one that drives the robot.

Python's threads share one lock, which a large model can hold for seconds. So the anticipation node
is forked off. It gets the time and the other nodes' reports in order, and they never wait for it.
"""

import ctypes
import gc
import math
import os
import signal
import socket
import time
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from anticip_ros.nodes.messages import ACTING, DECISIONS, EVENTS, OBSERVATIONS, SENSORS, Topic
from anticip_ros.runtime.channel import Channel
from anticip_ros.runtime.clocks import Reading, RelayedClock
from anticip_ros.runtime.reports import Observations

if TYPE_CHECKING:
    from anticip_ros.nodes.process import Process

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PR_SET_PDEATHSIG = 1
SHARED: tuple[Topic[Any], ...] = (OBSERVATIONS, EVENTS, ACTING, SENSORS, DECISIONS)
TOPICS = {each.name: each for each in SHARED}


class Frame(NamedTuple):
    """What one process has to tell the other after a tick or a message."""

    reports: list[tuple[str, Any]]
    clock: Reading | None = None
    beat: bool = False
    wake_at: float = math.inf
    """When the learner wants the next tick."""
    save: bool | None = None
    """In the last frame: whether to save the model."""


class Sibling:
    """The other process, as this one sees it."""

    def __init__(self, end: socket.socket, nodes: Collection[str]) -> None:
        self.nodes = nodes
        """The names of those that run there."""
        self._channel: Channel[Frame] = Channel(end)
        self._reports: list[tuple[str, Any]] = []

    def attach(self, process: "Process") -> None:
        """Call it once this process's nodes are there to hear."""
        self._process = process
        self._channel.listen(lambda: process.call_soon(self.receive))

    def detach(self) -> None:
        self._channel.stop_listening()

    def share(self, topic: Topic[Any], report: Any) -> None:
        if topic.name in TOPICS:
            self._reports.append((topic.name, report))

    def flush(self, process: "Process", beat: bool | None) -> None:
        """Send what has been shared. `beat` is None if no tick has just ended."""
        raise NotImplementedError

    def receive(self) -> None:
        raise NotImplementedError

    def _deliver(self, frame: Frame) -> None:
        for name, report in frame.reports:
            self._process.deliver(TOPICS[name], report)


class Learner(Sibling):
    def __init__(self, end: socket.socket, nodes: Collection[str], pid: int) -> None:
        super().__init__(end, nodes)
        self._pid = pid
        self._heard, self._wake_at = -math.inf, math.inf
        self._losses = 0

    def is_at_work(self, patience: float) -> bool:
        """Whether its process runs, and has answered within so many real seconds."""
        halted = os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT
        is_recent = time.monotonic() - self._heard < patience
        return is_recent and os.waitid(os.P_PID, self._pid, halted) is None

    def flush(self, process: "Process", beat: bool | None) -> None:
        reports, self._reports = self._reports, []
        is_due = beat is not None and process.clock.now() >= self._wake_at
        if beat or is_due or any(_is_news(report) for _, report in reports):
            # To the learner, a frame that was dropped is a jump: nothing may count as missed.
            clock = process.clock.read()._replace(jumps=process.jumps + self._losses)
            self._losses += not self._channel.send(Frame(reports, clock, bool(beat)))
            self._wake_at = math.inf
        process.wake_by(self._wake_at)

    def receive(self) -> None:
        for frame in self._channel.take():
            self._heard, self._wake_at = time.monotonic(), frame.wake_at
            self._deliver(frame)
        self._process.wake_by(self._wake_at)
        if self._channel.has_ended:
            self._process.finish()

    def close(self, save: bool) -> int:
        """Have it end, and return its exit code."""
        os.kill(self._pid, signal.SIGCONT)
        self._channel.send_last(Frame([], save=save))
        code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return code if code >= 0 else 128 - code


class Controller(Sibling):
    """The process of perception and action, which keeps the time."""

    def __init__(self, end: socket.socket, nodes: Collection[str]) -> None:
        super().__init__(end, nodes)
        self.clock = RelayedClock()
        self.save = True
        self._asked = math.inf
        """The tick that we have asked for since the last frame."""

    def wait_for_start(self) -> bool:
        """False if it has failed to start, and has said why."""
        frame = self._channel.wait_for_first()
        if frame is None or frame.clock is None:
            return False
        self.clock.follow(frame.clock)
        return True

    def flush(self, process: "Process", beat: bool | None) -> None:
        if self._reports or process.wake_at < self._asked:
            self._channel.send(Frame(self._reports, wake_at=process.wake_at))
            self._reports, self._asked = [], process.wake_at

    def receive(self) -> None:
        frames, process = list(self._channel.take()), self._process
        for frame in frames:
            if frame.clock:
                self.clock.follow(frame.clock)
                process.notice_jump()
                self._deliver(frame)
            else:
                self.save, process.stopping = bool(frame.save), True
        if frames:
            self._asked = math.inf
            process.tick(beat=any(frame.beat for frame in frames))


def _is_news(report: object) -> bool:
    """That time has merely passed is not worth waking the learner for."""
    return not isinstance(report, Observations) or bool(report.observations or report.samples)


def fork(learner: Collection[str], others: Collection[str]) -> Learner | Controller:
    """Returns in both processes, with the other one. Call it before ROS starts its threads."""
    ours, theirs = socket.socketpair()
    parent = os.getpid()
    gc.freeze()  # What has been imported then stays shared between the two.
    if pid := os.fork():
        theirs.close()
        return Learner(ours, learner, pid)
    ours.close()
    for number in STOP_SIGNALS:  # The parent stops the robot first, and then tells us.
        signal.signal(number, signal.SIG_IGN)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL.value)
    if os.getppid() != parent:
        os._exit(1)
    return Controller(theirs, others)
