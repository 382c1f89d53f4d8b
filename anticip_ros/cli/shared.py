"""What several subcommands have in common."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anticip_ros.perception.config import PerceptionConfig
    from anticip_ros.storage.event_log import Episode

MOST_JOBS_BY_DEFAULT = 8


def add_jobs_argument(parser: "argparse._ActionsContainer", what: str) -> None:
    parser.add_argument(
        "-j",
        "--jobs",
        type=positive,
        default=min(os.cpu_count() or 1, MOST_JOBS_BY_DEFAULT),
        metavar="N",
        help=f"how many {what} at once (default: %(default)s)",
    )


def add_recording_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading bags")
    add_msg_argument(group)
    add_jobs_argument(group, "bags to read")
    group.add_argument("--scheduler", metavar="ADDRESS", help="read the bags on this Dask cluster")


def add_msg_argument(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--msg",
        action="append",
        default=[],
        metavar="PATH",
        help="a .msg file, or a folder with some, for types that a bag does not define",
    )


def episodes_of(
    paths: Iterable[str], config: "PerceptionConfig", arguments: argparse.Namespace
) -> Iterator["Episode"]:
    """The episodes of recordings, read as `add_recording_arguments` asks, with a progress bar."""
    from anticip_ros.storage.recordings import read_episodes

    with progress_bar("Reading") as progress:
        yield from read_episodes(
            paths, config, arguments.msg, arguments.jobs, arguments.scheduler, progress
        )


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Gives `update(share_done)`, for a bar that is drawn on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(escape(description), total=1)
        yield lambda share: bars.update(task, completed=share)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)
