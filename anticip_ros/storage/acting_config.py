"""The part of a config that says what the robot may do, for what, and when it must stop."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from anticip_ros.core.events import MAX_NAME_LENGTH, is_derived
from anticip_ros.errors import not_found
from anticip_ros.storage.settings import Setting

ACTING_KEYS = (
    *("actions", "rewards", "explore", "cruise", "reflexes", "injected"),
    *("base", "limits", "safety"),
)
VELOCITY_TYPES = ("Twist", "TwistStamped")
MAX_ACTIONS = 100
MAX_DURATION = 600.0
DEFAULT_DURATION = 0.5
"""Seconds for which a message or a call occupies the robot, unless the config says."""

ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
MESSAGE_TYPE = re.compile(r"(\w+)/(?:msg/)?(\w+)", re.ASCII)
AXES = ("linear", "lateral", "angular")
COMMANDS = ("velocity", "publish", "call")


@dataclass(frozen=True)
class Velocity:
    """Forwards and leftwards in m/s, and anticlockwise in rad/s."""

    linear: float = 0.0
    lateral: float = 0.0
    angular: float = 0.0


@dataclass(frozen=True)
class Publish:
    topic: str
    type_name: str
    fields: Mapping[str, Any]
    where: str = field(default="", compare=False)
    """The place in the config: only a node can tell whether the fields fit the type."""


@dataclass(frozen=True)
class Call:
    """A `SetBool` call with this `data`, or a `Trigger` call if it is None."""

    service: str
    data: bool | None = None


@dataclass(frozen=True)
class Step:
    command: Velocity | Publish | Call
    duration: float


@dataclass(frozen=True)
class Action:
    steps: tuple[Step, ...]
    taught_by: tuple[str, ...] = ()
    """Perceived events that mean that someone else made the robot do this."""

    @property
    def duration(self) -> float:
        return sum(step.duration for step in self.steps)


@dataclass(frozen=True)
class Base:
    topic: str = "cmd_vel"
    type: str = "auto"
    frame: str = "base_link"


@dataclass(frozen=True)
class Limits:
    linear: float = 0.2
    angular: float = 1.0

    def applied_to(self, velocity: Velocity) -> Velocity:
        """Slowed as a whole, so that the robot keeps to the same curve.

        >>> Limits(linear=0.2).applied_to(Velocity(linear=0.8, angular=1.0))
        Velocity(linear=0.2, lateral=0.0, angular=0.25)
        """
        speed, turn = math.hypot(velocity.linear, velocity.lateral), abs(velocity.angular)
        excess = max(1.0, speed / self.linear, turn / self.angular)
        return Velocity(
            _within(velocity.linear / excess, self.linear),
            _within(velocity.lateral / excess, self.linear),
            _within(velocity.angular / excess, self.angular),
        )


@dataclass(frozen=True)
class Safety:
    sensors: Mapping[str, float] | None = None
    """The longest silence of each topic, in seconds. None stands for the robot's usual sensors."""
    node_timeout: float = 0.5
    learner_timeout: float = 10.0
    """Real seconds for which an anticipation node that is alive may be too busy to decide."""
    clock_timeout: float = 1.0
    """Real seconds for which simulated time may stand still."""
    yield_to: tuple[str, ...] = ()
    """Topics on which someone else drives the robot."""


@dataclass(frozen=True)
class ActingConfig:
    actions: Mapping[str, Action] = field(default_factory=dict)
    rewards: Mapping[str, float] = field(default_factory=dict)
    explore: bool | list[str] = True
    cruise: Velocity | None = None
    reflexes: Mapping[str, Action] = field(default_factory=dict)
    injected: tuple[str, ...] = ()
    """The events that other programs send."""
    base: Base = Base()
    limits: Limits = Limits()
    safety: Safety = Safety()

    @property
    def durations(self) -> dict[str, float]:
        return {name: action.duration for name, action in self.actions.items()}

    @property
    def commands(self) -> list[Velocity | Publish | Call]:
        """Everything that the robot could ever be sent."""
        routines = (*self.actions.values(), *self.reflexes.values())
        cruise = [self.cruise] if self.cruise else []
        return [*cruise, *(step.command for each in routines for step in each.steps)]

    @property
    def velocities(self) -> list[Velocity]:
        return [each for each in self.commands if isinstance(each, Velocity)]

    def is_perceived(self, event: str) -> bool:
        """Whether it has to come from perception, and not from us or another program."""
        return not (event in self.actions or event in self.injected or is_derived(event))

    @cached_property
    def taught(self) -> dict[str, str]:
        """The action that a perceived event stands for: learn `taught.get(event, event)`."""
        return {event: name for name, each in self.actions.items() for event in each.taught_by}


def parse_acting(top: Mapping[str, Setting]) -> ActingConfig:
    """Read those of `ACTING_KEYS` that a config has."""
    readers = {
        "actions": _actions,
        "rewards": lambda section: _each(section, Setting.number),
        "explore": lambda setting: _explore(setting, top.get("actions")),
        "cruise": _velocity,
        "reflexes": lambda section: _each(section, lambda each: _action(each, ())),
        "injected": lambda setting: tuple(each.text() for each in setting.items()),
        "base": _base,
        "limits": _limits,
        "safety": _safety,
    }
    config = ActingConfig(**_read(top, readers))
    if config.base.topic in config.safety.yield_to:
        setting = top["safety"].mapping()["yield_to"]
        raise setting.error(
            f"{config.base.topic} is our own output, where anyone else wins already. Remove it."
        )
    return config


