"""The referee of `bumper`: a trial is one approach to a wall."""

import math
from collections.abc import Collection

from anticip_ros.sim.arena import Arena, Pose
from anticip_ros.sim.referee import Reaction, Referee

# Metres between the robot's shell and the nearest wall.
NEAR = 0.75
CLEAR = 0.85
SHORTEST_JOURNEY = 1.0
"""Metres. Circling on the edge of NEAR is no approach."""
LONGEST_TRIAL = 30.0
SAME_BUMP = 1.0
"""Seconds within which contacts are one bump."""


class ApproachReferee(Referee):
    """A success drives up to a wall from the open floor, and gets back to it untouched.

    Every bump fails a trial, and so does half a minute without a success.
    """

    def __init__(self, arena: Arena, seed: int) -> None:
        super().__init__(arena, seed)
        self._start: float | None = None
        self._last_contact = -math.inf
        self._was_clear = self._has_approached = self._has_travelled = False

    def starting_pose(self) -> Pose:
        uniform = self._random.uniform
        return Pose(uniform(-0.4, 0.4), uniform(-0.4, 0.4), uniform(-math.pi, math.pi))

    def watch(self, time: float, pose: Pose, touched: Collection[str]) -> Reaction:
        if self._start is None:
            self._start = time
        self._path.append((pose.x, pose.y))
        gap = self.arena.gap(pose)
        self._has_travelled |= pose.distance(self._path[0]) > SHORTEST_JOURNEY
        self._has_approached |= self._was_clear and gap < NEAR
        self._was_clear |= gap > CLEAR
        if outcome := self._outcome(time - self._start, time, gap, "bumper" in touched):
            self._judge(outcome == "turned away", outcome, self._start, time)
            self._start = time
            self._was_clear = self._has_approached = self._has_travelled = False
        return Reaction()

    def _outcome(self, duration: float, time: float, gap: float, touching: bool) -> str | None:
        if touching:
            is_new, self._last_contact = time - self._last_contact > SAME_BUMP, time
            if is_new:
                return "bumped"
        if self._has_approached and self._has_travelled and gap > CLEAR:
            return "turned away"
        return "got nowhere" if duration > LONGEST_TRIAL else None
