"""Draws a run of trials: the robot's early and late paths, beside its rate of success."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Point = tuple[float, float]

RECENT = 10
"""How many trials count as the first or the last ones."""
SUCCESS, FAILURE, INK, FLOOR = "#1f77b4", "#d9541e", "#39404a", "#f3f4f6"


def draw_learning_curve(
    file: Path,
    title: str,
    successes: Sequence[bool],
    paths: Sequence[Sequence[Point]],
    outline: Sequence[Point],
    places: Mapping[str, Point],
) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 3.6), dpi=120, constrained_layout=True)
    early, late, curve = figure.subplots(1, 3, gridspec_kw={"width_ratios": [1, 1, 1.3]})
    count = min(RECENT, len(successes))
    for axes, name, part in ((early, "First", slice(count)), (late, "Last", slice(-count, None))):
        _draw_floor(axes, outline, places)
        _draw_paths(axes, paths[part], successes[part])
        axes.set_title(f"{name} {count} trials: {sum(successes[part])} successful", color=INK)
    _draw_curve(curve, successes)
    curve.set_title(title, color=INK)
    figure.savefig(file)


def _draw_floor(axes: Any, outline: Sequence[Point], places: Mapping[str, Point]) -> None:
    axes.fill(*zip(*outline, strict=True), facecolor=FLOOR, edgecolor=INK, linewidth=4)
    for name, place in places.items():
        axes.annotate(name, place, (0, 16), textcoords="offset points", ha="center", color=INK)
    axes.set_aspect("equal")
    axes.set_axis_off()


def _draw_paths(axes: Any, paths: Sequence[Sequence[Point]], successes: Sequence[bool]) -> None:
    for path, success in zip(paths, successes, strict=True):
        axes.plot(*zip(*path, strict=True), color=SUCCESS if success else FAILURE, alpha=0.8)
        if not success:
            axes.plot(*path[-1], "X", color=FAILURE, markersize=11, markeredgecolor="white")


def _draw_curve(axes: Any, successes: Sequence[bool]) -> None:
    numbers = range(1, len(successes) + 1)
    windows = [successes[max(0, number - RECENT) : number] for number in numbers]
    rates = [100 * sum(window) / len(window) for window in windows]
    axes.plot(numbers, rates, color=INK, linewidth=2)
    axes.fill_between(numbers, rates, color=SUCCESS, alpha=0.1, linewidth=0)
    for wanted, height, marker, color in ((True, 107, "o", SUCCESS), (False, -7, "X", FAILURE)):
        marked = [number for number in numbers if successes[number - 1] == wanted]
        axes.plot(marked, [height] * len(marked), marker, color=color, markersize=4.5)
    axes.set(xlabel="Trial", ylabel=f"Successes in the latest {RECENT} (%)", ylim=(-13, 113))
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
