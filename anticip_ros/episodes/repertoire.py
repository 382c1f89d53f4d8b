"""Whole motions, by name. A short history cannot tell how long a pause lasts, or when it ends."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from anticip_ros.episodes.arrays import Array

MOST_MOTIONS = 64
MOST_KEYFRAMES = 256
TOLERANCE = 0.3
"""How far a performance may stray from a motion, as a share of how far it travels."""
SPEEDS = np.geomspace(0.8, 1.25, 9)
OUTLINE = np.linspace(0, 1, 32)
LEAD = 0.03
"""Stillness before a motion is what stays within this share of its reach."""


@dataclass
class Motion:
    name: str
    keyframes: Array
    frames: int
    performances: int = 1

    @cached_property
    def outline(self) -> Array:
        return _sample(self.keyframes, OUTLINE)

    def at(self, frames: Array) -> Array:
        return _sample(self.keyframes, frames / max(self.frames - 1, 1))

    def fit(
        self, seen: Array, ages: Array, speeds: Array, delays: Array
    ) -> tuple[float, float, float]:
        """The error, speed and delay of the pair of these that best fits the frames `seen`."""
        errors = _distance(self.at(speeds[:, None] * ages + delays[:, None]), seen)
        best = errors.argmin()
        return float(errors[best]), float(speeds[best]), float(delays[best])


@dataclass(frozen=True)
class Recognition:
    motion: Motion
    speed: float
    position: float
    """The frame of the motion that the start has reached."""
    certain: bool
    """Whether no other motion begins like this."""


@dataclass
class Repertoire:
    motions: list[Motion] = field(default_factory=list)
    """The one performed last comes last."""
    named: int = 0

    def learn(self, episode: Array, name: str | None) -> str:
        """The name of the motion that the episode performs, which is new if none is like it."""
        frames = episode[_onset(episode) : len(episode) - _onset(episode[::-1])]
        if len(frames) < 2:
            frames = episode
        name = name or self._alike(frames)
        while name is None:
            self.named += 1
            if all(motion.name != f"motion_{self.named}" for motion in self.motions):
                name = f"motion_{self.named}"
        earlier = sum(motion.performances for motion in self.motions if motion.name == name)
        self.motions = [motion for motion in self.motions if motion.name != name]
        if len(self.motions) == MOST_MOTIONS:
            # Some room always goes to newcomers, or a full repertoire could never change.
            older = self.motions[: -MOST_MOTIONS // 4]
            del self.motions[int(np.argmin([motion.performances for motion in older]))]
        keyframes = _sample(frames, np.linspace(0, 1, min(len(frames), MOST_KEYFRAMES)))
        self.motions.append(Motion(name, keyframes.astype(np.float32), len(frames), earlier + 1))
        return name

    def recognise(self, start: Array) -> Recognition | None:
        """The motion that begins like `start`, at any of the `SPEEDS`."""
        if not self.motions:
            return None
        start = start[_onset(start) :]
        ages = np.linspace(0, len(start) - 1, min(len(start), 12)).round().astype(int)
        seen = start[ages]
        allowed = TOLERANCE * _travel(seen)
        # The onset of a whole motion is found later than that of its first few frames.
        step = max(0.5, len(start) / 60)
        speeds, delays = (each.ravel() for each in np.meshgrid(SPEEDS, step * np.arange(-12, 4)))
        fits = []
        for motion in self.motions:
            ends = motion.at((speeds * ages[-1] + delays)[:, None])
            if _distance(ends, seen[-1:]).min() < 2 * allowed:
                fits.append((*motion.fit(seen, ages, speeds, delays), motion))
        fits.sort(key=lambda fit: fit[0])
        if not fits or fits[0][0] >= allowed:
            return None
        error, speed, delay, motion = fits[0]
        certain = len(fits) == 1 or fits[1][0] > max(2 * error, allowed / 2)
        # A small error in the speed grows over the rest of the motion, so look closer.
        changes, shifts = (each.ravel() for each in np.meshgrid(*[np.linspace(-1, 1, 15)] * 2))
        changes = 0.06 * changes
        delays = delay + step * shifts - changes * ages.mean()
        _, speed, delay = motion.fit(seen, ages, speed + changes, delays)
        return Recognition(motion, speed, speed * float(ages[-1]) + delay, certain)

    def _alike(self, frames: Array) -> str | None:
        outline = _sample(frames, OUTLINE)
        errors = {
            motion.name: float(_distance(motion.outline, outline))
            for motion in self.motions
            if 0.6 < motion.frames / len(frames) < 1.6
        }
        best = min(errors, key=errors.__getitem__, default=None)
        return best if best and errors[best] <= TOLERANCE * _travel(outline) else None


def _onset(frames: Array) -> int:
    """The last frame of the stillness that the frames begin with."""
    away = np.linalg.norm(frames - frames[0], axis=1)
    return max(int((away > LEAD * away.max()).argmax()) - 1, 0)


def _sample(frames: Array, phases: Array) -> Array:
    places = np.clip(phases, 0, 1) * (len(frames) - 1)
    before = places.astype(int)
    after = np.minimum(before + 1, len(frames) - 1)
    steps = frames[after] - frames[before]
    return np.asarray(frames[before] + (places - before)[..., None] * steps)


def _distance(paths: Array, path: Array) -> Array:
    return np.asarray(np.sqrt(((paths - path) ** 2).mean(axis=(-2, -1))))


def _travel(path: Array) -> float:
    return float(_distance(path, path[:1]))
