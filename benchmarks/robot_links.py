"""The links from robots' bags with no config, and how many two healthy runs have in common.

python -m benchmarks.robot_links FOLDER...    # each holds the bags of one robot
python -m benchmarks.robot_links --robots 30 [--seed 500]
"""

import argparse
from pathlib import Path

from anticip_ros import Anticipator
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.runtime.recorded import learn
from anticip_ros.storage.recordings import read_episodes
from benchmarks.generated_robots import Robot
from benchmarks.watchdog import LEARNING_SECONDS, perceived

MOTIONS = ("forward", "backward", "stop", "left", "right", "straight")


def model_of(episodes):
    learn(model := Anticipator(), episodes)
    return model


def model_of_folder(folder):
    return model_of(read_episodes(sorted(folder.iterdir()), PerceptionConfig()))


def links_of(model):
    return {(link.cause, link.effect): link for link in model.links()}


def calibration_error(model):
    bins = model.calibration()
    total = sum(each.count for each in bins)
    return sum(each.count * abs(each.predicted - each.observed) for each in bins) / (total or 1)


def shared_links(seed):
    """The share of the longer list that the other run has too."""
    robot = Robot.draw(seed)
    runs = (perceived(None, robot, (seed, run), LEARNING_SECONDS) for run in range(2))
    first, second = (links_of(model_of([run])).keys() for run in runs)
    return len(first & second) / max(len(first), len(second))


def table_of(folders):
    yield f"| | {' | '.join(MOTIONS)} | Other links to motion | Calibration error |"
    yield "|---" * (len(MOTIONS) + 3) + "|"
    for folder in folders:
        links = links_of(model := model_of_folder(folder))
        own = [links.pop((f"cmd_vel/{name}", f"odom/{name}"), None) for name in MOTIONS]
        cells = (f"{each.delay:.2f} s, {each.probability:.2f}" if each else "" for each in own)
        others = sum(effect.rpartition("/")[2].rstrip(")") in MOTIONS for _, effect in links)
        scored = sum(each.count for each in model.calibration())
        error = f"{calibration_error(model):.3f} in {scored} trials"
        yield f"| {folder.name} | {' | '.join(cells)} | {others} | {error} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--robots", type=int, default=0)
    parser.add_argument("--seed", type=int, default=500, help="the first robot's seed")
    arguments = parser.parse_args()
    if arguments.folders:
        print("\n".join(table_of(arguments.folders)))
    if arguments.robots:
        shares = [shared_links(arguments.seed + number) for number in range(arguments.robots)]
        print(
            f"Links that two runs share: {sum(shares) / len(shares):.0%} on average, and"
            f" {min(shares):.0%} at worst. At least 90% for {sum(each >= 0.9 for each in shares)}"
            f" of {len(shares)} robots."
        )


if __name__ == "__main__":
    main()
