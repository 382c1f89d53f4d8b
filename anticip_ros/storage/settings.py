"""YAML in which every value knows its line, and is read as the type that its key calls for.

YAML 1.1 turns `on` and `no` into booleans and leaves `1e-3` a string. Here a scalar stays the text
that was typed until someone asks for it as a name, a number or a flag.

>>> top = parse_settings("name: no\\nrate: 1e-3\\n", "robot.yaml").mapping(["name", "rate"])
>>> top["name"].text(), top["rate"].number(minimum=0)
('no', 0.001)
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from anticip_ros.errors import InputError, not_found

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
"""Counted with aliases written out, so that a small file cannot stand for an endless one."""

FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
INTEGER = re.compile(r"[-+]?(0x[0-9a-f]{1,32}|0b[01]{1,128}|[0-9]{1,40})", re.IGNORECASE)
DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)
NULL_TAG = "tag:yaml.org,2002:null"
MERGE_TAG = "tag:yaml.org,2002:merge"


@dataclass(frozen=True)
class Setting:
    """One value of a YAML file. Each reader raises `InputError` with the file, line and key."""

    node: yaml.Node
    source: str
    key: str = ""
    line: int = 1

    @property
    def where(self) -> str:
        return f"{self.source}, line {self.line}" + (f", {self.key}" if self.key else "")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_empty(self) -> bool:
        return bool(self.node.tag == NULL_TAG) and isinstance(self.node, yaml.ScalarNode)

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put this place before any `InputError` from code that knows nothing of files."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error)) from None

    def mapping(
        self, known: Iterable[str] | None = None, required: Iterable[str] = ()
    ) -> dict[str, "Setting"]:
        """The values by key. Any key will do if `known` is None. An empty value has none."""
        if not (self.is_mapping or self.is_empty):
            raise self._expected("`key: value` lines")
        merged: dict[str, Setting] = {}
        own: dict[str, Setting] = {}
        for key, node in self.node.value if self.is_mapping else ():
            line = key.start_mark.line + 1
            name = Setting(key, self.source, self.key, line).text()
            value = Setting(node, self.source, f"{self.key}.{name}" if self.key else name, line)
            if key.tag == MERGE_TAG:
                for part in Setting(node, self.source, self.key, line).items():
                    merged = part.mapping() | merged
            elif name in own:
                raise value.error(f"this key is already on line {own[name].line}. Keep one.")
            else:
                own[name] = value
        values = merged | own
        valid = values.keys() if known is None else set(known)
        for name, value in values.items():
            if name not in valid:
                raise not_found("key", name, valid, where=value.where)
        for name in required:
            if name not in values:
                raise self.error(f"the key {name!r} is missing. Add it.")
        return values

    def items(self) -> list["Setting"]:
        """The entries of a list. A lone value counts as a list of one, an empty one as none."""
        if not self.is_list:
            return [] if self.is_empty else [self]
        return [
            Setting(node, self.source, f"{self.key}[{index}]", node.start_mark.line + 1)
            for index, node in enumerate(self.node.value)
        ]

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value:
            raise self._expected("a name")
        return str(self.node.value)

    def choice(self, choices: Iterable[str], kind: str = "value") -> str:
        valid = list(choices)
        if self.text() not in valid:
            raise not_found(kind, self.text(), valid, where=self.where)
        return self.text()

    def flag(self) -> bool:
        if self._scalar.lower() not in FLAGS:
            raise self._expected("true or false")
        return FLAGS[self._scalar.lower()]

    def number(
        self, minimum: float = -math.inf, maximum: float = math.inf, positive: bool = False
    ) -> float:
        """A finite number within the bounds, which are included."""
        value = _as_number(self._scalar)
        if value is None:
            raise self._expected("a number such as 0.5, with a decimal point and no unit")
        if positive and value <= 0:
            raise self._expected("a number above 0")
        if value < minimum:
            raise self._expected(f"at least {minimum:g}")
        if value > maximum:
            raise self._expected(f"at most {maximum:g}")
        return float(value)

    def integer(self, minimum: float = -math.inf, maximum: float = math.inf) -> int:
        if not self.number(minimum, maximum).is_integer():
            raise self._expected("a whole number")
        return int(_as_number(self._scalar) or 0)

    def plain(self) -> Any:
        """Python values where no type is known, as YAML 1.2 reads them: `on` stays text."""
        if self.is_mapping:
            return {name: value.plain() for name, value in self.mapping().items()}
        if self.is_list:
            return [item.plain() for item in self.items()]
        if self.is_empty:
            return None
        if getattr(self.node, "style", None):  # It was quoted.
            return self._scalar
        if self._scalar.lower() in ("true", "false"):
            return self.flag()
        number = _as_number(self._scalar)
        return self._scalar if number is None else number

    @property
    def _scalar(self) -> str:
        return str(self.node.value) if isinstance(self.node, yaml.ScalarNode) else ""

    def _expected(self, wanted: str) -> InputError:
        found = f"{self._scalar!r:.60}" if self._scalar else "nothing"
        if self.is_mapping or self.is_list:
            found = "a list" if self.is_list else "`key: value` lines"
        return self.error(f"expected {wanted}, found {found}.")


def read_settings(path: str | PathLike[str]) -> Setting:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES} bytes. Is it really a YAML config?")
    return parse_settings(content, str(path))


def parse_settings(content: str | bytes, source: str = "config") -> Setting:
    try:
        node = yaml.compose(content, yaml.SafeLoader) or yaml.ScalarNode(NULL_TAG, "")
        _count_values(node, source, 0)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = ", ".join(filter(None, (error.context, error.problem)))
        remedy = "Indent with spaces." if "'\\t'" in problem else "Check indentation and quotes."
        if error.problem_mark and "\xa0" in (error.problem_mark.buffer or ""):
            remedy = "The file has no-break spaces, as copied from a page. Use plain ones."
        raise InputError(f"{source}, line {line}: not valid YAML: {problem}. {remedy}") from None
    except (yaml.YAMLError, UnicodeError, OverflowError):
        raise InputError(f"{source} is not text. Save it as UTF-8 YAML.") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply, or an alias holds itself.") from None
    return Setting(node, source)


def _count_values(node: yaml.Node, source: str, count: int) -> int:
    if count > MAX_VALUES:
        raise InputError(f"{source} holds over {MAX_VALUES} values. Use fewer aliases.")
    if isinstance(node, yaml.CollectionNode):
        for child in node.value:
            for part in child if isinstance(child, tuple) else (child,):
                count = _count_values(part, source, count)
    return count + 1


def _as_number(text: str) -> int | float | None:
    if INTEGER.fullmatch(text):
        return int(text, 10 if text.lstrip("+-").isdigit() else 0)
    if DECIMAL.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return None
