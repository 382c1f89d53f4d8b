"""A Gazebo world: its template, its floor plan, and the sensors that the robot carries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from anticip_ros.sim.arena import ROBOT_RADIUS, Arena, Point, Pose

STEPS_PER_TICK = 2
"""A step is what Gazebo does on one message from the referee."""
PHYSICS_STEPS_PER_STEP = 2
# Simulated seconds in a real one. The limit holds Gazebo back until the referee pauses it.
TOP_SPEED = 60
WATCHING_SPEED = 3


@dataclass(frozen=True)
class World:
    template: str
    arena: Arena
    sensors: Mapping[str, float]
    """Messages a second, by topic."""
    switches: tuple[str, ...] = ()
    """Contact sensors, which speak only while something touches them."""
    places: Mapping[str, Point] = field(default_factory=dict)
    ticks_per_second: int = 5
    """The rate of /clock. The cost of a run is in proportion to it."""

    def sdf(self, start: Pose, gui: bool = False) -> str:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent / "worlds"),
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template(self.template).render(
            arena=self.arena,
            sensors=self.sensors,
            switches=self.switches,
            places=self.places,
            start=start,
            gui=gui,
            robot_radius=ROBOT_RADIUS,
            ticks_per_second=self.ticks_per_second,
            physics_step=1 / (self.ticks_per_second * STEPS_PER_TICK * PHYSICS_STEPS_PER_STEP),
            step_length=PHYSICS_STEPS_PER_STEP,
            top_speed=WATCHING_SPEED if gui else TOP_SPEED,
        )
