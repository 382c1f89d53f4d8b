"""Turns bags and event logs into episodes of events, one after another or side by side."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from anticip_ros.core.events import Event
from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.config import PerceptionConfig, topic_key
from anticip_ros.perception.perception import Perception
from anticip_ros.storage.bags import Bag, is_bag
from anticip_ros.storage.bags.reader import print_warning
from anticip_ros.storage.event_log import Episode, read_event_log
from anticip_ros.storage.workers import on_cluster, on_local_cores

__all__ = ["Episode", "check_topics", "read_episodes"]

PROGRESS_STEPS = 500

Progress = Callable[[float], None]
"""Is told the share of the work that is done."""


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
    inputs = [Path(path) for path in paths]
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


def check_topics(bag: Bag, required_topics: Iterable[str]) -> None:
    """Refuse a bag that lacks a topic which the config names."""
    present = set(map(topic_key, bag.topics))
    for topic in required_topics:
        if topic_key(topic) not in present:
            raise not_found("topic", topic, bag.topics, where=str(bag.path))


def _perceive(
    path: Path,
    config: PerceptionConfig,
    msg_paths: Sequence[Path],
    progress: Progress = lambda share: None,
) -> Reading:
    perception = Perception(config)
    events: list[Event] = []
    warnings: list[str] = []
    with Bag(path, msg_paths, warn=warnings.append) as bag:
        check_topics(bag, perception.required_topics)
        duration = (bag.end - bag.start) or 1.0
        next_report, feed = bag.start, perception.feed
        for topic, type_name, time, message, latched in bag.messages(perception.wants):
            if found := feed(topic, type_name, message, time, latched):
                events += found
            if time >= next_report:
                progress((time - bag.start) / duration)
                next_report = time + duration / PROGRESS_STEPS
        events += perception.advance(bag.end)
        events += perception.flush()
    warnings += (
        f"{path}: skipped {count} bad messages on {topic}: {perception.skip_reasons[topic]}"
        for topic, count in perception.skipped.items()
    )
    warnings += (
        f"{path}: dropped {count} events of {topic}, which keeps giving new names."
        for topic, count in perception.shed.items()
    )
    warnings += (
        f"{path}: the signal of {name!r} was never known. {remedy}"
        for name, remedy in perception.blind.items()
        if any(rule.name == name for rule in config.rules)
    )
    end = max(bag.end, events[-1].time) if events else bag.end
    episode = Episode(str(path), events, end, perception.steady, bag.start, perception.resolutions)
    return Reading([episode], warnings)
