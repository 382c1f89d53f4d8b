"""`anticip episodes`: learns joint trajectories, and reports their predictive information."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anticip_ros.checks import checked_number
from anticip_ros.cli.shared import positive, progress_bar
from anticip_ros.episodes.arrays import LARGEST_VALUE, Array, check_history
from anticip_ros.episodes.model import KIND, EpisodeModel
from anticip_ros.episodes.movements import STILL, Movements
from anticip_ros.episodes.sampling import RATE, resample, usual_period
from anticip_ros.errors import InputError
from anticip_ros.report.text import printable
from anticip_ros.storage.model_file import check_can_save
from anticip_ros.storage.trajectories import Trajectory, read_trajectories

MOST_RATE = 1000.0


class Episode(NamedTuple):
    frames: Array
    name: str | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a bag, or a CSV file of time and joints")
    add("-o", "--output", metavar="MODEL", help="save the model of order --history")
    add("--history", type=positive, default=4, metavar="K", help="default: %(default)s")
    add(
        "--orders",
        type=lambda text: [positive(order) for order in _listed(text)],
        default="1,2,3,4,8",
        metavar="K,K",
        help="the orders to compare with it (default: %(default)s)",
    )
    add(
        "--plot",
        type=Path,
        default="predictive_information.png",
        metavar="FILE",
        help="PNG, SVG or PDF (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the figures as JSON")
    add("--rate", type=float, help=f"frames a second (default: the input's, at most {RATE:g})")
    add("--joints", type=_listed, default=[], metavar="A,B", help="default: the first input's")
    add("--topic", help="the JointState topic, where a bag has several")
    add("--split", action="store_true", help="cut CSV files at rests, as bags are")
    add("--still", type=float, default=STILL, help="a joint within this rests (%(default)s)")
    add("--names", action="store_true", help="name each motion after its file")


def run(arguments: argparse.Namespace) -> int:
    from anticip_ros.report.information_plot import FORMATS, draw_information

    if arguments.plot.suffix[1:].lower() not in FORMATS:
        raise InputError(f"--plot must end in one of: {', '.join(FORMATS)}")
    if not arguments.plot.parent.is_dir():
        raise InputError(f"Cannot draw {arguments.plot}: there is no such folder.")
    if arguments.rate is not None:
        checked_number("--rate", arguments.rate, 0.001, MOST_RATE)
    checked_number("--still", arguments.still, 0, LARGEST_VALUE)
    if arguments.output:
        check_can_save(arguments.output, KIND)
    orders = sorted({1, arguments.history, *arguments.orders})
    episodes, metadata = _read(arguments, shortest=orders[-1] + 1)
    check_history(orders[-1], len(metadata["joints"]))

    results: list[dict[str, Any]] = []
    with progress_bar("Learning") as progress:
        for order in orders:
            model, bits = EpisodeModel(order), []
            for episode in episodes:
                bits.append(model.learn(*episode).bits)
                progress((len(results) + len(bits) / len(episodes)) / len(orders))
            later = slice(len(episodes) // 2, None)
            lengths = [len(episode.frames) for episode in episodes[later]]
            results.append(
                {
                    "order": order,
                    "bits": max(0.0, float(np.average(bits[later], weights=lengths))),
                    "importance_sampled": asdict(model.information()),
                    "by_episode": bits,
                }
            )
            if arguments.output and order == arguments.history:
                model.metadata = metadata
                model.save(arguments.output)

    counts = {"episodes": len(episodes), "frames": sum(len(each.frames) for each in episodes)}
    report = {**counts, **metadata, "orders": results}
    print(json.dumps(report) if arguments.json else _table(report))
    by_order, by_episode = (
        {each["order"]: each[key] for each in report["orders"]} for key in ("bits", "by_episode")
    )
    draw_information(arguments.plot, by_order, by_episode)
    _say(f"Drew {arguments.plot}.")
    return 0


def _read(arguments: argparse.Namespace, shortest: int) -> tuple[list[Episode], dict[str, Any]]:
    """The episodes, and the joints and period of their frames."""
    joints, period = arguments.joints, 1 / arguments.rate if arguments.rate else 0.0
    episodes: list[Episode] = []
    for path in arguments.inputs:
        for trajectory in read_trajectories(path, arguments.joints, arguments.topic):
            joints = joints or list(trajectory.joints)
            period = period or max(round(usual_period(trajectory.times), 6), 1 / RATE)
            if not arguments.joints and (extra := set(trajectory.joints) - set(joints)):
                _say(f"warning: {trajectory.source}: left out {', '.join(sorted(extra))}.")
            pieces = _pieces(trajectory, joints, period, arguments)
            if short := sum(len(frames) < shortest for frames in pieces):
                _say(f"warning: {trajectory.source}: left out {short} of under {shortest} frames.")
            name = Path(path).stem if arguments.names else None
            episodes += [Episode(frames, name) for frames in pieces if len(frames) >= shortest]
    if not episodes:
        raise InputError(
            f"No episode has the {shortest} frames that order {shortest - 1} needs, at "
            f"{1 / period:g} frames a second. Check --orders, --rate, --joints and --still."
        )
    return episodes, {"joints": joints, "period": period}


def _pieces(
    trajectory: Trajectory, joints: list[str], period: float, arguments: argparse.Namespace
) -> list[Array]:
    if usual_period(trajectory.times) > 10 * period:
        raise InputError(
            f"{trajectory.source} has a reading every {usual_period(trajectory.times):g} s, far "
            f"too few for {1 / period:g} frames a second. Check its unit of time, or lower --rate."
        )
    stretches = resample(trajectory.times, trajectory.of(joints), period)
    if len(stretches) != 1:
        _say(f"warning: {trajectory.source}: gaps leave {len(stretches)} whole stretches.")
    if not (trajectory.from_bag or arguments.split):
        return stretches
    movements, ended = Movements(period, arguments.still), []
    for frames in stretches:
        ended += [*map(movements.add, frames), movements.cut()]
    pieces = [frames for frames in ended if frames is not None]
    if not pieces:
        _say(f"warning: {trajectory.source}: no joint moves by more than {arguments.still:g}.")
    return pieces


def _table(report: dict[str, Any]) -> str:
    lines = [
        f"Episodes: {report['episodes']}. Joints: {len(report['joints'])}. "
        f"Frames: {report['frames']}, at {1 / report['period']:g} a second.",
        "order  bits a frame  importance-sampled  effective samples",
    ]
    for each in report["orders"]:
        sampled = each["importance_sampled"]
        lines.append(
            f"{each['order']:5}  {each['bits']:12.2f}  {sampled['bits']:18.2f}"
            f"  {sampled['effective_sample_size']:17.0f}"
        )
    return "\n".join(lines)


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(word.strip() for word in text.split(",")))


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
