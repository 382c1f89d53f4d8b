"""The scenarios. Each has a world, a referee, and an ordinary config in configs/ for the robot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from anticip_ros.sim.approaches import ApproachReferee
from anticip_ros.sim.arena import Arena
from anticip_ros.sim.chamber import FEEDER, LEVER, ChamberReferee
from anticip_ros.sim.referee import Referee
from anticip_ros.sim.world import World


@dataclass(frozen=True)
class Scenario:
    task: str
    world: World
    referee: Callable[[Arena, int], Referee]
    trials: int
    """Fixed beforehand: a run does not stop because it is going well."""


HALL = Arena(
    (
        (-1.2, -1.8),
        (1.2, -1.8),
        (2.2, -0.8),
        (2.2, 0.8),
        (1.2, 1.8),
        (-1.2, 1.8),
        (-2.2, 0.8),
        (-2.2, -0.8),
    )
)
CHAMBER = Arena(((-1.0, -0.8), (2.1, -0.8), (2.1, 0.8), (-1.0, 0.8)))

SCENARIOS = {
    "bumper": Scenario(
        "A robot cruises in a walled arena, and every bump is punished.",
        World("arena.sdf.jinja", HALL, {"scan": 5, "odom": 5}, ("bumper",)),
        ApproachReferee,
        trials=60,
    ),
    "feeder": Scenario(
        "A lamp announces food that stays only briefly, and waiting at the feeder costs.",
        World("chamber.sdf.jinja", CHAMBER, {"camera": 5}, places={"feeder": FEEDER}),
        partial(ChamberReferee, lever=False),
        trials=60,
    ),
    "two_step": Scenario(
        "After the lamp, the robot must push a lever and then go to the feeder.",
        World(
            "chamber.sdf.jinja",
            CHAMBER,
            {"camera": 5},
            ("lever",),
            {"feeder": FEEDER, "lever": LEVER},
        ),
        partial(ChamberReferee, lever=True),
        trials=100,
    ),
}
