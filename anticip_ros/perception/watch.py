"""A rule at work: its reader, its detector, and the variables that they give."""

import dataclasses
import math
from array import array
from collections.abc import Iterator
from typing import Any

from anticip_ros.core.variables import MOTIONS, Role, Variable
from anticip_ros.perception.config import Rule, topic_key
from anticip_ros.perception.detectors.levels import Bands, Command
from anticip_ros.perception.detectors.timing import Silence


class Watch:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.read = rule.new_reader()
        self.detector = rule.new_detector()
        self.every, self.per_second = rule.every, rule.per_second
        self.state_name = rule.name.removesuffix("/true")
        self.signal_name = ""
        """Empty until it has read a number, and if another watch reads the same."""
        self.due = -math.inf
        self.has_value = self.is_unknown = False
        self.known_at, self.known_before = math.inf, math.nan
        """When it last had a value, and the time before that."""
        self.state, self.onset = "", math.inf
        """Those of the detector, as they were last reported."""
        self.reported_at = -math.inf
        self.declared_values: tuple[str, ...] | None = None
        self.samples: array[float] | None = None
        """Times and values by turns, if they are being kept."""
        self._last = (math.nan, math.inf)

    def value(self, message: Any, time: float) -> Any:
        value = self.read(message)
        if not self.per_second or value is None:
            return value
        before, then = self._last
        if time == then:
            return None
        self._last = (value, time)
        rate = (value - before) / (time - then)
        return rate if rate == rate else None

    def has_lost_track(self, time: float) -> bool:
        """Whether a message with no value means more than that another publisher had its turn."""
        usual_gap = self.known_at - self.known_before
        return time - self.known_at > 1.5 * (usual_gap if usual_gap >= 0 else 1.0) + 0.05

    def name_signal(self, message: Any) -> str:
        """Such as `odom:twist.twist.linear.x`, or `joint_states:velocity[left_wheel]`."""
        rule, kind = self.rule, self.rule.signal_type
        path = rule.field or "data"
        if kind:
            keys = (each.name for each in dataclasses.fields(kind) if each.name in rule.options)
            chosen = ",".join(_text(rule.options[key]) for key in keys)
            path = kind.path(message) + (f"[{chosen}]" if chosen else "")
        return f"{topic_key(rule.topic)}:{f'rate({path})' if self.per_second else path}"

    def variables(self, message_period: float) -> Iterator[Variable]:
        detector, kind, topic = self.detector, self.rule.signal_type, topic_key(self.rule.topic)
        looks = message_period and max(1, math.ceil(self.every / message_period - 1e-3))
        common: dict[str, Any] = {"topic": topic, "period": round(message_period * looks, 4)}
        common["role"], values = self._role, detector.values
        if values:
            quantity = self._quantity
            # Only bands either side of zero say which way a motion goes.
            is_signed = (
                isinstance(detector, Bands)
                and len(values) == 3
                and [*values][1] == detector.rest_value
            )
            yield Variable(
                self.state_name,
                "state",
                quantity=quantity if is_signed or quantity not in MOTIONS else "",
                values=tuple(values),
                events=tuple(values.values()),
                rest=detector.rest_value,
                **common,
            )
        for event in detector.events:
            if event not in values.values():
                yield Variable(event, "event", **common)
        if self.signal_name:
            unit = kind.unit + "/s" * self.per_second if kind and kind.unit else ""
            yield Variable(self.signal_name, "signal", quantity=self._quantity, unit=unit, **common)

    @property
    def _role(self) -> Role:
        if isinstance(self.detector, Silence):
            return "liveness"
        return "command" if isinstance(self.detector, Command) else "measurement"

    @property
    def _quantity(self) -> str:
        kind = self.rule.signal_type
        if self.per_second:
            return "joint" if self.rule.signal == "position" else ""
        return kind.quantity if kind else ""


def _text(option: Any) -> str:
    if isinstance(option, tuple):
        return ":".join(map(_text, option))
    return f"{option:g}" if isinstance(option, float) else str(option)
