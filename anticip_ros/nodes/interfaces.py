"""Message types and messages, from the names and values in a config."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from rclpy.serialization import serialize_message

from anticip_ros.errors import InputError, not_found

INTEGER_BITS = {f"{sign}int{bits}": bits for sign in ("", "u") for bits in (8, 16, 32, 64)}
PLAIN_TYPES = {"boolean": bool, "float": float, "double": float, "string": str, "wstring": str}


def message_type(name: str) -> Any:
    """The class of `package/msg/Name` or `package/Name`."""
    package, *_, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except (ImportError, AttributeError):
        raise InputError(
            f"The message type {name} is not installed. Install and source its package."
        ) from None


def build_message(type_name: str, fields: Mapping[str, Any]) -> Any:
    """Every value is checked here, since rclpy aborts the process on some that are wrong.

    >>> build_message("geometry_msgs/msg/Pose", {"position": {"x": 1}}).position.x
    1.0
    """
    message = message_type(type_name)()
    kinds = message.get_fields_and_field_types()
    for name, value in fields.items():
        if name not in kinds:
            raise not_found("field", name, kinds, where=type_name)
        try:
            setattr(message, name, _converted(value, kinds[name]))
        except (AssertionError, OverflowError, TypeError) as error:
            wanted = f"{type_name}.{name} is a {kinds[name]}, which {value!r:.60} does not fit"
            raise InputError(f"{wanted}. Correct it.") from error
    serialize_message(message)
    return message


def _converted(value: Any, kind: str) -> Any:
    """`kind` is as in rosidl: `double`, `double[9]`, `sequence<string<8>, 3>`, `pkg/Name`."""
    if kind.startswith("sequence<"):
        item, _, bound = kind[len("sequence<") : -1].partition(", ")
        _require(isinstance(value, list) and (not bound or len(value) <= int(bound)))
        return [_converted(each, item) for each in value]
    if kind.endswith("]"):
        item, _, length = kind[:-1].partition("[")
        _require(isinstance(value, list) and len(value) == int(length))
        return [_converted(each, item) for each in value]
    if "/" in kind:
        _require(isinstance(value, dict))
        return build_message(kind, value)
    if kind in INTEGER_BITS or kind == "octet":
        span = 2 ** INTEGER_BITS.get(kind, 8)
        lowest = -span // 2 if kind.startswith("int") else 0
        _require(type(value) is int and lowest <= value < lowest + span)
        return bytes([value]) if kind == "octet" else value
    plain = PLAIN_TYPES.get(kind.partition("<")[0])
    _require(type(value) is plain or (plain is float and type(value) is int))
    return float(value) if plain is float else value


def _require(condition: bool) -> None:
    if not condition:
        raise TypeError
