"""Our topics, and how their contents are written in standard message types.

Each `read_*` function takes a received message, and raises `ValueError` or `LookupError` if it was
not written as the matching `write_*` function does.

>>> batch = Events("camera", 12.5, (Event("lamp", 12.25),))
>>> read_events(write_events(batch)) == batch
True
"""

import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Generic, TypeVar

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from anticip_ros.core.events import Event
from anticip_ros.core.results import Expectation
from anticip_ros.core.variables import Declaration, Observation, State, Variable
from anticip_ros.runtime.reports import (
    Acting,
    Decided,
    Events,
    Expectations,
    Health,
    Inputs,
    Observations,
    Sensors,
    States,
)

Report = TypeVar("Report")

PERCEPTION_NODE = "anticip_perception"
ANTICIPATION_NODE = "anticip_anticipation"
ACTION_NODE = "anticip_action"
OWN_NODES = (PERCEPTION_NODE, ANTICIPATION_NODE, ACTION_NODE)
INJECT, INJECT_DEPTH = "anticip/inject", 5000
HARDWARE_ID = "anticip"
HAZARD_KINDS = ("hazards", "unknown", "fired")
LEVELS = {"ok": DiagnosticStatus.OK, "warn": DiagnosticStatus.WARN, "error": DiagnosticStatus.ERROR}


@dataclass(frozen=True, eq=False)
class Topic(Generic[Report]):
    """A topic of `DiagnosticArray`. The header's `frame_id` names the node that wrote it."""

    name: str
    write: Callable[[Report], DiagnosticArray]
    read: Callable[[DiagnosticArray], Report]
    depth: int = 10
    source: str = ""
    """The one node that writes it, unless anyone may."""


