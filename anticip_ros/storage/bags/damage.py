"""What is wrong in a storage file, as a refusal that names it."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anticip_ros.errors import InputError

SIGNS_OF_DAMAGE = struct.error, AttributeError, LookupError, TypeError, ValueError, RecursionError


class DamageError(Exception):
    """A file is not what its format says. `naming` adds the file's name."""


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turn whatever is wrong in a file into a refusal that names it."""
    try:
        yield
    except (DamageError, InputError, sqlite3.Error) as error:
        raise InputError(f"Cannot read {file}: {str(error).rstrip('.')}.") from error
    except SIGNS_OF_DAMAGE as error:
        raise InputError(f"Cannot read {file}: it is damaged ({error!r}).") from error
