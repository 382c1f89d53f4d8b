"""Field paths: a small language for one value of any message. A path never runs code.

>>> from types import SimpleNamespace as Message
>>> message = Message(bits=6, hazards=[Message(type=0, side="left"), Message(type=1, side="right")])
>>> paths = ["hazards[-1].side", "hazards[type == 1]", "hazards[type == 0].side", "bits & 0x1"]
>>> [compile_path(path)(message) for path in paths]
['right', True, 'left', 0]
"""

import dataclasses
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from anticip_ros.errors import InputError, not_found

Reader = Callable[[Any], Any]

MAX_LENGTH = 300
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
NAME = r"[A-Za-z][A-Za-z0-9_]*"
INTEGER = r"0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+"


def compile_path(path: str) -> Reader:
    """A function from a message to a number, a flag or text, or to None where that is unknown."""
    if len(path) > MAX_LENGTH:
        raise InputError(f"a field path has at most {MAX_LENGTH} characters.")
    parser = _Parser(path)
    reader = parser.expression()
    parser.expect(r"\Z", "the end, `.field`, `[...]`, `& mask` or a comparison")
    return reader


class _Parser:
    """expression = (names | "_") {"." names | "[" selector "]"} ["&" mask] [comparison literal]"""

    def __init__(self, path: str) -> None:
        self._path = path
        self._position = 0

    def take(self, pattern: str) -> str | None:
        found = re.compile(rf"\s*({pattern})").match(self._path, self._position)
        if found is None:
            return None
        self._position = found.end()
        return found[1]

    def expect(self, pattern: str, wanted: str) -> str:
        token = self.take(pattern)
        if token is None:
            raise InputError(
                f"in the field path {self._path!r}, expected {wanted}"
                f" after {self._path[: self._position]!r}."
            )
        return token

    def expression(self) -> Reader:
        steps: list[Reader] = []
        if not self.take(r"_(?!\w)"):
            names = self._names()
            if self.take(r"(?=\s*\Z)") is not None:
                return _plain_field(names)
            steps.append(_field(names))
        while mark := self.take(r"[.\[]"):
            steps.append(_field(self._names()) if mark == "." else self._selector())
        steps.append(_scalar)
        if self.take("&"):
            mask = _integer(self.expect(INTEGER, "a mask such as 0x04"))
            steps.append(lambda value: value & mask)
        if sign := self.take("|".join(COMPARISONS)):
            compare, literal = COMPARISONS[sign], self._literal()
            steps.append(lambda value: compare(_comparable(value, literal), literal))
        return _chain(steps)

    def _names(self) -> str:
        return self.expect(rf"{NAME}(?:\.{NAME})*", "a field's name")

    def _selector(self) -> Reader:
        if index := self.take(r"-?[0-9]+"):
            self.expect(r"\]", "`]`")
            return _element(int(index))
        holds: Reader = (lambda _: True) if self.take(r"\*") else self.expression()
        self.expect(r"\]", "`]`")
        if self.take(r"(?=[.\[])") is None:
            return lambda items: any(holds(item) for item in items)
        return lambda items: next((item for item in items if holds(item)), None)

    def _literal(self) -> Any:
        if quoted := self.take(r"'[^']*'|\"[^\"]*\""):
            return quoted[1:-1]
        if whole := self.take(rf"(?:{INTEGER})(?![\w.])"):
            return _integer(whole)
        if number := self.take(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"):
            return float(number)
        word = self.expect(NAME, "a number, true, false or text")
        return {"true": True, "false": False}.get(word.lower(), word)


def _integer(text: str) -> int:
    return int(text, 10 if text.isdigit() else 0)


def _chain(steps: list[Reader]) -> Reader:
    def read(value: Any) -> Any:
        try:
            for step in steps:
                value = step(value)
                if value is None:
                    break
        except TypeError:
            raise InputError(f"the path does not fit a {type(value).__name__}.") from None
        return value

    return read


def _field(names: str) -> Reader:
    get = operator.attrgetter(names)

    def read(message: Any) -> Any:
        try:
            return get(message)
        except AttributeError:
            raise _missing(message, names) from None

    return read


def _plain_field(names: str) -> Reader:
    """The usual path, a dotted name of a float, in one call."""
    get = operator.attrgetter(names)

    def read(message: Any) -> Any:
        try:
            value = get(message)
        except AttributeError:
            raise _missing(message, names) from None
        return value if type(value) is float and value == value else _scalar(value)

    return read


def _element(index: int) -> Reader:
    return lambda items: items[index] if -len(items) <= index < len(items) else None


def _scalar(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes) and len(value) == 1:  # rclpy's form of a `byte`.
        return value[0]
    if isinstance(value, int | float | str):
        return value if value == value else None
    if hasattr(value, "__len__"):
        raise InputError("the path ends at a list. Add an index, [0], or a condition, [_ > 1].")
    raise InputError(f"the path ends at a message. Add one of: {', '.join(_fields(value))}")


def _comparable(value: Any, literal: object) -> Any:
    if isinstance(value, str) != isinstance(literal, str):
        raise InputError(f"the path compares {value!r:.40} with {literal!r}. Quote text only.")
    return value


def _missing(message: Any, names: str) -> InputError:
    for name in names.split("."):
        if not hasattr(message, name):
            break
        message = getattr(message, name)
    return not_found("field", name, _fields(message))


def _fields(message: Any) -> list[str]:
    if hasattr(message, "get_fields_and_field_types"):
        return list(message.get_fields_and_field_types())
    if dataclasses.is_dataclass(message):
        names = [field.name for field in dataclasses.fields(message)]
    else:
        names = list(getattr(message, "__dict__", ()))
    return [name for name in names if name[0].islower()]
