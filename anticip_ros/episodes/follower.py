"""Follows a robot's joints as they move: predicts, recognises and learns. It knows no ROS."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from anticip_ros.episodes.arrays import Array, check_history, check_joints
from anticip_ros.episodes.learner import FAMILIAR
from anticip_ros.episodes.model import EpisodeModel
from anticip_ros.episodes.movements import REST, STILL, Movements
from anticip_ros.episodes.sampling import Sampler, by_name, checked_time

UNFAMILIAR = "motion/unfamiliar"
LISTENING = 1.0
"""Seconds for which a new model collects the names of joints."""
LOOK_PERIOD = 0.1
"""Seconds between two looks at what a movement is."""
RECOGNITION_TIME = 4.0
NOVELTY_TIME = 0.3


def begins(motion: str) -> str:
    return f"motion/{motion}/begins"


@dataclass
class News:
    """What one reading has brought."""

    frames: int = 0
    events: list[str] = field(default_factory=list)
    novelty: float | None = None
    bits: float | None = None
    """The predictive information of a movement that has ended."""


class Follower:
    """The model's `metadata` gives the `period` of its frames, and its `joints` if known."""

    def __init__(self, model: EpisodeModel, still: float = STILL, rest: float = REST) -> None:
        self.model, self.learning = model, True
        self.period: float = model.metadata["period"]
        self._movements = Movements(self.period, still, rest)
        self._recent: deque[Array] = deque(
            maxlen=model.shortest_episode + math.ceil(NOVELTY_TIME / self.period)
        )
        self._sampler: Sampler | None = None
        self._heard: set[str] = set()
        self._first_heard = math.inf
        self._since_look = 0
        self._candidate: str | None = None
        self._recognised = self._reported = False

    @property
    def joints(self) -> list[str]:
        return list(self.model.metadata.get("joints", ()))

    @property
    def time(self) -> float:
        """Of the last frame."""
        return self._sampler.time if self._sampler else -math.inf

    @property
    def silent_joints(self) -> list[str]:
        if not self._sampler:
            return self.joints
        return [self.joints[joint] for joint in np.flatnonzero(self._sampler.silent)]

    def feed(self, time: float, names: Sequence[str], positions: Sequence[float]) -> News:
        time, news = checked_time(time), News()
        if not self.joints:
            self._listen(time, names, positions)
            return news
        self._sampler = self._sampler or Sampler(len(self.joints), self.period)
        for frame in self._sampler.feed(time, by_name(self.joints, names, positions)):
            if frame is None:
                news.bits = self.break_off()
                continue
            news.frames += 1
            self._recent.append(frame)
            if (ended := self._movements.add(frame)) is not None:
                news.bits = self._finish(ended)
            elif self._movements.moving:
                self._look(news)
        return news

    def prediction(self, steps: int) -> Array | None:
        """The frames after `time`."""
        if not self.model.size or len(self._recent) < self.model.history:
            return None
        return self.model.predict(np.array(self._recent), steps)

    def break_off(self) -> float | None:
        """What comes next does not follow on. Returns the bits of the movement that this ends."""
        self._recent.clear()
        ended = self._movements.cut()
        return None if ended is None else self._finish(ended)

    def _listen(self, time: float, names: Sequence[str], positions: Sequence[float]) -> None:
        readings = zip(names, positions, strict=False)
        if heard := self._heard.union(name for name, at in readings if math.isfinite(at)):
            check_joints(len(heard), "the readings")
            check_history(self.model.shortest_episode - 1, len(heard))
            self._heard, self._first_heard = heard, min(self._first_heard, time)
        if time >= self._first_heard + LISTENING:
            self.model.metadata["joints"] = sorted(self._heard)

    def _look(self, news: News) -> None:
        self._since_look += 1
        if self._since_look * self.period < LOOK_PERIOD or len(self._recent) < self.model.history:
            return
        self._since_look = 0
        news.novelty = self.model.novelty(np.array(self._recent)) if self.model.size else math.inf
        if news.novelty > FAMILIAR and not self._reported:
            self._reported = True
            news.events.append(UNFAMILIAR)
        frames = self._movements.frames
        if not self._recognised and len(frames) * self.period < RECOGNITION_TIME:
            earlier, self._candidate = self._candidate, self.model.recognise(np.array(frames))
            if earlier and earlier == self._candidate:
                self._recognised = True
                news.events.append(begins(earlier))

    def _finish(self, movement: Array) -> float | None:
        # A movement that was only cut for its length does not begin again.
        self._recognised = self._movements.moving
        self._candidate, self._reported = None, False
        if len(movement) < self.model.shortest_episode:
            return None
        if self.learning:
            return self.model.learn(movement).bits
        return self.model.score(movement) if self.model.size else None
