"""Runs the comparison, and writes its tables and plot into the docs."""

import argparse
import re
import sys
from pathlib import Path

import numpy as np
from joblib import Memory, Parallel, delayed
from matplotlib.figure import Figure

from anticip_ros.experiments.runs import Table
from benchmarks.learner.forecasting import DELAYS, PAIRINGS
from benchmarks.peers.forecasting import LOGS, OURS, box_shares, log_losses
from benchmarks.peers.links import WORLDS, link_scores
from benchmarks.peers.speed import speeds

CHECKOUT = Path(__file__).resolve().parents[2]
SEEDS = range(5000, 5020)
GOALS = ((65, 90, 95), (65, 90, 95), (30, 76, 85))
PARTS = ("box", "links", "logs", "speed")


def box(arguments: argparse.Namespace, memory: Memory, parallel: Parallel) -> Table:
    results = parallel(delayed(box_shares)(delays, SEEDS, memory) for delays in DELAYS)
    titles = [f"Delay {delay} ±{variability}" for delay, variability in DELAYS]
    _plot(titles, results, arguments.docs / "images" / "peers.png")
    means = [{name: 100 * each.mean(axis=0) for name, each in by.items()} for by in results]
    for by_name, goal in zip(means, GOALS, strict=True):
        best_peer = np.max([each for name, each in by_name.items() if name != OURS], axis=0)
        by_name["Goal"] = goal
        by_name["Best peer's shortfall over ours"] = (100 - best_peer) / (100 - by_name[OURS])
    return _table("Percent of the oracle's gain, n = 10 / 30 / 100", titles, means, _triple)


def _triple(name: str, values) -> str:
    return " / ".join(
        f"{each:.1f}x" if "shortfall" in name else f"{round(each)}" for each in values
    )


def links(arguments: argparse.Namespace, memory: Memory, parallel: Parallel) -> Table:
    scores = parallel(delayed(link_scores)(world, SEEDS[:10], memory) for world in WORLDS)
    return _table("F1", list(WORLDS), scores, lambda name, score: f"{score:.3f}")


def logs(arguments: argparse.Namespace, memory: Memory, parallel: Parallel) -> Table:
    losses = parallel(delayed(log_losses)(log, arguments.logs, memory) for log in LOGS)
    titles = [f"{log.name}, {log.step:g} s" for log in LOGS]
    return _table("Bits a step; less is better", titles, losses, lambda name, bits: f"{bits:.3f}")


def speed(arguments: argparse.Namespace, memory: Memory, parallel: Parallel) -> Table:
    rates = speeds(SEEDS[0])
    rows = [[name, *(f"{round(rate, -1):,.0f}" for rate in rates[name])] for name in rates]
    return Table("Events per CPU second", ["", "Learning", "Learning and predicting"], rows)


def _table(title: str, headings: list[str], columns: list[dict], cell) -> Table:
    rows = [[name, *(cell(name, column[name]) for column in columns)] for name in columns[0]]
    return Table(title, ["", *headings], rows)


def _plot(titles: list[str], results: list[dict[str, np.ndarray]], path: Path) -> None:
    figure = Figure(figsize=(11, 3.6), dpi=100, constrained_layout=True)
    panels = figure.subplots(1, len(titles), sharey=True)
    for axes, title, by_name in zip(panels, titles, results, strict=True):
        for name, shares in by_name.items():
            style = {"color": "black", "lw": 2.5} if name == OURS else {"lw": 1.2}
            error = 100 * shares.std(axis=0, ddof=1) / np.sqrt(len(shares))
            means = 100 * shares.mean(axis=0)
            axes.errorbar(PAIRINGS, means, error, marker=".", label=name.strip("*"), **style)
        axes.set(title=title, xscale="log", xlabel="Pairings seen, n", ylim=(-15, 100))
        axes.set_xticks(PAIRINGS, list(map(str, PAIRINGS)))
        axes.minorticks_off()
        axes.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("Percent of the oracle's gain")
    panels[-1].legend(loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--cache", help="a folder that keeps the peers' answers between runs")
    parser.add_argument("--jobs", type=int, default=2, help="processes (default: %(default)s)")
    parser.add_argument("--docs", type=Path, default=CHECKOUT / "docs", help="holds peers.md")
    shared_logs = CHECKOUT.parent / "shared" / "data" / "event_logs"
    parser.add_argument("--logs", type=Path, default=shared_logs, help="holds the public logs")
    arguments = parser.parse_args()
    memory, page = Memory(arguments.cache, verbose=0, compress=1), arguments.docs / "peers.md"
    for part in (box, links, logs, speed):
        if part.__name__ not in arguments.only:
            continue
        if part is logs and not arguments.logs.is_dir():
            print(f"Skipping the real logs: {arguments.logs} is no folder.", file=sys.stderr)
            continue
        table = part(arguments, memory, Parallel(arguments.jobs))
        print(table, end="\n\n", flush=True)
        place = rf"(?s)(?<=<!-- {part.__name__} -->\n).*?(?=<!-- end -->)"
        page.write_text(re.sub(place, f"{table}\n", page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
