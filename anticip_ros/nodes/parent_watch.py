"""Keeps a process from outliving the one that started it."""

from signal import Signals


def parent_watch(stop_signal: Signals) -> list[str]:
    """Put it before a command, which then gets the signal when its parent dies, even of SIGKILL."""
    return ["setpriv", "--pdeathsig", stop_signal.name, "--"]
