"""Whole motions, by name. A short history cannot tell how long a pause lasts, or when it ends."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.episodes.arrays import Array

MOST_MOTIONS = 64
MOST_KEYFRAMES = 256
TOLERANCE = 0.3
"""How far a performance may stray from a motion, as a share of how far it travels."""
SPEEDS = np.geomspace(0.8, 1.25, 9)
OUTLINE = np.linspace(0, 1, 32)
LEAD = 0.03
"""Stillness before a motion is what stays within this share of its reach."""
MARGIN = 25
"""Frames of that stillness are kept, since a slow start hides in it."""


@stored("motion")
@dataclass
class Motion:
    name: str
    keyframes: Array
    frames: int
    performances: int = 1

    @cached_property
    def outline(self) -> Array:
        return _sample(_trimmed(self.keyframes), OUTLINE)

    @cached_property
    def duration(self) -> float:
        return len(_trimmed(self.keyframes)) / len(self.keyframes) * self.frames

    def reaches(self, distance: float) -> float:
        """The frame at which it is first this far from its start."""
        keyframe = int((_away(self.keyframes) >= distance).argmax())
        return keyframe / len(self.keyframes) * self.frames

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


@stored("repertoire")
@dataclass
class Repertoire:
    motions: list[Motion] = field(default_factory=list)
    """The one performed last comes last."""
    named: int = 0

    def learn(self, episode: Array, name: str | None) -> str:
        """The name of the motion that the episode performs, which is new if none is like it."""
        frames = _trimmed(episode, MARGIN)
        keyframes = _sample(frames, np.linspace(0, 1, min(len(frames), MOST_KEYFRAMES)))
        performed = Motion("", keyframes.astype(np.float32), len(frames))
        name = name or self._alike(performed)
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
        performed.name, performed.performances = name, earlier + 1
        self.motions.append(performed)
        return name

    def recognise(self, start: Array) -> Recognition | None:
        """The motion that begins like `start`, at any of the `SPEEDS`."""
        if not self.motions:
            return None
        start = start[_onset(start) :]
        ages = np.linspace(0, len(start) - 1, min(len(start), 12)).round().astype(int)
        seen = start[ages]
        allowed = TOLERANCE * float(_distance(seen, seen[:1]))
        # Where a motion sets off is lost in noise. Where it has come half this far is not.
        away = _away(start)
        halfway = (away >= away.max() / 2).argmax()
        step = max(0.5, len(start) / 60)
        speeds, shifts = (each.ravel() for each in np.meshgrid(SPEEDS, step * np.arange(-4, 5)))
        fits = []
        for motion in self.motions:
            delays = motion.reaches(away.max() / 2) - speeds * halfway + shifts
            ends = motion.at((speeds * ages[-1] + delays)[:, None])
            if _distance(ends, seen[-1:]).min() < 2 * allowed:
                fits.append((*motion.fit(seen, ages, speeds, delays), motion))
        fits.sort(key=lambda fit: fit[0])
        if not fits or fits[0][0] >= allowed:
            return None
        error, speed, delay, motion = fits[0]
        certain = len(fits) == 1 or fits[1][0] > 2 * error + allowed / 10
        # A small error in the speed grows over the rest of the motion, so look closer.
        changes, shifts = (each.ravel() for each in np.meshgrid(*[np.linspace(-1, 1, 15)] * 2))
        changes = 0.06 * changes
        delays = delay + step * shifts - changes * ages.mean()
        _, speed, delay = motion.fit(seen, ages, speed + changes, delays)
        return Recognition(motion, speed, speed * float(ages[-1]) + delay, certain)

    def _alike(self, performed: Motion) -> str | None:
        """Each joint must agree: a nod and a shake of the head may share all the others."""
        travels = np.sqrt(((performed.outline - performed.outline[0]) ** 2).mean(axis=0))
        allowed = TOLERANCE * (travels + travels.max() / 5) + 1e-12
        errors = {
            motion.name: (((motion.outline - performed.outline) / allowed) ** 2).mean(axis=0).max()
            for motion in self.motions
            if 0.6 < motion.duration / performed.duration < 1.6
        }
        best = min(errors, key=errors.__getitem__, default=None)
        return best if best and errors[best] <= 1 else None


def _away(frames: Array) -> Array:
    return np.asarray(np.linalg.norm(frames - frames[0], axis=1))


def _onset(frames: Array) -> int:
    """The last frame of the stillness that the frames begin with."""
    away = _away(frames)
    return max(int((away > LEAD * away.max()).argmax()) - 1, 0)


def _trimmed(frames: Array, margin: int = 0) -> Array:
    return frames[max(_onset(frames) - margin, 0) : len(frames) - _onset(frames[::-1])]


def _sample(frames: Array, phases: Array) -> Array:
    places = np.clip(phases, 0, 1) * (len(frames) - 1)
    before = places.astype(int)
    after = np.minimum(before + 1, len(frames) - 1)
    steps = frames[after] - frames[before]
    return np.asarray(frames[before] + (places - before)[..., None] * steps)


def _distance(paths: Array, path: Array) -> Array:
    return np.asarray(np.sqrt(((paths - path) ** 2).mean(axis=(-2, -1))))
