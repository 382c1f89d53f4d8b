"""Turns a model into JSON values and plain arrays, and back.

A class says once, with `@stored`, which of its attributes a model file holds. Only such classes are
ever built from a file, and none of their methods runs but `rebuild`, which derives the rest.

>>> @stored("example")
... @dataclasses.dataclass
... class Example:
...     seen: set[str]
>>> twice = decode(encode([Example({"a"})] * 2))
>>> twice[0] == Example({"a"}) and twice[0] is twice[1]
True
"""

import dataclasses
from array import array
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any, TypeVar

import numpy as np

TAG = "$"
PLAIN = frozenset((bool, int, float, str, type(None)))

Class = TypeVar("Class", bound=type)

_CLASSES: dict[str, Any] = {}
_LAYOUTS: dict[type, tuple[str, dict[str, str]]] = {}
"""A class's tag in the file, and the attribute behind each of its keys."""


def stored(tag: str, attributes: str = "", but: str = "") -> Callable[[Class], Class]:
    """`attributes` are names with spaces between; by default the fields, `but` for these.

    The tag and the names are the file format: changing one needs a migration.
    """

    def register(kind: Class) -> Class:
        names = attributes.split() or getattr(kind, "_fields", None)
        names = names or [each.name for each in dataclasses.fields(kind)]
        _CLASSES[tag] = kind
        _LAYOUTS[kind] = tag, {name.lstrip("_"): name for name in names if name not in but.split()}
        return kind

    return register


def encode(model: Any) -> Any:
    """A snapshot that shares nothing with the model, so another thread can write it."""
    numbers: dict[int, int] = {}

    def encoded(value: Any) -> Any:
        kind = type(value)
        if kind in PLAIN:
            return value
        if kind is list:
            return value[:] if PLAIN.issuperset(map(type, value)) else [*map(encoded, value)]
        if id(value) in numbers:
            return {TAG: "same", "as": numbers[id(value)]}
        if kind is Random or (kind in _LAYOUTS and not isinstance(value, tuple)):
            numbers[id(value)] = len(numbers)
        if kind in _LAYOUTS:
            tag, keys = _LAYOUTS[kind]
            return {TAG: tag} | {key: encoded(getattr(value, name)) for key, name in keys.items()}
        if kind is dict and TAG not in value and all(type(key) is str for key in value):
            return {key: encoded(each) for key, each in value.items()}
        if isinstance(value, np.ndarray):
            return value.copy()
        if isinstance(value, np.generic):
            return value.item()
        for tag, (container, to_items, _) in _CONTAINERS.items():
            if isinstance(value, container):
                return {TAG: tag, "items": encoded(to_items(value))}
        raise TypeError(f"A model holds JSON values and plain arrays, not {value!r:.60}.")

    return encoded(model)


def decode(snapshot: Any) -> Any:
    """Raises `ValueError`, `TypeError` or `LookupError` for what `encode` has not written."""
    objects: list[Any] = []
    finished: list[Any] = []

    def decoded(value: Any) -> Any:
        if type(value) is list:
            return value[:] if PLAIN.issuperset(map(type, value)) else [*map(decoded, value)]
        if type(value) is not dict:
            return value
        if (tag := value.get(TAG)) is None:
            return {key: decoded(each) for key, each in value.items()}
        if tag == "same":
            return objects[value["as"]]
        if tag in _CONTAINERS:
            container = _CONTAINERS[tag][2](decoded(value["items"]))
            objects.extend([container] if isinstance(container, Random) else [])
            return container
        kind = _CLASSES[tag]
        keys = _LAYOUTS[kind][1]
        if issubclass(kind, tuple):
            return kind(**{name: decoded(value[key]) for key, name in keys.items()})
        objects.append(made := object.__new__(kind))
        for key, name in keys.items():
            object.__setattr__(made, name, decoded(value[key]))
        finished.append(made)
        return made

    model = decoded(snapshot)
    for each in finished:  # The parts come before the whole, and references back are all set.
        if hasattr(each, "rebuild"):
            each.rebuild()
    return model


def _random(items: list[Any]) -> Random:
    generator = Random()
    generator.setstate((items[0], tuple(items[1]), None))
    return generator


def _pairs(mapping: Any) -> list[list[Any]]:
    return [[key, value] for key, value in mapping.items()]


_CONTAINERS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "set": (set, sorted, set),
    "counter": (Counter, _pairs, lambda pairs: Counter(dict(pairs))),
    "dict": (dict, _pairs, dict),
    "array": (array, np.array, lambda items: array(items.dtype.char, items.tolist())),
    "random": (Random, lambda each: [each.getstate()[0], list(each.getstate()[1])], _random),
}
"""By tag: the type, how it becomes a list or an array, and how it is made from that."""
