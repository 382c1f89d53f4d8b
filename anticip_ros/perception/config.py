"""Which events to make of which topics."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from anticip_ros.core.events import MAX_NAME_LENGTH, is_derived
from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.detectors import IMPLIED_BY_KEY, Detector, detector_type
from anticip_ros.perception.detectors.base import LONGEST_LABEL
from anticip_ros.perception.detectors.timing import Message, Released, Silence
from anticip_ros.perception.paths import Reader, compile_path
from anticip_ros.perception.signals import SIGNALS, Signal

LONGEST_NAME = MAX_NAME_LENGTH - LONGEST_LABEL - 1


def topic_key(topic: str) -> str:
    """A topic is the same with or without its leading slash."""
    return topic.lstrip("/")


@dataclass(frozen=True)
class Rule:
    """One entry under `events`: a signal of a topic, and a detector on it."""

    name: str
    topic: str
    field: str = ""
    signal: str = ""
    detector: str = ""
    every: float = 0.0
    """Look at one message in this many seconds."""
    release_after: float = 0.0
    per_second: bool = False
    """Take the signal's rate of change."""
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """The keys of the signal and of the detector."""

    @property
    def signal_type(self) -> type[Signal] | None:
        if self.signal and self.signal not in SIGNALS:
            raise not_found("signal", self.signal, SIGNALS)
        return SIGNALS.get(self.signal)

    @property
    def detector_type(self) -> type[Detector]:
        implied = (IMPLIED_BY_KEY[key] for key in self.options if key in IMPLIED_BY_KEY)
        return detector_type(self.detector or next(implied, "edge"))

    def check(self) -> None:
        if self.field and self.signal:
            raise InputError("give `field` or `signal`, not both.")
        if self.signal and not self.detector and not self.options.keys() & IMPLIED_BY_KEY.keys():
            keys = ", ".join(f"`{key}`" for key in IMPLIED_BY_KEY)
            raise InputError(f"say when the signal makes an event, with one of {keys}.")
        if self.every < 0 or self.release_after < 0:
            raise InputError("`every` and `release_after` must be 0 or more seconds.")
        self.new_reader()
        for name in (self.name, *self.new_detector().events):
            if len(name) > LONGEST_NAME or is_derived(name):
                raise InputError(
                    f"{name!r:.60} cannot name an event. Use at most {LONGEST_NAME} characters,"
                    " and neither missed(...) nor seq(...)."
                )

    def new_reader(self) -> Reader:
        if kind := self.signal_type:
            return kind(**self._options_of(kind)).read
        if self.field:
            return compile_path(self.field)
        if self.detector_type in (Silence, Message):
            return lambda _: True
        return compile_path("data")

    def new_detector(self) -> Detector:
        kind = self.detector_type
        detector = kind(self.name, **self._options_of(kind))
        return Released(self.name, detector, self.release_after) if self.release_after else detector

    def _options_of(self, kind: type[Any]) -> dict[str, Any]:
        keys = {each.name for each in dataclasses.fields(kind)}
        return {key: value for key, value in self.options.items() if key in keys}


@dataclass(frozen=True)
class PerceptionConfig:
    """The empty config finds topics and gives them events by itself."""

    rules: tuple[Rule, ...] = ()
    automatic: bool = True
    """Whether topics that no rule names get events too."""
    ignore: tuple[str, ...] = ()
    """Patterns of topics for automatic perception to leave alone."""
    reorder: float = 0.1
    """Seconds that an event waits for earlier ones that are still on their way."""
    steady: Mapping[str, float] = field(default_factory=dict)
    """Topics that never paused while a model was learned, and the silence that each may keep."""

    @property
    def quiet_topics(self) -> tuple[str, ...]:
        """The topics whose silence means release."""
        return tuple(dict.fromkeys(rule.topic for rule in self.rules if rule.release_after))

    def to_json(self) -> dict[str, Any]:
        return {
            "rules": [
                vars(rule) | {"options": _with(list, rule.options, tuple)} for rule in self.rules
            ],
            "automatic": self.automatic,
            "ignore": list(self.ignore),
            "reorder": self.reorder,
            "steady": dict(self.steady),
        }

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "PerceptionConfig":
        if not values:
            return cls()
        try:
            rules = tuple(
                Rule(**rule | {"options": _with(tuple, rule["options"], list)})
                for rule in values["rules"]
            )
            for rule in rules:
                rule.check()
            ignore, steady = tuple(values["ignore"]), dict(values["steady"])
            return cls(rules, values["automatic"], ignore, float(values["reorder"]), steady)
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"The model's perception settings are damaged ({error!r}). Learn it again."
            ) from None


def _with(kind: type[Any], options: Mapping[str, Any], replaced: type[Any]) -> dict[str, Any]:
    return {key: kind(at) if isinstance(at, replaced) else at for key, at in options.items()}
