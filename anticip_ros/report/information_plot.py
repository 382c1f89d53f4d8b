"""Predictive information against order, and against the number of episodes learned."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from anticip_ros.storage.atomic_write import replacing

FORMATS = ("png", "svg", "pdf")
LABEL = "Predictive information (bits a frame)"


def draw_information(
    path: Path, by_order: Mapping[int, float], by_episode: Mapping[int, Sequence[float]]
) -> None:
    figure = Figure(figsize=(10, 3.8), dpi=110, constrained_layout=True)
    left, right = figure.subplots(1, 2, sharey=True, gridspec_kw={"width_ratios": [1, 1.7]})
    shades = colormaps["viridis"](np.linspace(0.85, 0.2, len(by_order)))
    left.plot(list(by_order), list(by_order.values()), color="lightgrey")
    for (order, bits), shade in zip(by_order.items(), shades, strict=True):
        colour = "black" if order == 1 else shade
        left.plot(order, bits, "o", color=colour, markersize=8)
        scores = np.array(by_episode[order])
        window = np.ones(max(len(scores) // 8, 1))
        sums, counts = (
            np.convolve(each, window)[: len(scores)] for each in (scores, scores * 0 + 1)
        )
        right.plot(
            sums / counts,
            color=colour,
            linestyle="--" if order == 1 else "-",
            marker="." if len(scores) < 30 else "",
            label="first order" if order == 1 else f"order {order}",
        )
    left.set(title="On the later half of the episodes", xlabel="Order (past frames)", ylabel=LABEL)
    left.set_xticks(list(by_order))
    smoothing = f", mean of {len(window)}" if len(window) > 1 else ""
    right.set(title=f"On the next episode{smoothing}", xlabel="Episodes learned")
    right.locator_params(axis="x", integer=True)
    right.set_ylim(bottom=0)
    right.legend(frameon=False, ncol=2)
    for axes in left, right:
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower())
