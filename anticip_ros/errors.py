"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_CHOICES_SHOWN = 40


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; the command line exits with 2."""


def not_found(kind: str, name: object, choices: Iterable[str], where: str = "") -> InputError:
    """The error for an unknown name, with the valid ones ready to paste."""
    valid = sorted(choices)
    message = f"{where}{': ' if where else ''}unknown {kind} {name!r}."
    if close := get_close_matches(str(name), valid, n=1):
        message += f" Did you mean {close[0]!r}?"
    if not valid:
        return InputError(f"{message} There are none.")
    hidden = len(valid) - MOST_CHOICES_SHOWN
    rest = f" and {hidden} more" if hidden > 0 else ""
    return InputError(f"{message} Choose from: {', '.join(valid[:MOST_CHOICES_SHOWN])}{rest}")