def _read(values: Mapping[str, Setting], readers: Mapping[str, Any]) -> dict[str, Any]:
    return {key: readers[key](value) for key, value in values.items() if key in readers}


def _section(section: Setting, **readers: Any) -> dict[str, Any]:
    return _read(section.mapping(readers), readers)


def _each(section: Setting, reader: Any) -> dict[str, Any]:
    return {name: reader(value) for name, value in section.mapping().items()}


def _actions(section: Setting) -> dict[str, Action]:
    if len(section.mapping()) > MAX_ACTIONS:
        raise section.error(f"there are over {MAX_ACTIONS} actions. Keep fewer.")
    actions: dict[str, Action] = {}
    teachers: dict[str, str] = {}
    for name, setting in section.mapping().items():
        if is_derived(name) or len(name) > MAX_NAME_LENGTH:
            raise setting.error("this name is too long, or one that the model derives. Rename it.")
        actions[name] = _action(setting, ("taught_by",))
        for event in actions[name].taught_by:
            if teachers.setdefault(event, name) != name:
                raise setting.error(f"{event!r} already teaches {teachers[event]!r}. Keep one.")
    return actions


def _action(setting: Setting, other_keys: tuple[str, ...]) -> Action:
    if "steps" in setting.mapping():
        values = setting.mapping(("steps", *other_keys))
        parts = values["steps"].items()
        if not parts:
            raise values["steps"].error("there are no steps. List at least one.")
        steps = tuple(_step(part, ("velocity", "publish"), ()) for part in parts)
    else:
        steps = (_step(setting, COMMANDS, ("steps", *other_keys)),)
    taught_by = setting.mapping().get("taught_by")
    return Action(steps, tuple(each.text() for each in taught_by.items()) if taught_by else ())


def _step(setting: Setting, kinds: tuple[str, ...], other_keys: tuple[str, ...]) -> Step:
    values = setting.mapping((*kinds, "duration", *other_keys))
    commands = _read(values, {"velocity": _velocity, "publish": _publish, "call": _call})
    if len(commands) != 1:
        raise setting.error(f"give exactly one of: {', '.join(kinds)}.")
    (command,) = commands.values()
    if "duration" in values:
        return Step(command, _seconds(values["duration"]))
    if isinstance(command, Velocity):
        raise setting.error("a velocity needs a `duration`, in seconds. Add it.")
    return Step(command, DEFAULT_DURATION)


def _velocity(setting: Setting) -> Velocity:
    return Velocity(
        **{axis: each.number(-100, 100) for axis, each in setting.mapping(AXES).items()}
    )


def _publish(setting: Setting) -> Publish:
    values = setting.mapping(("topic", "type", "message"), required=("topic", "type"))
    match = MESSAGE_TYPE.fullmatch(values["type"].text())
    if not match:
        raise values["type"].error("expected a message type such as std_msgs/msg/String.")
    if match[2] in VELOCITY_TYPES:
        raise values["type"].error(
            "this would move the robot with no limit and no stop. Use `velocity` and `duration`."
        )
    fields = _each(values["message"], Setting.plain) if "message" in values else {}
    return Publish(_ros_name(values["topic"]), f"{match[1]}/msg/{match[2]}", fields, setting.where)


def _call(setting: Setting) -> Call:
    values = setting.mapping(("service", "data"), required=("service",))
    return Call(**_read(values, {"service": _ros_name, "data": Setting.flag}))


def _explore(setting: Setting, actions: Setting | None) -> bool | list[str]:
    if not setting.is_list:
        return setting.flag()
    known = actions.mapping() if actions else {}
    for each in setting.items():
        if each.text() not in known:
            raise not_found("action", each.text(), known, where=each.where)
    return [each.text() for each in setting.items()]


def _base(section: Setting) -> Base:
    def kind(setting: Setting) -> str:
        return setting.choice(("auto", *VELOCITY_TYPES), "type")

    return Base(**_section(section, topic=_ros_name, type=kind, frame=Setting.text))


def _limits(section: Setting) -> Limits:
    values = section.mapping(("linear", "angular"))
    return Limits(**{axis: each.number(positive=True) for axis, each in values.items()})


def _safety(section: Setting) -> Safety:
    def sensors(setting: Setting) -> dict[str, float]:
        return {_checked(name, each): _seconds(each) for name, each in setting.mapping().items()}

    def topics(setting: Setting) -> tuple[str, ...]:
        return tuple(_ros_name(each) for each in setting.items())

    timeouts = dict.fromkeys(("node_timeout", "learner_timeout", "clock_timeout"), _seconds)
    return Safety(**_section(section, sensors=sensors, yield_to=topics, **timeouts))


def _seconds(setting: Setting) -> float:
    return setting.number(maximum=MAX_DURATION, positive=True)


def _ros_name(setting: Setting) -> str:
    return _checked(setting.text(), setting)


def _checked(name: str, setting: Setting) -> str:
    """Relative, even if written with a slash: no name may reach out of the robot's namespace."""
    if not ROS_NAME.fullmatch(name):
        raise setting.error(f"{name!r} is no ROS name. Use letters, digits, `_` and `/`.")
    return name.lstrip("/")


def _within(value: float, bound: float) -> float:
    return max(-bound, min(bound, value))
