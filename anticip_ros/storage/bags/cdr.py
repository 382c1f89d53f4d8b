"""A quicker way to the messages that rosbags makes of little-endian CDR.

rosbags unpacks a message field by field. Here each stretch of fields between two strings or
sequences is unpacked in one call, which leaves most of a bag's time for perception.
"""

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

CODES = {
    "bool": "?",
    "byte": "b",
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
    # The source holds only names and numbers made here, and no text from the bag.
    exec("\n".join(source.lines), source.constants)
    decode: Callable[[bytes], Any] = source.constants["decode"]
    return decode


class _Source:
    def __init__(self, store: "Typestore") -> None:
        self.lines = ["def decode(data):", f" at = {ORIGIN}"]
        self.constants: dict[str, Any] = {"frombuffer": np.frombuffer}
        self._store = store
        self._depth = 1
        self._variables = 0
        self._stretch: list[tuple[str, str, int | None]] = []
        """Fields not yet unpacked: the variable, the struct code, and an array's length."""

    def add(self, line: str) -> None:
        self.lines.append(" " * self._depth + line)

    def read(self, description: Any) -> str:
        """Add the code that reads a field, and return the expression for its value."""
        from rosbags.interfaces import Nodetype

        kind, detail = description
        if kind == Nodetype.NAME:
            fields = [self.read(field) for _, field in self._store.fielddefs[detail][1]]
            return f"{self._constant(self._store.types[detail])}({', '.join(fields)})"
        if kind == Nodetype.BASE:
            return self._string() if detail[0] == "string" else self._fixed(CODES[detail[0]])
        element, length = detail
        is_number = element[0] == Nodetype.BASE and element[1][0] != "string"
        if is_number and kind == Nodetype.ARRAY:
            code = CODES[element[1][0]]
            return self._array(code, str(length), self._fixed(code, length))
        count = str(length) if kind == Nodetype.ARRAY else self._fixed("I")
        self.end_stretch()
        return (
            self._numbers(CODES[element[1][0]], count) if is_number else self._list(element, count)
        )

    def end_stretch(self) -> None:
        """Unpack the waiting fields. Their padding depends on which of 8 phases they start at."""
        if not self._stretch:
            return
        layouts = self._constant([self._layout(phase) for phase in range(8)])
        numbers = [name for name, _, length in self._stretch if length is None]
        arrays = [name for name, _, length in self._stretch if length is not None]
        self.add(f"{', '.join(['unpack', 'size', *arrays])} = {layouts}[at & 7]")
        if numbers:
            self.add(f"{', '.join(numbers)}, = unpack(data, at)")
        for name in arrays:
            self.add(f"{name} += at")
        self.add("at += size")
        self._stretch = []

    def _layout(self, phase: int) -> tuple[Any, ...]:
        """The function that unpacks the stretch's numbers, its size, and its arrays' offsets."""
        form, size, offsets = "<", 0, []
        for _, code, length in self._stretch:
            width = struct.calcsize(code)
            padding = (ORIGIN - phase - size) % width
            if length is None:
                form += f"{padding}x{code}"
            else:
                offsets.append(size + padding)
                form += f"{padding + width * length}x"
            size = struct.calcsize(form)
        return struct.Struct(form).unpack_from, size, *offsets

    def _fixed(self, code: str, length: int | None = None) -> str:
        self._stretch.append((name := self._variable(), code, length))
        return name

    def _string(self) -> str:
        length, text = self._fixed("I"), self._variable()
        self.end_stretch()
        self.add(f"{text} = data[at : at + {length} - 1].decode(); at += {length}")
        self.add(f"if not {length} or data[at - 1]: raise ValueError")
        return text

    def _numbers(self, code: str, count: str) -> str:
        array, width = self._variable(), struct.calcsize(code)
        self.add(f"if {count}: at += ({ORIGIN} - at) % {width}")
        self.add(f"{array} = {self._array(code, count, 'at')}; at += {count} * {width}")
        return array

    def _array(self, code: str, count: str, offset: str) -> str:
        return f"frombuffer(data, {self._constant(np.dtype('<' + code))}, {count}, {offset})"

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
