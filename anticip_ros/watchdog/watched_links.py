"""Which of a model's links a robot is held to, and how they have fared."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import is_derived, missed_event
from anticip_ros.core.results import Link, TrackRecord
from anticip_ros.core.variables import Meaning

PATIENCE = 0.65
"""Seconds past its usual time that a late event has to come, before it is called missing."""
ENOUGH_TRIALS = 20
"""A link with fewer in a history that has lost its start is judged by its own figures."""

Pair = tuple[str, str]
"""A cause and an effect."""


@dataclass(frozen=True)
class WatchedLink:
    cause: str
    effect: str
    source: Meaning
    target: Meaning
    """What the cause and the effect mean."""
    delays: tuple[float, float, float]
    """The shortest, the usual and the longest, by the link's own figures."""
    trials: int
    misses: int
    dating_error: float
    records: dict[str, TrackRecord] = field(default_factory=dict)
    """By the value that the effect's state had. They are exact, and come first."""
    is_secondary: bool = False
    """Whether other links watch the same part better."""

    @property
    def is_wheel(self) -> bool:
        return self.source.is_command and self.target.variable.quantity == "joint"

    @property
    def is_echo(self) -> bool:
        """Whether it is a command and the measured motion that it asks for."""
        source, target = self.source, self.target
        return source.is_command and not target.is_command and source.is_like(target)

    @property
    def part(self) -> str:
        """What it watches. One command moves several things of one part, which fail together."""
        variable = self.target.variable
        is_base = self.target.is_motion and variable.quantity != "joint"
        return (
            variable.topic if is_base else variable.name if self.target.is_motion else self.effect
        )


def watched_links(model: Anticipator, most_trials: int | None = None) -> dict[Pair, WatchedLink]:
    links = model.links()
    onward: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        onward[link.cause].append(link)
    records: dict[Pair, list[TrackRecord]] = defaultdict(list)
    for record in model.method.track_records(PATIENCE, most_trials):
        records[record.cause, record.effect].append(record)
    watched = {
        (link.cause, link.effect): _watched(model, link, records[link.cause, link.effect])
        for link in links
        if not missed_event(link.effect)
        and link.effect in model.counts
        and not _is_habit(model, link)
        and not _is_wait_for_next_round(link, onward)
    }
    if any(each.is_echo for each in watched.values()):
        # A wheel also answers to commands too small to be events. The base's motion says more.
        wheels = (each for each in watched.values() if each.is_wheel)
        watched |= {(each.cause, each.effect): replace(each, is_secondary=True) for each in wheels}
    return watched


def _watched(model: Anticipator, link: Link, records: list[TrackRecord]) -> WatchedLink:
    # An estimate stays below 1 by about one miss, even if there never was one.
    misses = max(0, math.ceil(link.trials * (1 - link.probability) - 1.25))
    # The far tails of a young link are its prior, and say nothing of the robot.
    tail = min(0.1, max(0.005, 2 / max(link.trials, 1)))
    distribution = model.delay_distribution(link.cause, link.effect)
    shares = [0.0, *accumulate(distribution.masses)]
    low, high = np.interp([tail, 1 - tail], shares, distribution.edges).tolist()
    shortest = max(link.earliest, low - abs(link.delay - low))
    longest = min(link.latest, high + abs(high - link.delay))
    recorded = sum(each.trials for each in records)
    is_enough = recorded >= min(ENOUGH_TRIALS, link.trials) or all(
        each.is_whole for each in records
    )
    return WatchedLink(
        link.cause,
        link.effect,
        model.world.meaning(link.cause),
        model.world.meaning(link.effect),
        (shortest, link.delay, longest),
        link.trials,
        misses,
        model.setup.dating_error,
        {each.before: each for each in records if is_enough},
    )


def _is_habit(model: Anticipator, link: Link) -> bool:
    """How long a switch stays on, and what someone chooses to do next, are not the machine's."""
    source, target = model.world.meaning(link.cause), model.world.meaning(link.effect)
    if link.effect in model.method.actions:
        return True
    if target.is_motion and not target.is_command:
        # A body passes through other motions on the way to the one that was asked for.
        is_other = (
            source.is_command and target.variable.quantity != "joint" and not source.is_like(target)
        )
        if is_other or is_derived(link.cause):
            return True
    if target.is_command:
        return is_derived(link.cause) or (source.is_motion and not source.is_command)
    # A state with no value of rest is a mode, and the steps of a state machine are watched.
    return source.variable == target.variable and bool(target.variable.rest)


def _is_wait_for_next_round(link: Link, onward: dict[str, list[Link]]) -> bool:
    """Whether it is the slowest link of a cycle."""
    reached = [link.effect]
    for name in reached:
        quicker = {each.effect for each in onward[name] if each.delay < link.delay}
        reached.extend(quicker.difference(reached))
    return link.cause in reached
