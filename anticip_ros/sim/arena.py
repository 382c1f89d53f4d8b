"""The floor plan that a world, its referee and its picture share. Metres and radians."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

ROBOT_RADIUS = 0.17
WALL_THICKNESS = 0.1

Point = tuple[float, float]


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    def distance(self, point: Point) -> float:
        return math.dist((self.x, self.y), point)


@dataclass(frozen=True)
class Wall:
    """A box with its centre at `x`, `y`, and the floor on its left."""

    x: float
    y: float
    yaw: float
    length: float
    thickness: float = WALL_THICKNESS

    def distance(self, pose: Pose) -> float:
        inward = (pose.y - self.y) * math.cos(self.yaw) - (pose.x - self.x) * math.sin(self.yaw)
        return inward - self.thickness / 2


@dataclass(frozen=True)
class Arena:
    """A convex room, so that a robot that drives straight at a wall is sure to hit one."""

    corners: tuple[Point, ...]
    """Anticlockwise."""
    pillars: tuple[Point, ...] = ()
    pillar_radius: float = 0.12

    @cached_property
    def walls(self) -> list[Wall]:
        ends = zip(self.corners, (*self.corners[1:], self.corners[0]), strict=True)
        return [
            Wall(
                (x0 + x1) / 2,
                (y0 + y1) / 2,
                math.atan2(y1 - y0, x1 - x0),
                math.hypot(x1 - x0, y1 - y0),
            )
            for (x0, y0), (x1, y1) in ends
        ]

    def gap(self, pose: Pose) -> float:
        """The distance between the robot's shell and the nearest wall."""
        return min(wall.distance(pose) for wall in self.walls) - ROBOT_RADIUS
