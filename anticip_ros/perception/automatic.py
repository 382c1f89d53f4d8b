"""The events that a topic gets with no config. They are ordinary rules, which `init` writes out."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from anticip_ros.perception.config import Rule
from anticip_ros.perception.detectors.base import label
from anticip_ros.perception.signals.images import DEPTH_ENCODINGS

NOT_THE_WORLD = re.compile(
    r"(.*/)?(anticip/.*|clock|rosout(_agg)?|tf(_static)?|parameter_events|robot_description\w*"
    r"|diagnostics_(agg|toplevel_state)|_.*)"
)
COMMAND_TOPIC = re.compile(
    r"cmd|command|teleop|setpoint|(?<![a-z])(joy|key|nav_vel|input|reference|smooth)"
)
"""Both commands and measurements are sent as `TwistStamped`, and only the name tells which."""
DRIVE = ("backward", "stop", "forward")
STEER = ("right", "straight", "left")
AXIS = ("negative", "centre", "positive")
HEALTH = ("ok", "warn", "error", "stale")
SILENT = "silent"
OWN_HARDWARE = "anticip"

QUICK = 0.03
"""Motion is looked at every 30 ms: a faster topic tells no more about when it began."""
SLOW = 0.08
SECTORS = {"front": (-45, 45), "left": (45, 135), "rear": (135, 225), "right": (225, 315)}
NEAR = {"below": 0.6, "hysteresis": 0.15, "denoise": True, "dwell": 0.15}

Rules = Iterator[Rule]


@dataclass(frozen=True)
class Recipe:
    rules: Callable[[str, Any], Rules]
    """From the topic's name and a message."""
    is_sensor: bool = True
    """Whether it should keep publishing."""
    layout: Callable[[Any], Hashable] | None = None
    """Where the rules depend on what a message holds: a new layout may bring new rules."""


def recipe_for(topic: str, type_name: str) -> Recipe | None:
    package, _, kind = type_name.replace("/msg/", "/").partition("/")
    if kind == "TwistStamped" and not COMMAND_TOPIC.search(topic):
        return RECIPES["nav_msgs/Odometry"]
    if package == "std_msgs" and re.fullmatch(r"(U?Int|Float)\d+|Byte|Char", kind):
        return Recipe(_number, is_sensor=False)
    return RECIPES.get(f"{package}/{kind}")


def silence_rule(topic: str, after: float | None) -> Rule:
    limit = {} if after is None else {"silent_after": after}
    return _rule(topic, SILENT, detector="silence", every=SLOW, ends=f"{topic}/back", **limit)


def _rule(topic: str, name: str, **keys: Any) -> Rule:
    own = {key: keys.pop(key) for key in tuple(keys) if key in Rule.__dataclass_fields__}
    return Rule(f"{topic}/{name}" if name else topic, topic, options=keys, **own)


def _either_way(prefix: str, names: tuple[str, str, str], edge: float) -> tuple[str | float, ...]:
    negative, rest, positive = (f"{prefix}/{name}" for name in names)
    return negative, -edge, rest, edge, positive


def _measured(prefix: str, names: tuple[str, str, str], edge: float) -> dict[str, Any]:
    bands = _either_way(prefix, names, edge)
    return {"bands": bands, "hysteresis": edge / 2, "denoise": True, "dwell": 0.07, "every": QUICK}


def _command(topic: str, _: Any) -> Rules:
    # A command's edges lie outside those of measured motion, so what it asks for is always seen.
    for signal, names, edge in (("speed", DRIVE, 0.045), ("turn", STEER, 0.095)):
        keys = {"bands": _either_way(topic, names, edge), "hysteresis": round(edge * 0.8, 3)}
        yield _rule(topic, signal, signal=signal, detector="command", creep=0.2, **keys)


def _odometry(topic: str, _: Any) -> Rules:
    yield _rule(topic, "speed", signal="speed", **_measured(topic, DRIVE, 0.03))
    yield _rule(topic, "turn", signal="turn", **_measured(topic, STEER, 0.07))


def _imu(topic: str, _: Any) -> Rules:
    yield _rule(topic, "shock", signal="shock", jump=8.0, at_least=3.0, rest=0.5, only_up=True)
    yield _rule(topic, "turn", signal="turning", **_measured(topic, STEER, 0.07))
    keys = {"above": 15.0, "hysteresis": 5.0, "denoise": True, "ends": f"{topic}/level"}
    yield _rule(topic, "tilted", signal="tilt", every=0.15, dwell=0.15, **keys)


def _joints(topic: str, message: Any) -> Rules:
    has_velocity = len(message.velocity) == len(message.name) or not len(message.position)
    source = {"signal": "velocity"} if has_velocity else {"signal": "position", "per_second": True}
    every = QUICK if len(message.name) <= 4 else SLOW
    for joint in message.name:
        keys = _measured(f"{topic}/{label(joint)}", DRIVE, 0.06) | {"every": every}
        yield _rule(topic, label(joint), joint=joint, **source, **keys)


def _near(topic: str, part: str, **keys: Any) -> Rule:
    return _rule(topic, f"{part}near", ends=f"{topic}/{part}clear", every=SLOW, **NEAR, **keys)


def _scan(topic: str, _: Any) -> Rules:
    for side, sector in SECTORS.items():
        yield _near(topic, f"{side}/", signal="range", sector=sector, beams=3)


