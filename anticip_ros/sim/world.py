"""A Gazebo world: its template, its floor plan, and the sensors that the robot carries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from anticip_ros.sim.arena import ROBOT_RADIUS, Arena, Point, Pose

TICKS_PER_SECOND = 10
STEPS_PER_TICK = 2
"""A step is what Gazebo does on one message from the referee."""
PHYSICS_STEP = 0.025
# Simulated seconds in a real one. Before Jetty, a paused Gazebo with no limit takes a whole core.
TOP_SPEED = 100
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
            ticks_per_second=TICKS_PER_SECOND,
            physics_step=PHYSICS_STEP,
            step_length=round(1 / (TICKS_PER_SECOND * STEPS_PER_TICK * PHYSICS_STEP)),
            top_speed=WATCHING_SPEED if gui else TOP_SPEED,
        )
