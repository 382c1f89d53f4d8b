"""Checks of the plain arguments that users hand in. Each returns the value as a built-in type."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from anticip_ros.errors import InputError


def checked_count(name: str, value: object, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"{name} must be a whole number from {least} to {most}, not {value!r:.60}."
        )
    return int(value)


def checked_number(name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < least or not value <= most:
        raise InputError(
            f"{name} must be a finite number from {least:g} to {most:g}, not {value!r:.60}."
        )
    return float(value)


def checked_names(name: str, values: object) -> tuple[str, ...]:
    """Each once, in the order given. A set is sorted, since its order differs from run to run."""
    if isinstance(values, str):
        raise InputError(f"`{name}` is a list of names: write [{values!r}].")
    names: list[Any] = list(values) if isinstance(values, Iterable) else [None]
    if not all(isinstance(each, str) for each in names):
        raise InputError(f"`{name}` is a list of names, not {values!r:.60}.")
    return tuple(sorted(names) if isinstance(values, set | frozenset) else dict.fromkeys(names))