def _range(topic: str, message: Any) -> Rules:
    rule = _near(topic, "", signal="range")
    middle = (message.min_range + message.max_range) / 2
    if 0 < middle < NEAR["below"]:  # An infrared or cliff sensor.
        scaled = {"below": round(middle, 3), "hysteresis": max(round(middle / 4, 3), 0.001)}
        rule = replace(rule, options={**rule.options, **scaled})
    yield rule


def _cloud(topic: str, _: Any) -> Rules:
    yield _near(topic, "", signal="nearest", points=3)


def _image(topic: str, message: Any) -> Rules:
    if message.encoding in DEPTH_ENCODINGS:
        yield _near(topic, "", signal="depth", region=(0.25, 0.25, 0.75, 0.75))
        return
    keys: dict[str, Any] = {"jump": 8.0, "at_least": 0.03, "down": f"{topic}/darker"}
    yield _rule(topic, "brighter", signal="brightness", every=SLOW, **keys)
    keys = {"above": 0.03, "hysteresis": 0.02, "denoise": True, "ends": f"{topic}/still"}
    yield _rule(topic, "moving", signal="motion", every=SLOW, dwell=0.25, **keys)


def _battery(topic: str, _: Any) -> Rules:
    keys = {"below": 0.2, "hysteresis": 0.05, "denoise": True, "ends": f"{topic}/charged"}
    yield _rule(topic, "low", signal="charge", every=SLOW, dwell=0.15, **keys)
    yield _rule(topic, "charging", field="power_supply_status == 1", ends=f"{topic}/not_charging")


def _wrench(topic: str, _: Any) -> Rules:
    for signal, least in (("force", 2.0), ("torque", 0.5)):
        keys = {"jump": 8.0, "at_least": least, "down": f"{topic}/{signal}/down"}
        yield _rule(topic, f"{signal}/up", signal=signal, **keys)


def _joy(topic: str, message: Any) -> Rules:
    for index in range(len(message.buttons)):
        name = f"button_{index}"
        ends = f"{topic}/{name}/released"
        yield _rule(topic, f"{name}/pressed", field=f"buttons[{index}]", ends=ends)
    for index in range(len(message.axes)):
        bands = _either_way(f"{topic}/axis_{index}", AXIS, 0.5)
        yield _rule(topic, f"axis_{index}", field=f"axes[{index}]", bands=bands, hysteresis=0.25)


def _diagnostics(topic: str, message: Any) -> Rules:
    for status in message.status:
        if status.name and status.hardware_id != OWN_HARDWARE:
            name = label(status.name)
            ok, warn, error, stale = (f"{topic}/{name}/{level}" for level in HEALTH)
            bands = (ok, 0.5, warn, 1.5, error, 2.5, stale)
            yield _rule(topic, name, signal="level", status=status.name, bands=bands)


def _flag(topic: str, _: Any) -> Rules:
    yield _rule(topic, "true", field="data", detector="flag", ends=f"{topic}/false")


def _text(topic: str, _: Any) -> Rules:
    yield _rule(topic, "", field="data", change="value")


def _number(topic: str, _: Any) -> Rules:
    yield _rule(topic, "", field="data", detector="number")


def _reading(field: str) -> Recipe:
    return Recipe(lambda topic, _: iter([_rule(topic, "", field=field, detector="number")]))


def _satellites(topic: str, _: Any) -> Rules:
    yield _rule(topic, "fix/true", field="status.status >= 0", ends=f"{topic}/fix/false")


def _empty(topic: str, _: Any) -> Rules:
    yield _rule(topic, "message", detector="message", rest=0.1)


RECIPES = {
    "geometry_msgs/Twist": Recipe(_command, is_sensor=False),
    "geometry_msgs/TwistStamped": Recipe(_command, is_sensor=False),
    "geometry_msgs/TwistWithCovarianceStamped": Recipe(_odometry),
    "geometry_msgs/WrenchStamped": Recipe(_wrench),
    "nav_msgs/Odometry": Recipe(_odometry),
    "sensor_msgs/BatteryState": Recipe(_battery),
    "sensor_msgs/FluidPressure": _reading("fluid_pressure"),
    "sensor_msgs/Illuminance": _reading("illuminance"),
    "sensor_msgs/Image": Recipe(_image),
    "sensor_msgs/Imu": Recipe(_imu),
    "sensor_msgs/JointState": Recipe(_joints, layout=lambda message: tuple(message.name)),
    "sensor_msgs/Joy": Recipe(_joy, False, lambda joy: (len(joy.buttons), len(joy.axes))),
    "sensor_msgs/LaserScan": Recipe(_scan),
    "sensor_msgs/NavSatFix": Recipe(_satellites),
    "sensor_msgs/PointCloud2": Recipe(_cloud),
    "sensor_msgs/Range": Recipe(_range),
    "sensor_msgs/Temperature": _reading("temperature"),
    "diagnostic_msgs/DiagnosticArray": Recipe(
        _diagnostics, False, lambda array: tuple(status.name for status in array.status)
    ),
    "std_msgs/Bool": Recipe(_flag, is_sensor=False),
    "std_msgs/Empty": Recipe(_empty, is_sensor=False),
    "std_msgs/String": Recipe(_text, is_sensor=False),
}
