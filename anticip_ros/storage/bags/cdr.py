"""A quicker way to the messages that rosbags makes of little-endian CDR.

rosbags unpacks a message field by field. Here each stretch of fields between two strings or
sequences is unpacked in one call, which leaves most of a bag's time for perception.
"""

import dataclasses
import struct
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

CODES = {
    "bool": "?",
    "byte": "B",  # Unsigned, as in ROS 2, though rosbags signs it.
    "char": "B",
    "float32": "f",
    "float64": "d",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
}
ORIGIN = 4
"""Fields are aligned from the end of the four bytes that name the encoding."""


def compile_decoder(store: "Typestore", type_name: str) -> Callable[[bytes], Any]:
    """A function from bytes to a message. It raises an error on bytes of any other layout."""
    from rosbags.interfaces import Nodetype

    source = _Source(store)
    message = source.read((Nodetype.NAME, type_name))
    source.end_stretch()
    source.add("if data[0] or data[1] != 1 or not 0 <= len(data) - at < 4: raise ValueError")
    source.add(f"return {message}")
    # Of the bag's text, the source holds only field names, which are valid identifiers.
    exec("\n".join(source.lines), source.constants)
    decode: Callable[[bytes], Any] = source.constants["decode"]
    return decode


class _Source:
    def __init__(self, store: "Typestore") -> None:
        self.lines = ["def decode(data):", f" at = {ORIGIN}"]
        self.constants: dict[str, Any] = {"frombuffer": np.frombuffer, "new": object.__new__}
        self._store = store
        self._depth = 1
        self._variables = 0
        self._stretch: list[tuple[str, str, int]] = []
        """Fields not yet unpacked: the variable, the struct code, and the alignment."""
        self._after_stretch: list[str] = []

    def add(self, line: str) -> None:
        self.lines.append(" " * self._depth + line)

    def read(self, description: Any) -> str:
        """Add the code that reads a field, and return the expression for its value."""
        from rosbags.interfaces import Nodetype

        kind, detail = description
        if kind == Nodetype.NAME:
            return self._message(detail)
        if kind == Nodetype.BASE:
            return self._string() if detail[0] == "string" else self._fixed(CODES[detail[0]])
        element, length = detail
        is_number = element[0] == Nodetype.BASE and element[1][0] != "string"
        if is_number and kind == Nodetype.ARRAY:
            return self._array(CODES[element[1][0]], length)
        count = str(length) if kind == Nodetype.ARRAY else self._fixed("I")
        self.end_stretch()
        return (
            self._numbers(CODES[element[1][0]], count) if is_number else self._list(element, count)
        )

    def end_stretch(self) -> None:
        """Unpack the waiting fields. Their padding depends on which of 8 phases they start at."""
        if self._stretch:
            self.add(f"unpack, size = {self._constant([*map(self._layout, range(8))])}[at & 7]")
            self.add(f"{', '.join(name for name, _, _ in self._stretch)}, = unpack(data, at)")
            self.add("at += size")
        for line in self._after_stretch:
            self.add(line)
        self._stretch, self._after_stretch = [], []

    def _layout(self, phase: int) -> tuple[Any, int]:
        form = "<"
        for _, code, alignment in self._stretch:
            form += f"{(ORIGIN - phase - struct.calcsize(form)) % alignment}x{code}"
        return struct.Struct(form).unpack_from, struct.calcsize(form)

    def _message(self, type_name: str) -> str:
        """Setting its fields one by one takes half the time of calling its class."""
        kind: Any = self._store.types[type_name]
        values = [self.read(field) for _, field in self._store.fielddefs[type_name][1]]
        message = self._variable()
        self._after_stretch.append(f"{message} = new({self._constant(kind)})")
        for field, value in zip(dataclasses.fields(kind), values, strict=False):
            self._after_stretch.append(f"{message}.{field.name} = {value}")
        return message

    def _fixed(self, code: str, alignment: int | None = None) -> str:
        self._stretch.append((name := self._variable(), code, alignment or struct.calcsize(code)))
        return name

    def _array(self, code: str, length: int) -> str:
        """Most are covariances that never change. Being read-only, they can be shared."""
        width = struct.calcsize(code)
        as_array = lru_cache(maxsize=4)(partial(np.frombuffer, dtype=f"<{code}"))
        return f"{self._constant(as_array)}({self._fixed(f'{length * width}s', width)})"

    def _string(self) -> str:
        length, text = self._fixed("I"), self._variable()
        self.end_stretch()
        self.add(f"{text} = data[at : at + {length} - 1].decode(); at += {length}")
        self.add(f"if not {length} or data[at - 1]: raise ValueError")
        return text

    def _numbers(self, code: str, count: str) -> str:
        array, width = self._variable(), struct.calcsize(code)
        self.add(f"if {count}: at += ({ORIGIN} - at) % {width}")
        kind = self._constant(np.dtype(f"<{code}"))
        self.add(f"{array} = frombuffer(data, {kind}, {count}, at); at += {count} * {width}")
        return array

    def _list(self, element: Any, count: str) -> str:
        values = self._variable()
        self.add(f"if {count} > len(data): raise ValueError")
        self.add(f"{values} = []")
        self.add(f"for _ in range({count}):")
        self._depth += 1
        value = self.read(element)
        self.end_stretch()
        self.add(f"{values}.append({value})")
        self._depth -= 1
        return values

    def _variable(self) -> str:
        self._variables += 1
        return f"v{self._variables}"

    def _constant(self, value: Any) -> str:
        self.constants[name := f"c{len(self.constants)}"] = value
        return name
