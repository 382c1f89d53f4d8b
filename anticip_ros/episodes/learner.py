"""Everything that an `EpisodeModel` has learned about short histories, and one step of learning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.episodes.arrays import Array
from anticip_ros.episodes.calibration import ErrorCalibration
from anticip_ros.episodes.densities import Evidence, Mixtures
from anticip_ros.episodes.hyperedges import Hyperedges
from anticip_ros.episodes.linear import LinearModel, Moments
from anticip_ros.episodes.order import ORDERS, OrderTrials, bits_gained
from anticip_ros.episodes.predictor import Guess, Predictor

FAMILIAR = 1.0
"""The strangeness up to which a history counts as one that the edges know."""
REMEMBERED_FRAMES = 256
MIXTURE_MEMORY = 1000
REFIT_INTERVAL = 1500
"""The most samples between two fits of the linear model, and two trials of the order."""


@stored("episode learner")
@dataclass
class Learner:
    edges: Hyperedges
    moments: Moments
    linear: LinearModel
    calibration: ErrorCalibration
    mixtures: Mixtures
    trials: OrderTrials | None
    remembered: Array
    """An even sample of all frames, for P(next)."""
    tickets: Array
    samples: int
    refit_due: int = 0

    @classmethod
    def begin(cls, pasts: Array, futures: Array, own_order: bool) -> "Learner":
        moments = Moments.empty(*pasts.shape[1:])
        moments.add(np.concatenate([pasts, futures[:, :1]], axis=1))
        return cls(
            edges=Hyperedges.of(pasts, futures, np.zeros(len(pasts)), 0),
            moments=moments,
            linear=LinearModel.fit(moments),
            calibration=ErrorCalibration.empty(futures.shape[1]),
            mixtures=Mixtures.uninformed(),
            trials=OrderTrials(np.zeros(len(ORDERS))) if own_order else None,
            remembered=np.zeros((0, pasts.shape[2])),
            tickets=np.zeros(0),
            samples=len(pasts),
        )

    @property
    def edge_order(self) -> int:
        return self.trials.best if self.trials else int(self.edges.pasts.shape[1])

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.edges, self.linear, self.calibration, self.edge_order)

    def evidence(self, guess: Guess, following: Array) -> Evidence:
        return Evidence.of(
            following,
            self.linear,
            self.remembered,
            guess.linear[:, 0],
            guess.mean[:, 0],
            self.edges.futures[guess.match.members, 0],
            guess.match.shares,
        )

    def learn(
        self, pasts: Array, futures: Array, known: Array, unseen: Array, whole: Array, capacity: int
    ) -> Array:
        """Score samples, then learn them. Returns the bits of each.

        `known[rows, steps]` is false past the end of the episode, `unseen` also where an edge
        already holds the frame, and `whole[rows]` where a history reaches before its start.
        """
        guess, index = self.predictor.guess(pasts), self.predictor.index
        evidence = self.evidence(guess, futures[:, 0])
        bits = self.mixtures.bits(evidence)
        # While the parts are still improving, stale weights for P(next) would pass for information.
        memory = min(self.samples / 16, MIXTURE_MEMORY)
        self.mixtures.fit(evidence, keep=float(np.exp(-len(bits) / memory)), rounds=6)

        misses = ((futures - guess.linear) / index.metric).astype(np.float32)
        ratios = np.abs(futures - guess.mean) / np.maximum(guess.scale, 1e-30)
        self.calibration.record(
            guess.situation, unseen, guess.corrections / index.metric, misses, ratios
        )
        gains = bits_gained((futures - guess.recalled) / index.metric, misses, unseen)
        self.edges.credit(guess.match, gains * (guess.strangeness < FAMILIAR))

        self.samples += len(pasts)
        if whole.any():
            self.moments.add(np.concatenate([pasts, futures[:, :1]], axis=1)[whole])
        if self.samples >= self.refit_due:
            self.refit_due = self.samples + min(self.samples // 8, REFIT_INTERVAL)
            self.linear = LinearModel.fit(self.moments)
            if self.trials:
                self.trials.run(self.edges, index.metric, pasts, futures, unseen, guess.linear)

        # Past the end of its episode, an edge carries on as the model expects.
        last_known = np.arange(len(known)), known.sum(axis=1) - 1
        carried = guess.mean + (futures - guess.mean)[last_known][:, None]
        proposed = Hyperedges.of(
            pasts, np.where(known[..., None], futures, carried), bits, self.samples
        )
        self.edges.resample(proposed, guess.match, index, capacity)
        del self.predictor
        return bits

    def remember(self, frames: Array, tickets: Array) -> None:
        """Keep the frames with the lowest random tickets."""
        self.tickets = np.concatenate([self.tickets, tickets])
        lowest = np.argsort(self.tickets, kind="stable")[:REMEMBERED_FRAMES]
        self.remembered = np.concatenate([self.remembered, frames])[lowest]
        self.tickets = self.tickets[lowest]
