"""Figures 4 and 5 of Capdepuy, Polani and Nehaniv, with their black kappa and grey tau."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from anticip_ros.experiments.published import UNPAIRED, Curves, Reproduction


def draw_figures(results: Reproduction, folder: Path) -> list[Path]:
    timeline = results.over_time
    first_run = Curves(timeline.positions, timeline.tau[:1], timeline.kappa[:1])
    runs = f"mean and SD of {len(timeline.tau)} runs"
    panels = {
        "4a": (results.by_delay, "Delay (steps, each ±3)", runs),
        "4b": (results.by_variability, "Variability of a delay of 14 (± steps)", runs),
        "5a": (first_run, "Step", "the first run"),
        "5b": (timeline, "Step", runs),
    }
    paths = []
    for number, (curves, varied, shown) in panels.items():
        figure = Figure(figsize=(4.8, 3.2), dpi=100, constrained_layout=True)
        axes = figure.subplots()
        is_timeline = curves.positions == timeline.positions
        _draw_curves(axes, curves, marker="" if is_timeline else ".")
        if is_timeline:
            axes.axvspan(UNPAIRED.start, UNPAIRED.stop, color="wheat", alpha=0.4, lw=0, zorder=0)
            axes.text((UNPAIRED.start + UNPAIRED.stop) / 2, 0.94, "unpaired", ha="center")
        axes.set(title=f"Figure {number}: {shown}", xlabel=varied)
        paths.append(folder / f"figure-{number}.png")
        figure.savefig(paths[-1])
    return paths


def _draw_curves(axes: Axes, curves: Curves, marker: str) -> None:
    lines = [
        (curves.kappa, "black", r"$\kappa$ contingency"),
        (curves.tau, "grey", r"$\tau$ delay"),
    ]
    for values, colour, label in lines:
        mean, spread = values.mean(axis=0), values.std(axis=0)
        axes.plot(curves.positions, mean, color=colour, marker=marker, label=label)
        axes.fill_between(curves.positions, mean - spread, mean + spread, fc=colour, alpha=0.15)
    axes.set(ylabel="Confidence that L1 brings Food", ylim=(0, 1), xlim=(0, curves.positions[-1]))
    axes.legend(loc="lower left", frameon=False)
