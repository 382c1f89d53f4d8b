"""The bounded population of weighted hyperedges: the paper's particles, and their resampling.

Every new sample is proposed as an edge. The population keeps the edges whose loss would cost most
predictive information: those that have earned bits on later samples, and that no other edge can
stand in for. An edge that goes leaves its weight to the one most like it. Nothing decays with
time once it is proven, so a motion that is no longer performed is kept.
"""

from dataclasses import dataclass, fields

import numpy as np

from anticip_ros.codec import stored
from anticip_ros.episodes.arrays import Array
from anticip_ros.episodes.neighbours import Index, Match

PROOF = 0.5
"""The bits that an edge must earn to be proven."""
PROMISE = 0.3
"""The worth of a new edge, where a long proven one has 1."""
NURSERY = 0.25
"""Once this share of the edges is unproven, new ones displace only unproven ones."""
SENIORITY = 5.0
"""The older half of the edges is worth this much more, so that a full memory keeps its past."""
FUTURE_WEIGHT = 0.3
MERGE_REACH = 10.0
"""An edge is averaged into another only within this many times the other's own spacing."""
MEMORY = 100
"""An edge follows the mean of about this many samples, so that it can drift with a motion."""


@stored("hyperedges")
@dataclass
class Hyperedges:
    """Each row joins the (joint, lag) vertices of a history to the frames that followed it."""

    pasts: Array
    futures: Array
    variances: Array
    """Of each joint's future, among the samples that the edge stands for."""
    counts: Array
    """How many samples it stands for: its importance weight."""
    bits: Array
    """Their mean log2 P(next | history) / P(next), scored before they were learned."""
    earned: Array
    """The predictive information that it has added to the linear model's, on later samples."""
    promise: Array
    births: Array
    spacings: Array
    """The squared distance to the edge most like it, when that was last looked up."""

    @classmethod
    def of(cls, pasts: Array, futures: Array, bits: Array, first: int) -> "Hyperedges":
        rows, _, joints = pasts.shape
        return cls(
            pasts=pasts.astype(np.float32),
            futures=futures.astype(np.float32),
            variances=np.zeros((rows, joints), np.float32),
            counts=np.ones(rows),
            bits=bits.astype(float),
            earned=np.zeros(rows),
            promise=np.full(rows, PROMISE),
            births=first + np.arange(rows),
            spacings=np.zeros(rows),
        )

    def __len__(self) -> int:
        return len(self.counts)

    def senior(self) -> Array:
        return np.asarray(self.births < np.median(self.births))

    def standing(self, match: Match, senior: Array) -> Array:
        """Whether each match rests on edges that are unproven (0), proven (1) or senior too (2)."""
        proven = self.earned[match.members] >= PROOF
        grades = proven, proven & senior[match.members]
        return np.asarray(sum(match.average(grade) > 0.25 for grade in grades))

    def credit(self, match: Match, gains: Array) -> None:
        """Share the bits gained on each sample among the edges that predicted it."""
        np.add.at(self.earned, match.members, match.shares * gains[:, None])
        np.maximum(self.earned, 0, out=self.earned)

    def resample(self, new: "Hyperedges", match: Match, index: Index, capacity: int) -> None:
        """Take in `new`, whose neighbours are `match`. `index` covers the edges as they are."""
        partners, new.spacings = self._most_alike(
            new.futures, match.members, match.distances, index
        )
        np.minimum.at(self.spacings, partners, new.spacings)
        offers = PROMISE * np.sqrt(new.spacings)
        ranked = np.argsort(-offers, kind="stable")
        room = capacity - len(self)
        housed, waiting = ranked[:room], ranked[room:]
        leaving, heirs = self._displaced(offers[waiting], partners, index)
        entering, merging = waiting[: len(leaving)], waiting[len(leaving) :]
        self._absorb(self, leaving, heirs)
        self._absorb(new, merging, partners[merging])
        self.promise *= 0.5 ** (len(leaving) / (NURSERY * capacity))
        for name in (field.name for field in fields(self)):
            getattr(self, name)[leaving] = getattr(new, name)[entering]
            if room:
                setattr(
                    self, name, np.concatenate([getattr(self, name), getattr(new, name)[housed]])
                )

    def _costs(self) -> Array:
        """What losing each edge would cost."""
        seniority = np.where(self.senior(), SENIORITY, 1)
        worth = self.promise + seniority * self.earned / (self.earned + PROOF)
        return np.asarray(worth * np.sqrt(self.spacings))

    def _most_alike(
        self, futures: Array, members: Array, distances: Array, index: Index
    ) -> tuple[Array, Array]:
        """Edges that share a past but lead elsewhere are not alike: each holds information."""
        gaps = (self.futures[members, ::-3] - futures[:, None, ::-3]) / index.metric
        distances = distances + FUTURE_WEIGHT * np.square(gaps, dtype=float).mean(axis=(2, 3))
        best = np.arange(len(members)), distances.argmin(axis=1)
        return members[best], distances[best]

    def _displaced(self, offers: Array, spared: Array, index: Index) -> tuple[Array, Array]:
        """The edges that are worth less than the `offers`, best offer first, and their heirs."""
        costs = self._costs()
        costs[spared] = np.inf
        if np.mean(self.earned < PROOF) > NURSERY:
            costs[self.earned >= PROOF] = np.inf
        weakest = np.argsort(costs, kind="stable")[: len(offers)]
        weakest = weakest[costs[weakest] < offers[: len(weakest)]]
        if not len(weakest):
            return weakest, weakest
        members, distances, _ = index.nearest(self.pasts[weakest])
        distances[members == weakest[:, None]] = np.inf
        alike, self.spacings[weakest] = self._most_alike(
            self.futures[weakest], members, distances, index
        )
        heirs: dict[int, int] = {}
        inheriting = set()
        candidates = zip(self._costs()[weakest], weakest.tolist(), alike.tolist(), strict=True)
        for cost, edge, heir in sorted(candidates):
            if cost < offers[len(heirs)] and heir not in heirs and edge not in inheriting:
                heirs[edge] = heir
                inheriting.add(heir)
        return np.array(list(heirs), int), np.array(list(heirs.values()), int)

    def _absorb(self, source: "Hyperedges", rows: Array, heirs: Array) -> None:
        near = np.flatnonzero(source.spacings[rows] <= MERGE_REACH * self.spacings[heirs])
        if not len(near):
            return
        near = near[np.argsort(heirs[near], kind="stable")]
        rows, heirs = rows[near], heirs[near]
        targets, starts, groups = np.unique(heirs, return_index=True, return_inverse=True)
        added = np.add.reduceat(source.counts[rows], starts)
        shares = source.counts[rows] / (np.minimum(self.counts[targets], MEMORY) + added)[groups]

        def pull(differences: Array) -> Array:
            return np.add.reduceat((differences.T * shares).T, starts)

        changes = source.futures[rows] - self.futures[heirs]
        step = pull(changes)
        spreads = source.variances[rows] + (changes**2).mean(axis=1) - self.variances[heirs]
        self.variances[targets] += pull(spreads) - (step**2).mean(axis=1)
        self.futures[targets] += step
        self.pasts[targets] += pull(source.pasts[rows] - self.pasts[heirs])
        self.bits[targets] += pull(source.bits[rows] - self.bits[heirs])
        self.earned[targets] += np.add.reduceat(source.earned[rows], starts)
        self.counts[targets] += added
