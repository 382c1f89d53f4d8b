"""One run of a scenario and the processes that make it, for `anticip demo` and the launch file."""

import json
import signal
import sys
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

import yaml

from anticip_ros.errors import InputError, not_found
from anticip_ros.nodes.isolation import isolated_environment
from anticip_ros.sim.installation import GAZEBO_ENVIRONMENT, bridge_command, check_installation
from anticip_ros.sim.processes import Process
from anticip_ros.sim.scenarios import SCENARIOS
from anticip_ros.sim.topics import BRIDGE_CONFIG, CONFIGS

MOST_TRIALS = 10_000
LARGEST_SEED = 2**31 - 1
MODEL_FILE = "robot.model"

HELP = {
    "scenario": f"one of {', '.join(SCENARIOS)}",
    "seed": "varies the world, the sensor noise and the robot's exploration",
    "trials": "how many trials to run, if not the scenario's own number",
    "output": "a new folder for the results, if not one in anticip_demo/",
    "control": "a robot that neither learns nor explores",
    "record": "also record a bag",
    "gui": "show Gazebo's window, at a speed that the eye can follow",
    "json": "print the result as JSON",
}


@dataclass(frozen=True)
class Run:
    scenario: str = "bumper"
    seed: int = 0
    trials: int | None = None
    control: bool = False
    record: bool = False
    gui: bool = False
    json: bool = False

    def __post_init__(self) -> None:
        if self.scenario not in SCENARIOS:
            raise not_found("scenario", self.scenario, SCENARIOS)
        if not 0 <= self.seed <= LARGEST_SEED:
            raise InputError(f"the seed must be from 0 to {LARGEST_SEED}, not {self.seed}.")
        if self.trials is not None and not 1 <= self.trials <= MOST_TRIALS:
            raise InputError(f"trials must be from 1 to {MOST_TRIALS}, not {self.trials}.")

    @classmethod
    def of_folder(cls, folder: Path) -> "Run":
        return cls(**json.loads((folder / "run.json").read_text()))

    def prepare(self, output: Path | None) -> tuple[Path, list[Process]]:
        """Fills a new folder with the run's inputs. The run is over when the last process ends."""
        check_installation(self.gui, self.record)
        folder = _new_folder(output, self.scenario)
        scenario = SCENARIOS[self.scenario]
        start = scenario.referee(scenario.world.arena, self.seed).starting_pose()
        (folder / "run.json").write_text(json.dumps(asdict(self)))
        (folder / "config.yaml").write_text((CONFIGS / f"{self.scenario}.yaml").read_text())
        referee = [sys.executable, "-m", "anticip_ros.sim.session", str(folder)]
        learns = not self.control
        model = str(folder / MODEL_FILE) if learns else ""
        processes = [
            *simulator(scenario.world.sdf(start, self.gui), folder, self.seed, self.gui),
            nodes(folder, model=model, learning=learns, explore=learns, seed=self.seed),
            Process("referee", referee, speaks=True),
        ]
        isolation = isolated_environment()
        shown = (name for name in ("ROS_DOMAIN_ID", "RMW_IMPLEMENTATION") if name in isolation)
        where = " ".join(f"{name}={isolation[name]}" for name in shown)
        print(f"Starting Gazebo, on this machine alone ({where}).", file=sys.stderr)
        return folder, [
            replace(each, environment={**each.environment, **isolation}) for each in processes
        ]


def nodes(folder: Path, **parameters: object) -> Process:
    """The robot's own, on simulated time and with the folder's config.yaml."""
    parameters |= {"config": str(folder / "config.yaml"), "use_sim_time": True}
    file = folder / "parameters.yaml"
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    command = [sys.executable, "-m", "anticip_ros.nodes", "--ros-args", "--params-file", str(file)]
    return Process("nodes", command)


def simulator(sdf: str, folder: Path, seed: int, gui: bool = False) -> list[Process]:
    """Gazebo and its bridge."""
    world = folder / "world.sdf"
    world.write_text(sdf)
    # Gazebo takes a seed of 0 to mean none. It has nothing to save, and can hang as it ends.
    server = ["gz", "sim", "-s", "-r", "--headless-rendering", "--seed", str(seed + 1), str(world)]
    window = Process("window", ["gz", "sim", "-g"], GAZEBO_ENVIRONMENT, signal.SIGKILL)
    return [
        Process("gazebo", server, GAZEBO_ENVIRONMENT, signal.SIGKILL),
        *([window] if gui else []),
        Process("bridge", bridge_command(BRIDGE_CONFIG)),
    ]


def _new_folder(output: Path | None, scenario: str) -> Path:
    folder = output or Path("anticip_demo", f"{scenario}_{datetime.now():%Y%m%d_%H%M%S}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already holds something. Name a new or empty output folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()