def to_stamp(time: float) -> Time:
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def from_stamp(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def expected_topic(event: str) -> str:
    """The topic of one event's probability.

    >>> expected_topic("missed(joy/3)")
    'anticip/expected/missed_joy/n3'
    """
    words = (re.sub(r"[^A-Za-z0-9]+", "_", word).strip("_") for word in event.split("/"))
    legal = [word if word[:1].isalpha() else f"n{word}" for word in words]
    return f"anticip/expected/{'/'.join(legal)}"


def write_events(batch: Events) -> DiagnosticArray:
    message = _array(batch.time, (_status(each.name, time_s=each.time) for each in batch.events))
    message.header.frame_id = batch.source
    return message


def read_events(message: DiagnosticArray) -> Events:
    """An event with no `time_s` has the time of the header."""
    time = from_stamp(message.header.stamp)
    events = (Event(each.name, float(_values(each).get("time_s", time))) for each in message.status)
    return Events(message.header.frame_id, time, tuple(events))


def write_observations(report: Observations) -> DiagnosticArray:
    statuses = []
    for each in report.observations:
        if isinstance(each, Declaration):
            fields = json.dumps(asdict(each.variable))
            statuses.append(_status(each.name, "variable", time_s=each.time, fields=fields))
        elif isinstance(each, State):
            statuses.append(_status(each.name, "state", time_s=each.time, value=each.value))
        else:
            statuses.append(_status(each.name, "event", time_s=each.time))
    for name, block in report.samples.items():
        times, values = (" ".join(map(repr, numbers)) for numbers in block)
        statuses.append(_status(name, "signal", times_s=times, values=values))
    return _array(report.time, statuses)


def read_observations(message: DiagnosticArray) -> Observations:
    observations: list[Observation] = []
    samples = {}
    for status in message.status:
        values = _values(status)
        if status.message == "signal":
            pairs = list(zip(values["times_s"].split(), values["values"].split(), strict=True))
            samples[status.name] = [float(t) for t, _ in pairs], [float(v) for _, v in pairs]
        elif status.message == "variable":
            variable = _variable(json.loads(values["fields"]))
            observations.append(Declaration(status.name, float(values["time_s"]), variable))
        elif status.message == "state":
            observations.append(State(status.name, float(values["time_s"]), values["value"]))
        else:
            observations.append(Event(status.name, float(values["time_s"])))
    return Observations(from_stamp(message.header.stamp), tuple(observations), samples)


def _variable(fields: Any) -> Variable:
    try:
        lists = {key: tuple(fields[key]) for key in ("values", "events")}
        return Variable(**fields | lists)
    except TypeError as error:
        raise ValueError("these are not a variable's fields") from error


def write_states(report: States) -> DiagnosticArray:
    return _array(report.time, (_status(name, value) for name, value in report.values.items()))


def read_states(message: DiagnosticArray) -> States:
    values = {each.name: each.message for each in message.status}
    return States(from_stamp(message.header.stamp), values)


def write_expectations(report: Expectations) -> DiagnosticArray:
    statuses = (
        _status(
            each.event,
            each.reason,
            probability=each.probability,
            earliest_s=each.earliest - report.time,
            due_s=each.due - report.time,
            latest_s=each.latest - report.time,
            cause=each.cause,
            cause_age_s=report.time - each.cause_time,
        )
        for each in report.expectations
    )
    return _array(report.time, statuses)


def read_expectations(message: DiagnosticArray) -> Expectations:
    """The message counts seconds from its stamp, to plot well. The result has clock times."""
    time = from_stamp(message.header.stamp)

    def read(status: DiagnosticStatus) -> Expectation:
        values = _values(status)
        return Expectation(
            event=status.name,
            cause=values["cause"],
            probability=float(values["probability"]),
            earliest=time + float(values["earliest_s"]),
            due=time + float(values["due_s"]),
            latest=time + float(values["latest_s"]),
            cause_time=time - float(values["cause_age_s"]),
        )

    return Expectations(time, tuple(map(read, message.status)))


def write_decision(report: Decided) -> DiagnosticArray:
    if not report.action:
        return _array(report.time, ())
    status = _status(
        report.action, report.reason, value=report.value, time_s=report.time, advice=+report.advice
    )
    return _array(report.time, [status])


def read_decision(message: DiagnosticArray) -> Decided:
    if not message.status:
        return Decided(from_stamp(message.header.stamp))
    status = message.status[0]
    values = _values(status)
    time, value = float(values["time_s"]), float(values["value"])
    return Decided(time, status.name, value, status.message, values["advice"] != "0")


def write_inputs(report: Inputs) -> DiagnosticArray:
    topics = {"stale": " ".join(report.stale), "overriding": " ".join(report.overriding)}
    status = _status("inputs", **topics, lost=report.lost, awaited=report.awaited)
    events = (_status(name, kind) for kind in HAZARD_KINDS for name in getattr(report, kind))
    return _array(report.time, [status, *events])


def read_inputs(message: DiagnosticArray) -> Inputs:
    status, *events = message.status
    values = _values(status)
    return Inputs(
        from_stamp(message.header.stamp),
        tuple(values["stale"].split()),
        tuple(values["overriding"].split()),
        values["lost"],
        values["awaited"],
        *(tuple(each.name for each in events if each.message == kind) for kind in HAZARD_KINDS),
    )


def write_sensors(report: Sensors) -> DiagnosticArray:
    statuses = _status("steady", **report.steady), _status("resolutions", **report.resolutions)
    return _array(report.time, statuses)


def read_sensors(message: DiagnosticArray) -> Sensors:
    steady, resolutions = (
        {pair.key: float(pair.value) for pair in status.values} for status in message.status
    )
    lengths = (*steady.values(), *filter(None, resolutions.values()))
    if not all(0 < seconds < math.inf for seconds in lengths):
        raise ValueError("these are no lengths of time")
    return Sensors(from_stamp(message.header.stamp), steady, resolutions)


def write_acting(report: Acting) -> DiagnosticArray:
    status = _status(
        "acting",
        report.reason,
        armed=+report.armed,
        ready=+report.ready,
        doing=report.doing,
        answered_s=report.answered,
        interruptions=report.interruptions,
    )
    unavailable = (_status(name, "unavailable") for name in report.unavailable)
    return _array(report.time, [status, *unavailable])


def read_acting(message: DiagnosticArray) -> Acting:
    status, *unavailable = message.status
    values = _values(status)
    return Acting(
        time=from_stamp(message.header.stamp),
        armed=values["armed"] == "1",
        ready=values["ready"] == "1",
        doing=values["doing"],
        reason=status.message,
        answered=float(values["answered_s"]),
        interruptions=int(values["interruptions"]),
        unavailable=tuple(each.name for each in unavailable),
    )


def write_health(time: float, node: str, lines: Iterable[Health]) -> DiagnosticArray:
    statuses = []
    for line in lines:
        statuses.append(_status(f"{node}: {line.name}", line.text, **dict(line.values)))
        statuses[-1].level = LEVELS[line.level]
    return _array(time, statuses)


def read_health(message: DiagnosticArray) -> list[Health]:
    """Our own lines among those on /diagnostics. Each name starts with its node's full name."""
    names = {level: name for name, level in LEVELS.items()}
    return [
        Health(each.name, names[each.level], each.message, tuple(_values(each).items()))
        for each in message.status
        if each.hardware_id == HARDWARE_ID
    ]


def _array(time: float, statuses: Iterable[DiagnosticStatus]) -> DiagnosticArray:
    message = DiagnosticArray(status=list(statuses))
    message.header.stamp = to_stamp(time)
    return message


def _status(name: str, text: str = "", /, **values: object) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=name, message=text, hardware_id=HARDWARE_ID, values=pairs)


def _values(status: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}


EVENTS = Topic("anticip/events", write_events, read_events, depth=5000)
OBSERVATIONS = Topic(
    "anticip/observations", write_observations, read_observations, 5000, PERCEPTION_NODE
)
STATES = Topic("anticip/states", write_states, read_states, source=PERCEPTION_NODE)
EXPECTATIONS = Topic("anticip/expectations", write_expectations, read_expectations)
DECISIONS = Topic("anticip/decisions", write_decision, read_decision, source=ANTICIPATION_NODE)
INPUTS = Topic("anticip/inputs", write_inputs, read_inputs, 100, PERCEPTION_NODE)
SENSORS = Topic("anticip/sensors", write_sensors, read_sensors, source=PERCEPTION_NODE)
ACTING = Topic("anticip/acting", write_acting, read_acting, source=ACTION_NODE)
