"""Learning from whole recordings, and checking them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.runtime.fault_manager import FaultManager
from anticip_ros.runtime.pipeline import Pipeline
from anticip_ros.storage.checkpoint import note_steady
from anticip_ros.storage.event_log import Episode
from anticip_ros.watchdog.alarms import Alarm

FINGERPRINT = 64


def learn(
    model: Anticipator,
    episodes: Iterable[Episode],
    progress: Callable[[float], None] = lambda share: None,
) -> None:
    """The episodes count alike, and the order in which they are given does not matter."""
    # The search for links depends a little on what it meets first, so the order is by content.
    recordings = [list(group) for _, group in groupby(episodes, lambda each: each.name)]
    ordered = [episode for each in sorted(recordings, key=_content) for episode in each]
    total, done = sum(len(each.events) for each in ordered) or 1, 0
    was_learning, pipeline = model.learning, Pipeline(model)
    model.learning = True
    with model.pooling():
        for episode in ordered:
            pipeline.play(episode, lambda count: progress((done + count) / total))  # noqa: B023
            note_steady(model, episode.steady)
            done += len(episode.events)
    model.learning = was_learning
    progress(1)


def _content(recording: list[Episode]) -> tuple[int, list[float], list[str]]:
    """Neither a clock's zero nor a name decides, unless two recordings differ in nothing else."""
    events = [event for episode in recording for event in episode.events]
    sample = events[:: max(len(events) // FINGERPRINT, 1)]
    times = [round(time - events[0].time, 3) for _, time in sample]
    return len(events), times, [name for name, _ in events]


class Checker:
    """Holds recordings to a model, which learns nothing from them."""

    def __init__(self, model: Anticipator) -> None:
        self._alarms: dict[object, Alarm] = {}
        faults = FaultManager(model, self._note)
        self.causes = {link.cause for link in faults.links.values()}
        """Of the links that are watched."""
        self._pipeline = Pipeline(model, faults=faults)
        self._pipeline.learning = model.learning = False

    def alarms_in(self, episode: Episode) -> list[Alarm]:
        """In time order. What was missed and then came is reported once, as late."""
        self._alarms = {}
        self._pipeline.play(episode)
        return list(self._alarms.values())

    def _note(self, alarm: Alarm) -> None:
        trial = (alarm.event, alarm.cause, alarm.cause_time if alarm.cause else alarm.time)
        self._alarms[trial] = replace(alarm, time=self._alarms.get(trial, alarm).time)
