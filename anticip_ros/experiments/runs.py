"""Repeats experiments over seeds, on as many cores as it is given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from multiprocessing import get_context
from signal import SIG_IGN, SIGINT, signal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.results import Link

Experiment = Callable[[int], Any]
"""From a seed to numbers. It must be picklable."""


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        """Markdown, with its columns lined up for a terminal."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [self.header, ["-" * width for width in widths], *self.rows]
        padded = (" | ".join(map(str.ljust, cells, widths)) for cells in lines)
        return "\n".join([self.title, "", *(f"| {line} |" for line in padded)])


@dataclass(frozen=True)
class Runs:
    seeds: Sequence[int]
    jobs: int = 1
    progress: Callable[[float], None] = lambda fraction: None

    def of(self, experiments: Sequence[Experiment]) -> list[NDArray[np.float64]]:
        """For each experiment, its results with the seed as their first axis."""
        tasks = [(experiment, seed) for experiment in experiments for seed in self.seeds]
        if self.jobs == 1:
            return self._collected(map(_run, tasks), len(tasks))
        # Workers leave Ctrl-C to this process, which ends them as it leaves the pool.
        with get_context("spawn").Pool(
            min(self.jobs, len(tasks)), signal, (SIGINT, SIG_IGN)
        ) as pool:
            return self._collected(pool.imap(_run, tasks), len(tasks))

    def _collected(self, results: Iterable[Any], total: int) -> list[NDArray[np.float64]]:
        done, runs = [], len(self.seeds)
        for result in results:
            done.append(result)
            self.progress(len(done) / total)
        return [np.array(done[start : start + runs], float) for start in range(0, total, runs)]


def _run(task: tuple[Experiment, int]) -> Any:
    experiment, seed = task
    return experiment(seed)


def new_model(method: str, seed: int, **paper_settings: Any) -> Anticipator:
    """The default method as it comes, or the published one as in the paper's experiments."""
    if method != "paper":
        return Anticipator(method)
    settings: dict[str, Any] = {"saliency": False, "omissions": False, **paper_settings}
    return Anticipator(method, seed=seed, **settings)


def feed(model: Anticipator, events: Iterable[Event]) -> list[Event]:
    """Returns the derived events."""
    return [derived for event in events for derived in model.observe(*event)]


def find_link(model: Anticipator, cause: str, effect: str) -> Link | None:
    return next(
        (link for link in model.links() if (link.cause, link.effect) == (cause, effect)), None
    )
