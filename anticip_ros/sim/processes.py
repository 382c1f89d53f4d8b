"""Starts processes so that none outlives its parent, however the parent ends."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from anticip_ros.nodes.parent_watch import parent_watch

GRACE = 10.0
"""Seconds that a process has to save and end."""
LOG_LINES_SHOWN = 8


@dataclass(frozen=True)
class Process:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    """What to lay over the parent's."""
    stop_signal: signal.Signals = signal.SIGTERM
    speaks: bool = False
    """Whether its output is for the user, and not for a log."""

    @property
    def tethered_command(self) -> list[str]:
        return [*parent_watch(self.stop_signal), *self.command]


@contextmanager
def running(process: Process, logs: Path) -> Iterator["subprocess.Popen[bytes]"]:
    with ExitStack() as files:
        log = None if process.speaks else files.enter_context(_log(process, logs).open("wb"))
        child = subprocess.Popen(
            process.tethered_command,
            env={**os.environ, **process.environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C reaches only us, and we stop them in order.
        )
    try:
        yield child
    finally:
        try:
            child.send_signal(process.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


def run_together(processes: Sequence[Process], logs: Path) -> int:
    """Runs them until the last of the list ends, and returns its exit code."""
    with ExitStack() as stack:
        children = [stack.enter_context(running(process, logs)) for process in processes]
        while (code := children[-1].poll()) is None:
            for process, child in zip(processes[:-1], children, strict=False):
                if child.poll() is not None:
                    raise ChildProcessError(_obituary(process, child.returncode, logs))
            time.sleep(0.1)
    return code if code >= 0 else 128 - code


def exit_on_signals() -> None:
    """Unwinds on the first signal, and lets no second one cut the clean-up short."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def leave(received: int, _: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(128 + received)

    for number in numbers:
        signal.signal(number, leave)


def is_exiting() -> bool:
    """Whether a signal has come since `exit_on_signals`."""
    return signal.getsignal(signal.SIGTERM) is signal.SIG_IGN


def _log(process: Process, logs: Path) -> Path:
    logs.mkdir(exist_ok=True)
    return logs / f"{process.name}.log"


def _obituary(process: Process, code: int, logs: Path) -> str:
    cause = f"exit code {code}" if code >= 0 else signal.strsignal(-code)
    log = _log(process, logs)
    last_lines = log.read_text(errors="replace").splitlines()[-LOG_LINES_SHOWN:]
    return "\n  ".join(
        [f"{process.name} ended before the run did ({cause}). See {log}", *last_lines]
    )
