"""Where one movement ends and the next begins."""

import numpy as np

from anticip_ros.episodes.arrays import Array

STILL = 0.02
"""Radians or metres within which a joint counts as not moving."""
REST = 1.0
"""Seconds of stillness that end a movement."""
LEAD_FRAMES = 12
LONGEST_MOVEMENT = 750
"""Frames. A longer one is cut, so that a robot that never rests learns too."""


class Movements:
    """Cuts a stream of frames into movements: from just before one starts, into the rest after."""

    def __init__(self, period: float, still: float = STILL, rest: float = REST) -> None:
        self._still, self._rest = still, max(round(rest / period), 1)
        self.frames: list[Array] = []
        """Of the movement under way, or the last few of a rest."""
        self.moving = False
        self._anchor: Array = np.zeros(0)
        self._still_for = 0

    def add(self, frame: Array) -> Array | None:
        """The movement that this frame ends, if any."""
        if not self.frames:
            self._anchor = frame
        self.frames.append(frame)
        self._still_for += 1
        # The first frame is as noisy as any, so a resting pose is the mean of several.
        if np.abs(frame - self._anchor).max() > self._still:
            self._anchor, self._still_for, self.moving = frame, 0, True
        elif not self.moving and self._still_for < LEAD_FRAMES:
            self._anchor = np.mean(self.frames, axis=0)
        ended = None
        if self.moving and (self._still_for >= self._rest or len(self.frames) >= LONGEST_MOVEMENT):
            ended, self.moving = np.array(self.frames), self._still_for < self._rest
            self._still_for = 0
        if ended is not None or not self.moving:
            del self.frames[:-LEAD_FRAMES]
        return ended

    def cut(self) -> Array | None:
        """The stream has broken off. Returns the movement that was under way, if any."""
        ended = np.array(self.frames) if self.moving else None
        self.frames, self.moving, self._still_for = [], False, 0
        return ended
