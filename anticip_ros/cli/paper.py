"""`anticip paper`: the experiments of Capdepuy, Polani and Nehaniv."""

import argparse
from pathlib import Path

from anticip_ros.cli.shared import add_jobs_argument, positive, progress_bar
from anticip_ros.errors import InputError
from anticip_ros.experiments import criteria, published, undone
from anticip_ros.experiments.runs import Runs

MOST_RUNS = 1000
MOST_SEED = 2**32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "experiments",
        nargs="?",
        choices=("published", "undone", "criteria"),
        default="published",
        help="published (the default): section 4 and its figures; undone: sequences and avoidance,"
        " by both methods; criteria: where the published criteria go wrong",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("paper-figures"),
        metavar="FOLDER",
        help="where the figures go (default: %(default)s)",
    )
    parser.add_argument(
        "--runs", type=positive, default=20, metavar="N", help="of each (default: %(default)s)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of the first run (default: %(default)s)"
    )
    add_jobs_argument(parser, "runs")


def run(arguments: argparse.Namespace) -> int:
    if arguments.runs > MOST_RUNS or not 0 <= arguments.seed <= MOST_SEED:
        raise InputError(f"Give --runs up to {MOST_RUNS}, and a --seed from 0 to {MOST_SEED}.")
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    figures: list[Path] = []
    with progress_bar("Running") as progress:
        runs = Runs(seeds, arguments.jobs, progress)
        if arguments.experiments == "published":
            from anticip_ros.report.paper_plots import draw_figures

            arguments.output.mkdir(parents=True, exist_ok=True)  # Fail before the long part.
            results = published.reproduce(runs)
            tables, figures = results.tables(), draw_figures(results, arguments.output)
        else:
            tables = (undone if arguments.experiments == "undone" else criteria).compare(runs)
    print(f"Means over seeds {seeds[0]} to {seeds[-1]}", *map(str, tables), sep="\n\n")
    if figures:
        print("\nFigures:", *figures)
    return 0
