"""The three experiments of the paper's section 4."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anticip_ros.core.events import Event
from anticip_ros.experiments.runs import Runs, Table, new_model
from anticip_ros.experiments.skinner import FOOD, LIGHT, skinner_box

STEPS = 10_000
DELAYS = (1, 3, 5, 10, 14, 20, 25, 30, 40, 50, 60, 70, 80)
VARIABILITIES = (0, 1, 2, 3, 5, 7, 10, 12, 15, 20)
UNPAIRED = range(40_000, 60_000)
TIMELINE = range(250, 100_001, 250)
TABULATED_STEPS = (1000, 10_000, 40_000, 50_000, 60_000, 62_000, 70_000, 100_000)


@dataclass(frozen=True)
class Curves:
    """Tau and kappa of the light and the food, as [run, position]."""

    positions: Sequence[int]
    tau: NDArray[np.float64]
    kappa: NDArray[np.float64]

    def table(self, title: str, varied: str, shown: Sequence[int] | None = None) -> Table:
        shown = shown or self.positions
        columns = [self.positions.index(position) for position in shown]
        rows = [
            [name, *(f"{mean:.2f}" for mean in values.mean(axis=0)[columns])]
            for name, values in (("tau", self.tau), ("kappa", self.kappa))
        ]
        return Table(title, [varied, *map(str, shown)], rows)


@dataclass(frozen=True)
class Reproduction:
    by_delay: Curves
    by_variability: Curves
    over_time: Curves

    def tables(self) -> list[Table]:
        return [
            self.by_delay.table("Figure 4a: delays, each +-3", "Delay"),
            self.by_variability.table("Figure 4b: variability of a delay of 14", "Variability"),
            self.over_time.table(
                "Figure 5b: unpaired from 40000 to 60000", "Step", TABULATED_STEPS
            ),
        ]


def reproduce(runs: Runs) -> Reproduction:
    sweeps = [partial(after_training, delay=delay) for delay in DELAYS]
    sweeps += [partial(after_training, variability=spread) for spread in VARIABILITIES]
    timelines, *points = runs.of([extinction, *sweeps])
    by_delay, by_variability = np.split(np.stack(points, axis=1), [len(DELAYS)], axis=1)
    return Reproduction(
        Curves(DELAYS, *np.moveaxis(by_delay, -1, 0)),
        Curves(VARIABILITIES, *np.moveaxis(by_variability, -1, 0)),
        Curves(TIMELINE, *np.moveaxis(timelines, -1, 0)),
    )


def after_training(
    seed: int, delay: int = 14, variability: int = 3, **settings: Any
) -> tuple[float, ...]:
    """One run of the first or second experiment: tau and kappa."""
    return _confidences(skinner_box(STEPS, seed, delay, variability), [STEPS], seed, settings)[0]


def extinction(seed: int, **settings: Any) -> list[tuple[float, ...]]:
    """One run of the third: tau and kappa at each step of `TIMELINE`."""
    events = skinner_box(TIMELINE[-1], seed, unpaired=UNPAIRED)
    return _confidences(events, TIMELINE, seed, settings)


def _confidences(
    events: list[Event], steps: Sequence[int], seed: int, settings: dict[str, Any]
) -> list[tuple[float, ...]]:
    model = new_model("paper", seed, **settings)
    upcoming, readings = events[::-1], []
    for step in steps:
        while upcoming and upcoming[-1].time < step:
            model.observe(*upcoming.pop())
        readings.append(astuple(model.relation(LIGHT, FOOD)))
    return readings
