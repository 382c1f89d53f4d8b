"""The k-th order model of Zhang, "Higher-Order Predictive Information for Learning an Infinite
Stream of Episodes"."""

import os
from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anticip_ros.checks import checked_count, checked_number
from anticip_ros.codec import decode, encode, stored
from anticip_ros.episodes.arrays import Array, as_frames, check_history, windows
from anticip_ros.episodes.glitches import without_glitches
from anticip_ros.episodes.learner import Learner
from anticip_ros.episodes.order import ORDERS
from anticip_ros.episodes.predictor import Guess
from anticip_ros.episodes.repertoire import Repertoire
from anticip_ros.episodes.results import Estimate, Forecast, Lesson
from anticip_ros.errors import InputError
from anticip_ros.storage.model_file import read_model, write_model

KIND = "episodes"
CAPACITY = 4096
HORIZON = 8
"""The frames that follow in one edge. Longer predictions chain them."""
SMALLEST_BATCH, LARGEST_BATCH = 32, 256
MOST_STEPS = 100_000
WIDEST_RANGE = 1e15
"""Of a move over the model's errors. Squared and summed, it must fit single precision."""
LONGEST_NAME = 180
"""Of a motion. It leaves room for the rest of its event's name."""


@stored("episode model", "_history _capacity episodes _origin metadata _repertoire _learner")
class EpisodeModel:
    """Learns evenly sampled trajectories for life, in `capacity` hyperedges.

    `history` is how many past frames a prediction rests on. Without it the model chooses, up to 8.

    >>> time = np.arange(400)[:, None]
    >>> wave = np.sin(time / [5, 8])
    >>> model = EpisodeModel(history=4)
    >>> model.learn(wave[:300], name="wave").motion
    'wave'
    >>> bool(np.abs(model.predict(wave[:350], steps=5) - wave[350:355]).max() < 0.01)
    True
    """

    def __init__(self, history: int | None = None, capacity: int = CAPACITY) -> None:
        if history is not None:
            check_history(history, joints=1)
        self._history = history and int(history)
        self._capacity = checked_count("capacity", capacity, 2 * SMALLEST_BATCH, 100_000)
        self._learner: Learner | None = None
        self._repertoire = Repertoire()
        # Frames are kept relative to the first, so that single precision is enough.
        self._origin: Array = np.zeros(0)
        self.episodes = 0
        self.metadata: dict[str, Any] = {}
        """Saved with the model. `joints` and `period` say what its frames are."""

    @property
    def history(self) -> int:
        """How many past frames it uses now."""
        if self._history or not self._learner:
            return self._history or 1
        return max(self._learner.edge_order, self._learner.linear.order)

    @property
    def shortest_episode(self) -> int:
        return self._lags + 1

    @property
    def size(self) -> int:
        """The number of hyperedges."""
        return len(self._learner.edges) if self._learner else 0

    @property
    def motions(self) -> dict[str, int]:
        """How often each motion of the repertoire was performed."""
        return {motion.name: motion.performances for motion in self._repertoire.motions}

    def learn(self, episode: ArrayLike, name: str | None = None) -> Lesson:
        """Score an array [time, joints], then learn it. `name` names the motion it performs."""
        if name is not None and not (isinstance(name, str) and 0 < len(name) <= LONGEST_NAME):
            raise InputError(
                f"A motion's name is text of 1 to {LONGEST_NAME} characters, not {name!r:.60}."
            )
        frames = self._frames(episode, "the episode", self.shortest_episode)
        frames = without_glitches(frames, self._learner.linear.spread.max() if self._learner else 0)
        if not self._learner:
            check_history(self._lags, frames.shape[1])
            self._origin, frames = frames[0], frames - frames[0]
        pasts, futures, known = self._samples(frames)
        whole = np.arange(len(pasts)) >= self._lags - self.history
        # Drawn by frame, so that models of every order measure against the same P(next).
        tickets = np.random.default_rng(self.episodes).random(len(frames))[-len(pasts) :]
        bits, done = 0.0, 0
        if not self._learner:
            done = SMALLEST_BATCH
            self._learner = Learner.begin(pasts[:done], futures[:done], self._history is None)
            self._learner.remember(futures[:done, 0], tickets[:done])
        while done < len(pasts):
            rows = slice(done, done + int(np.clip(self.size // 4, SMALLEST_BATCH, LARGEST_BATCH)))
            unseen = known[rows].copy()
            if done:
                unseen[:HORIZON, 1:] = False
            batch = pasts[rows], futures[rows], known[rows], unseen, whole[rows]
            bits += float(self._learner.learn(*batch, self._capacity).sum())
            self._learner.remember(futures[rows, 0], tickets[rows])
            done = rows.stop
        self.episodes += 1
        return Lesson(bits / len(pasts), self._repertoire.learn(frames, name))

    def predict(self, recent: ArrayLike, steps: int = 1) -> Array:
        """The next `steps` frames after the last `history` of `recent`."""
        return self._path(self._chain(recent, steps))[:steps]

    def forecast(self, recent: ArrayLike, steps: int = 1, coverage: float = 0.9) -> Forecast:
        """The prediction, with intervals that have held a share `coverage` of unseen values."""
        coverage = checked_number("coverage", coverage, 1e-6, 0.999999)
        chain, learner = self._chain(recent, steps), self._learned()
        blind = NormalDist().inv_cdf((1 + coverage) / 2) * learner.linear.spread
        margins, carried = [], 0.0
        for guess in chain:
            multiples = learner.calibration.margins(guess.situation[0], coverage)
            own = guess.scale[0] * multiples[:, None]
            # Errors add up along the chain, until they are those of knowing nothing.
            margins.append(np.minimum(own + carried, np.maximum(own, blind)))
            carried = margins[-1][-1]
        mean, margin = self._path(chain)[:steps], np.concatenate(margins)[:steps]
        return Forecast(mean, mean - margin, mean + margin)

    def recognise(self, start: ArrayLike) -> str | None:
        """The name of the one known motion that begins with these frames, if there is one."""
        found = self._repertoire.recognise(self._frames(start, "the start", 1))
        return found.motion.name if found and found.certain else None

    def continue_motion(self, start: ArrayLike) -> Array:
        """The rest of the known motion that best fits `start`, at the speed of `start`."""
        frames = self._frames(start, "the start", 2)
        if not (found := self._repertoire.recognise(frames)):
            raise InputError(
                "No known motion begins like this. Give more of its start, or use predict(). "
                f"Known: {', '.join(self.motions) or 'none'}"
            )
        left = max(int((found.motion.frames - 1 - found.position) / found.speed) + 1, 0)
        ahead = np.arange(left + 1)
        path = found.motion.at(found.position + found.speed * ahead)
        joined = path + (frames[-1] - path[0]) * np.exp(-ahead / HORIZON)[:, None]
        return np.asarray(joined[1:] + self._origin)

    def novelty(self, movement: ArrayLike) -> float:
        """How new a movement is. Known ones score under 1.

        It is how far its histories miss the best edges, against how far they move in a frame.
        """
        pasts = self._pasts(self._frames(movement, "the movement", self.history))
        squares = [guess.strangeness**2 for guess in self._guesses(pasts)]
        return float(np.sqrt(np.concatenate(squares).mean()))

    def score(self, episode: ArrayLike) -> float:
        """The predictive information of an episode, in bits a step, without learning it."""
        frames, learner = self._frames(episode, "the episode", self.history + 1), self._learned()
        total, done = 0.0, self.history
        for guess in self._guesses(self._pasts(frames[:-1])):
            following = frames[done : done + len(guess.mean)]
            total += float(learner.mixtures.bits(learner.evidence(guess, following)).sum())
            done += len(following)
        return total / (done - self.history)

    def information(self) -> Estimate:
        """The paper's estimate for the whole stream, with the hyperedges as its particles."""
        edges = self._learned().edges
        return Estimate.of(edges.bits, edges.counts)

    def state(self) -> dict[str, Any]:
        """A snapshot, which another thread can save."""
        return dict(encode(self))

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "EpisodeModel":
        model: EpisodeModel = decode(state)
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, KIND, self.state())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "EpisodeModel":
        return read_model(path, KIND, cls.from_state)

    @property
    def _lags(self) -> int:
        return self._history or ORDERS[-1]

    def _learned(self) -> Learner:
        if not self._learner:
            raise InputError("The model has learned nothing yet. Call learn(episode) first.")
        return self._learner

    def _path(self, chain: list[Guess]) -> Array:
        return np.asarray(np.concatenate([guess.mean[0] for guess in chain]) + self._origin)

    def _frames(self, given: ArrayLike, what: str, least: int) -> Array:
        frames = as_frames(given, what).astype(float)
        if self._learner and frames.shape[1] != len(self._origin):
            raise InputError(
                f"There are {frames.shape[1]} joints in {what}, and the model has learned "
                f"{len(self._origin)}. Give an array [time, joints] with the same joints."
            )
        if len(frames) < least:
            raise InputError(
                f"There are only {len(frames)} frames in {what}. "
                f"Give at least {least}, or make the model with a shorter history."
            )
        if not self._learner:
            return frames
        frames -= self._origin
        if (
            reach := np.abs(frames).max()
        ) > WIDEST_RANGE * self._learner.predictor.index.metric.min():
            raise InputError(
                f"The joints move by {reach:.3g} in {what}, out of all proportion to what the "
                "model has learned. Check the units."
            )
        return frames

    def _pasts(self, frames: Array) -> Array:
        """Each history in `frames`. Lags that the model does not use now repeat the first frame."""
        padding = np.repeat(frames[:1], self._lags - self.history, axis=0)
        return windows(np.concatenate([padding, frames]), self._lags)

    def _samples(self, frames: Array) -> tuple[Array, Array, Array]:
        """Histories, what followed each, and which of those frames lie within the episode."""
        padding = np.repeat(frames[-1:], HORIZON - 1, axis=0)
        futures = windows(np.concatenate([frames[self.history :], padding]), HORIZON)
        known = np.arange(len(futures), 0, -1)[:, None] > np.arange(HORIZON)
        return self._pasts(frames[:-1]), futures, known

    def _guesses(self, pasts: Array) -> Iterator[Guess]:
        for first in range(0, len(pasts), LARGEST_BATCH):
            yield self._learned().predictor.guess(pasts[first : first + LARGEST_BATCH])

    def _chain(self, recent: ArrayLike, steps: int) -> list[Guess]:
        checked_count("steps", steps, 1, MOST_STEPS)
        predictor = self._learned().predictor
        past = self._pasts(self._frames(recent, "the recent past", self.history))[-1:]
        chain = []
        for _ in range(0, steps, HORIZON):
            chain.append(predictor.guess(past))
            past = np.concatenate([past, chain[-1].mean], axis=1)[:, -self._lags :]
        return chain
