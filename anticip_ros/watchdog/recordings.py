"""The watchdog on a whole recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from anticip_ros.core.events import Event
from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.watchdog import Watchdog


class Recording(Protocol):
    @property
    def events(self) -> Sequence[Event]: ...
    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float: ...


def alarms_in(watchdog: Watchdog, recording: Recording) -> list[Alarm]:
    """Every alarm in time order. What was missed and then came is reported once, as late."""
    alarms: dict[object, Alarm] = {}
    for alarm in _replay(watchdog, recording):
        trial = (alarm.event, alarm.cause, alarm.cause_time if alarm.cause else alarm.time)
        alarms[trial] = replace(alarm, time=alarms.get(trial, alarm).time)
    return list(alarms.values())


def _replay(watchdog: Watchdog, recording: Recording) -> Iterator[Alarm]:
    watchdog.new_episode()
    if recording.start is not None:
        # A message may be stamped before the recorder began.
        watchdog.advance(min([recording.start, *(time for _, time in recording.events[:1])]))
    for name, time in recording.events:
        yield from watchdog.observe(name, time)
    yield from watchdog.advance(recording.end)
