"""The watchdog on whole recordings: healthy ones to calibrate it, and others to be checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from typing import Protocol

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.states import is_command, is_echo
from anticip_ros.core.watchdog.alarms import Alarm
from anticip_ros.core.watchdog.norms import Record
from anticip_ros.core.watchdog.promises import Key, Promises
from anticip_ros.core.watchdog.watchdog import Watchdog


class Recording(Protocol):
    @property
    def events(self) -> Sequence[Event]: ...
    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float: ...
    @property
    def resolutions(self) -> Mapping[str, float] | None: ...


def alarms_in(model: Anticipator, recording: Recording) -> list[Alarm]:
    """Every alarm in time order. What was missed and then came is reported once, as late."""
    alarms: dict[object, Alarm] = {}
    for alarm in _replay(Watchdog(model), recording):
        trial = (alarm.event, alarm.cause, alarm.cause_time if alarm.cause else alarm.time)
        alarms[trial] = replace(alarm, time=alarms.get(trial, alarm).time)
    return list(alarms.values())


def calibrate(model: Anticipator, recordings: Sequence[Recording]) -> None:
    """Note in the model's metadata how its links fare in the healthy recordings that taught it.

    A link's own figures include the trials from before it was found, and those whose effect held
    already. These records leave both out, and keep the exact delays.
    """
    # The first pass finds the delays, and the second counts as the watchdog will count.
    first = _Tally(model, {}).take(recordings)
    records = _Tally(model, first).take(recordings)
    model.metadata["watchdog"] = [[*key, *astuple(record)] for key, record in records.items()]


class _Tally(Watchdog):
    def __init__(self, model: Anticipator, guide: dict[Key, Record]) -> None:
        super().__init__(model)
        # A command and the motion of its name, though the model may link them through another.
        commands = filter(is_command, model.counts)
        echoes = [(a, b) for a in commands for b in model.counts if is_echo(a, b)]
        self._promises = Promises(model, self._states, echoes)
        self.kept, self._promises.records = self._promises.records, guide
        self.resolutions: Mapping[str, float] = {}

    def take(self, recordings: Sequence[Recording]) -> dict[Key, Record]:
        for recording in recordings:
            self.resolutions = recording.resolutions or {}
            list(_replay(self, recording))
        return self.kept

    def on_outcome(self, key: Key, delay: float | None) -> None:
        record = self.kept.setdefault(key, Record())
        record.add(delay)
        sampling = sum(self.resolutions.get(name, 0.0) for name in key[:2])
        record.resolution = max(record.resolution, sampling)


def _replay(watchdog: Watchdog, recording: Recording) -> Iterator[Alarm]:
    watchdog.new_episode()
    if recording.start is not None:
        watchdog.advance(recording.start)
    for name, time in recording.events:
        yield from watchdog.observe(name, time)
    yield from watchdog.advance(recording.end)
