"""`anticip watch`: a running robot's expectations and decisions, live in the terminal."""

import argparse
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from anticip_ros.errors import InputError
from anticip_ros.report.text import printable

if TYPE_CHECKING:
    from anticip_ros.nodes.watching import Watcher

REFRESH = 0.2
PLAIN_REFRESH = 1.0
ONCE_PATIENCE = 5.0
MOST_EXPECTATIONS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--namespace", default="/", help="the robot's (default: the root)")
    parser.add_argument("--once", action="store_true", help="print what holds now, and end")


def run(arguments: argparse.Namespace) -> int:
    try:
        from anticip_ros.nodes.watching import watching
    except ImportError as error:
        raise InputError(f"This needs ROS 2 ({error}). Source its setup file first.") from None
    console = Console()
    with watching(arguments.namespace) as watcher:
        if arguments.once:
            deadline = time.monotonic() + ONCE_PATIENCE
            while not watcher.expectations and time.monotonic() < deadline:
                watcher.listen(REFRESH)
            watcher.listen(PLAIN_REFRESH)  # Diagnostics come once a second.
            if not (watcher.expectations or watcher.troubles):
                raise InputError(_absence(watcher))
            console.print(_screen(watcher))
            return 0
        if not console.is_terminal:
            while True:
                watcher.listen(PLAIN_REFRESH)
                console.print(_screen(watcher), "")
        with Live(console=console, auto_refresh=False) as live:
            while True:
                live.update(_screen(watcher), refresh=True)
                watcher.listen(REFRESH)


def _absence(watcher: "Watcher") -> str:
    elsewhere = [space for space in watcher.other_namespaces() if space != watcher.namespace]
    remedy = (
        f"Choose a --namespace from: {', '.join(elsewhere)}"
        if elsewhere
        else "Start robot.launch.py, and check ROS_DOMAIN_ID."
    )
    return f"No anticipation node is heard in {watcher.namespace}. {remedy}"


def _screen(watcher: "Watcher") -> RenderableType:
    troubles = [
        Text(printable(f"{line.name}: {line.text}"), "red" if line.level == "error" else "yellow")
        for line in watcher.troubles
    ]
    report, acting = watcher.expectations, watcher.acting
    if report is None:
        return Group(Text(_absence(watcher)), *troubles)
    state = "no action node"
    if acting:
        state = f"still: {acting.reason}" if acting.reason else f"armed: {acting.doing or 'free'}"
    now = report.time
    expected = (
        (each.event, f"{each.probability:.2f}", f"{each.due - now:.1f} s", each.cause)
        for each in report.expectations[:MOST_EXPECTATIONS]
    )
    decisions = (
        (f"{now - each.time:.1f} s", each.reason + (" (if armed)" if each.advice else ""))
        for each in reversed(watcher.decisions)
    )
    events = ((f"{now - each.time:.1f} s", each.name) for each in reversed(watcher.events))
    return Group(
        Text(printable(f"{watcher.namespace}  {state}"), "bold"),
        *troubles,
        _table(("expected", "probability", "due in", "because of"), expected),
        _table(("ago", "decision"), decisions),
        _table(("ago", "event"), events),
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(*headings, box=None, padding=(0, 2, 0, 0), header_style="underline")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    table.add_row()
    return table
