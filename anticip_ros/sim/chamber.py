"""The referee and the apparatus of `feeder` and `two_step`: a trial is one lighting of the lamp."""

import math
from collections.abc import Collection

from anticip_ros.sim.arena import Arena, Pose
from anticip_ros.sim.referee import Reaction, Referee

HOME = (0.0, 0.0)
FEEDER = (1.2, 0.0)
LEVER = (-0.5, 0.0)
"""Where the robot is when it touches the lever."""
REACH = 0.2
"""Metres within which the robot is at a place."""

# Seconds.
BETWEEN_LAMPS = (14.0, 20.0)
LAMP_LIT = 2.0
LEVER_LIVE = 4.0
FOOD_DELAY = 3.3
FOOD_STAYS = 1.2
"""Less than the way from home to the feeder takes."""
WAITING_CHARGE = 1.0
"""Each of these at the feeder pulses `waiting`."""
AT_REST = 0.6


class ChamberReferee(Referee):
    """A success is at home when the lamp lights, and at the feeder while the food is there.

    The lamp brings the food by itself or, with `lever`, only if the lever is pushed after it.
    The lamp keeps its own random schedule, whatever the robot does.
    """

    def __init__(self, arena: Arena, seed: int, lever: bool) -> None:
        super().__init__(arena, seed)
        self.signals = ("eaten", "waiting", "click") if lever else ("eaten", "waiting")
        self._needs_lever = lever
        self._next_lamp: float | None = None
        self._lamp = self._food = -math.inf
        self._is_open = self._was_home = False
        self._showing = {"lamp": False, "food": False}
        self._next_charge = WAITING_CHARGE
        self._rest = (Pose(*HOME, 0.0), math.inf)

    def starting_pose(self) -> Pose:
        return Pose(*HOME, 0.0)

    def watch(self, time: float, pose: Pose, touched: Collection[str]) -> Reaction:
        self._path.append((pose.x, pose.y))
        at_feeder = pose.distance(FEEDER) < REACH
        signals = []
        self._light_lamp_if_due(time, pose)
        if self._is_open and self._food == math.inf and "lever" in touched:
            self._food = time + FOOD_DELAY
            signals.append("click")
        if self._is_open:
            if at_feeder and time >= self._food:
                signals.append("eaten")
                self._close(time, "ate" if self._was_home else "ate, but set off before the lamp")
            elif time >= self._food + FOOD_STAYS:
                self._close(time, "missed the food")
            elif self._food == math.inf and time >= self._lamp + LEVER_LIVE:
                self._close(time, "left the lever alone")
        if self._is_charged(time, at_feeder):
            signals.append("waiting")
        orders = self._show(
            lamp=time < self._lamp + LAMP_LIT, food=self._is_open and time >= self._food
        )
        if self._has_drifted(time, pose) and not at_feeder:
            orders.append("robot_home")
        return Reaction(tuple(orders), tuple(signals))

    def _light_lamp_if_due(self, time: float, pose: Pose) -> None:
        if self._next_lamp is None:
            self._next_lamp = time + self._random.uniform(*BETWEEN_LAMPS)
        if time >= self._next_lamp:
            self._next_lamp, self._lamp = None, time
            self._food = math.inf if self._needs_lever else time + FOOD_DELAY
            self._is_open, self._was_home = True, pose.distance(HOME) < REACH

    def _close(self, time: float, outcome: str) -> None:
        self._is_open = False
        self._judge(outcome == "ate", outcome, self._lamp, time)

    def _is_charged(self, time: float, at_feeder: bool) -> bool:
        is_due = at_feeder and time >= self._next_charge
        if is_due or not at_feeder:
            self._next_charge = time + WAITING_CHARGE
        return is_due

    def _show(self, **wanted: bool) -> list[str]:
        changed = [name for name in wanted if wanted[name] != self._showing[name]]
        self._showing = wanted
        return [f"{name}_{'on' if wanted[name] else 'off'}" for name in changed]

    def _has_drifted(self, time: float, pose: Pose) -> bool:
        """Timed moves do not return exactly, so a robot at rest is put back on its mark."""
        resting_pose, since = self._rest
        if math.dist(pose, resting_pose) > 0.005:
            self._rest = (pose, time)
        elif time - since >= AT_REST:
            self._rest = (pose, math.inf)
            return math.dist(pose, self.starting_pose()) > 0.02
        return False
