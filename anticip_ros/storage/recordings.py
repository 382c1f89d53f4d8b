"""Turns bags and event logs into episodes of events, one after another or side by side."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from anticip_ros.core.events import Event
from anticip_ros.core.variables import Observation
from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.config import PerceptionConfig, topic_key
from anticip_ros.perception.perception import LONGEST_OUTAGE, Perception
from anticip_ros.storage.bags import Bag, is_bag
from anticip_ros.storage.bags.files import without_parts
from anticip_ros.storage.bags.reader import Message, print_warning
from anticip_ros.storage.event_log import Episode, read_event_log
from anticip_ros.storage.workers import on_cluster, on_local_cores

__all__ = ["Episode", "Span", "finished", "playback", "read_episodes"]

PROGRESS_STEPS = 500

Progress = Callable[[float], None]
"""Is told the share of the work that is done."""


class Span(NamedTuple):
    """An episode of a bag has ended."""

    start: float
    end: float


class Reading(NamedTuple):
    episodes: list[Episode]
    warnings: list[str]
    """Handed back and not printed, since a worker's output may go to another machine."""


def read_episodes(
    paths: Iterable[str | Path],
    perception_config: PerceptionConfig,
    msg_paths: Sequence[str | Path] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Episode]:
    """The episodes of bags and event logs, in the order given, however they are worked on.

    Bags are shared among `jobs` processes, or among the workers of a Dask `scheduler`.
    """
    inputs = without_parts([Path(path) for path in paths])
    for path in inputs:
        if not path.exists():
            problem = os.strerror(errno.ENOENT)
            raise InputError(f"Cannot read {path}: {problem}. Give a bag or an event log.")
    bags = [path for path in inputs if is_bag(path)]
    report = progress or (lambda share: None)
    perceive = partial(
        _perceive, config=perception_config, msg_paths=[Path(each).absolute() for each in msg_paths]
    )
    elsewhere = None
    if scheduler and bags:
        elsewhere = on_cluster(perceive, [path.absolute() for path in bags], scheduler)
    elif jobs > 1 and len(bags) > 1:
        elsewhere = on_local_cores(perceive, bags, min(jobs, len(bags)))

    def report_within(done: int, share: float) -> None:
        report((done + share) / len(inputs))

    try:
        for done, path in enumerate(inputs):
            if path not in bags:
                yield from read_event_log(path)
            else:
                here = partial(perceive, path, progress=partial(report_within, done))
                episodes, warnings = next(elsewhere) if elsewhere else here()
                for warning in warnings:
                    print_warning(warning)
                yield from (episode._replace(name=str(path)) for episode in episodes)
            report_within(done, 1)
    finally:
        if elsewhere:
            elsewhere.close()


def playback(bag: Bag, perception: Perception) -> Iterator[Message | Span]:
    """The messages that perception wants, and the span of each episode after its last."""
    present = set(map(topic_key, bag.topics))
    for topic in perception.required_topics:
        # The absence of a sensor that a model knows to be steady is a fault, and not bad input.
        if topic_key(topic) not in present and topic_key(topic) not in perception.config.steady:
            raise not_found("topic", topic, bag.topics, where=str(bag.path))
    start = last = bag.start
    for message in bag.messages(perception.wants):
        time = message.time
        if time - last > LONGEST_OUTAGE and perception.is_break(time - last):
            bag.warn(
                f"{bag.path}: its clock leaps from {last:.3f} to {time:.3f}."
                " A new episode begins there."
            )
            yield Span(start, last)
            start = time
        last = time
        yield message
    yield Span(start, last if perception.is_break(bag.end - last) else bag.end)


def finished(perception: Perception, observations: list[Observation], span: Span) -> Episode:
    """The episode of what perception has given so far, and of what it still holds."""
    observations = observations + perception.observe_until(span.end) + perception.observe_rest()
    events = [each for each in observations if isinstance(each, Event)]
    end = max(span.end, observations[-1].time) if observations else span.end
    samples = perception.take_samples()
    return Episode(
        "",
        events,
        end,
        perception.steady,
        span.start,
        observations,
        samples,
        heard=perception.heard,
    )


def _perceive(
    path: Path,
    config: PerceptionConfig,
    msg_paths: Sequence[Path],
    progress: Progress = lambda share: None,
) -> Reading:
    perception = Perception(config, keep_samples=True)
    episodes: list[Episode] = []
    observations: list[Observation] = []
    warnings: list[str] = []
    losses: list[str] = []
    with Bag(path, msg_paths, warn=warnings.append) as bag:
        next_report, observe = bag.start, perception.observe
        for item in playback(bag, perception):
            if isinstance(item, Span):
                episodes.append(finished(perception, observations, item))
                observations, losses = [], list(_losses(perception))
                perception.reset()
                continue
            topic, type_name, time, message, latched = item
            if found := observe(topic, type_name, message, time, latched):
                observations += found
            if time >= next_report:
                progress(bag.share_before(time))
                next_report = time + (bag.end - bag.start) / PROGRESS_STEPS
        ignored = {
            topic_key(topic): reason
            for topic, type_name in bag.topics.items()
            if (reason := perception.reason_to_ignore(topic, type_name))
        }
    # A short stretch does not tell which sensors are steady.
    steady = max(episodes, key=lambda each: each.end - (each.start or 0)).steady
    warnings += (f"{path}: {loss}" for loss in losses)
    topics = dict.fromkeys(map(topic_key, bag.topics), "") | ignored
    return Reading([each._replace(steady=steady, topics=topics) for each in episodes], warnings)


def _losses(perception: Perception) -> Iterator[str]:
    for topic, count in perception.skipped.items():
        yield f"skipped {count} bad messages on {topic}: {perception.skip_reasons[topic]}"
    for topic, count in perception.shed.items():
        yield f"dropped {count} events of {topic}, which keeps giving new names."
    for name, remedy in perception.blind.items():
        if any(rule.name == name for rule in perception.config.rules):
            yield f"the signal of {name!r} was never known. {remedy}"
